"""Tells an article's own elements from sidebars, comments and lists, and reads the lines around its headline."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from resiliparse.parse.html import NodeType

_FOREIGN_TAGS = frozenset(
    "aside nav script style noscript template select button svg figcaption blockquote pre".split()
)
_FOREIGN = re.compile(
    r"(?i)(?<!with-)(?<!has-)(?<!no-)(?:side_?-?bar|comment(?!ary)|kommentar)|related|recommend|teaser|popular|recent"
    r"|latest|trending|(?<![a-z])(?:widget(?![-\w])|side(?![a-z])|menu|nav(?![a-z])|reply|replies)|caption|copyright"
    r"|infobox|(?:site|page|global)[-_]?footer|(?<![-\w])footer(?![-\w])"
)
_BLOCKS = frozenset(
    "address article br dd div dl footer h1 h2 h3 h4 h5 h6 header hr li p section table td th tr ul".split()
)
_MAX_DEPTH = 60
_MAX_STEPS = 1_500
_MAX_PIECE = 400


class Line(NamedTuple):
    """Tabs part the texts of different elements. `node` holds the first of them."""

    text: str
    node: Any


class Regions:
    """The parts of a page, as seen from its headline."""

    def __init__(self, document: Any, headline: Any) -> None:
        self.headline = headline
        self._document = document
        # A wrapper of the headline is the article's, whatever its class says.
        self._wrappers = set(_lineage(headline or document.query_selector("body")))
        self._in_article = any(node.tag == "article" for node in self._wrappers)

    def own(self, selector: str, limit: int = 20) -> Iterator[Any]:
        return filter(self.is_own, self._document.query_selector_all(selector)[:limit])

    def is_own(self, node: Any) -> bool:
        return not any(self._is_foreign(outer) or self._is_entry(outer) for outer in self._branch(node))

    def in_table(self, node: Any) -> bool:
        """A cell that holds the headline too is only layout."""
        return any(outer.tag in ("td", "th") for outer in self._branch(node))

    def lines_after(self, count: int) -> list[Line]:
        start = self.headline or self._document.query_selector("body > *")
        return list(islice(self._lines(start, backwards=False), count))

    def lines_before(self, count: int) -> list[Line]:
        return list(islice(self._lines(self.headline, backwards=True), count))

    def _branch(self, node: Any) -> Iterator[Any]:
        for outer in _lineage(node):
            if outer in self._wrappers:
                return
            yield outer

    def _is_foreign(self, node: Any) -> bool:
        if node.tag in _FOREIGN_TAGS or (node.tag == "footer" and node.parent.tag == "body"):
            return True
        return bool(_FOREIGN.search(f"{node.class_name} {node.id}"[:300]))

    def _is_entry(self, node: Any) -> bool:
        """Whether it presents another page: it has a link as long as a headline, and others like it stand beside it."""
        if node.tag == "article" and self._in_article and node.parent not in self._wrappers:
            return True
        if not any(
            twin and twin.tag == node.tag and twin.class_name == node.class_name
            for twin in (node.prev_element, node.next_element)
        ):
            if node.tag != "li":
                return False
        if node.tag in ("li", "article", "tr", "dd", "p", "a") or node.class_name:
            links = [node] if node.tag == "a" else node.query_selector_all("a")[:5]
            return any(_is_headline(link) for link in links)
        return False

    def _lines(self, start: Any, backwards: bool) -> Iterator[Line]:
        pieces: list[Any] = []
        for node in self._walk(start, backwards):
            if node is not None:
                pieces.append(node)
            elif pieces:
                pieces = pieces[::-1] if backwards else pieces
                yield Line("\t".join(" ".join(piece.text[:_MAX_PIECE].split()) for piece in pieces), pieces[0].parent)
                pieces = []

    def _walk(self, node: Any, backwards: bool) -> Iterator[Any]:
        """The text nodes from a node on, and None wherever a line ends."""
        inward, onward = ("last_child", "prev") if backwards else ("first_child", "next")
        entering = self.headline is None
        for _ in range(_MAX_STEPS):
            if node is None:
                break
            if node.type == NodeType.TEXT:
                if node.text.strip():
                    yield node
            elif node.type == NodeType.ELEMENT:
                if node.tag in _BLOCKS:
                    yield None
                if entering and not self._is_foreign(node) and (inner := getattr(node, inward)) is not None:
                    node = inner
                    continue
                if entering and node.tag in _BLOCKS:
                    yield None
            beside = getattr(node, onward)
            entering = beside is not None
            node = beside if entering else node.parent
        yield None


def _lineage(node: Any) -> Iterator[Any]:
    for _ in range(_MAX_DEPTH):
        if node is None or node.type != NodeType.ELEMENT:
            return
        yield node
        node = node.parent


def _is_headline(link: Any) -> bool:
    text = " ".join(link.text[:_MAX_PIECE].split())
    return link.parent.tag in ("h2", "h3", "h4") or sum(map(str.isalpha, text)) > (
        24 if text.isascii() or " " in text else 9
    )
