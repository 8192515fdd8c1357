"""Reads the text and the labels of a page's elements, in a tree of lxml."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from lxml import etree  # type: ignore[import-untyped, unused-ignore]
from parsel import Selector

from focused.parsing.amounts import plain

UNSEEN = frozenset(["script", "style", "template", "noscript", "svg", "head"])
_OF_THE_HEAD = UNSEEN | {"title", "meta", "link", "base"}
_END_OF_PAGE = re.compile(r"(?i)</(?:body|html)\s*>")
_INLINE = frozenset("a abbr b bdi code data em font i ins mark q small span strong sub sup time u var wbr".split())
_CENTS = re.compile(r"(?<=\d)[ \0]*([€$£]?)[ \0]*\x01[ \0]*([€$£]?)[ \0]*(\d\d)(?![\d%])")
_MARKS_CENTS = re.compile(r"(?i)cents?\b|decimal|fraction|penny|pence")
_ELSEWHERE = re.compile(
    r"\b(?:related|recommend\w*|similar|upsells?|cross ?sells?|carousel|also|recently|accessor\w+|mini ?cart|footer"
    r"|nav|aside|menu|bestsellers?|suggest\w*)\b"
)


def tree_of(markup: str) -> Any:
    """Return a page's tree, with all that a browser would show in its body."""
    root: Any = Selector(text=_END_OF_PAGE.sub("", markup), type="html").root
    # Where a page has no body tag, libxml2 leaves the elements that HTML 4 lacks, such as main, in the head.
    if strays := [node for node in root.iterfind("head/*") if node.tag not in _OF_THE_HEAD]:
        body = root.find("body")
        (etree.SubElement(root, "body") if body is None else body)[:0] = strays
    return root


def text_of(element: Any) -> str:
    """Return an element's text on one line. Raised cents, as in 19<sup>99</sup>, become decimals."""
    if element.tag in ("script", "title"):
        return str(element.text or "")
    parts = []
    for event, node in etree.iterwalk(element, events=("start", "end", "comment", "pi")):
        if event in ("start", "end"):
            parts.append("\0" if node.tag in _INLINE else " ")
        if event != "start":
            parts.append("" if node is element else node.tail or "")
        elif node.tag not in UNSEEN:
            parts.append("\x01" * (node.tag == "sup" or bool(_MARKS_CENTS.search(node.get("class", "")))))
            parts.append(node.text or "")
    text = _CENTS.sub(r".\3\1\2", "".join(parts)).replace("\x01", "")
    # The digits of two elements are two numbers.
    return plain(re.sub(r"(?<=\d)\0+(?=\d)", " ", text).replace("\0", ""))


def short_elements(root: Any, limit: int) -> Iterator[tuple[Any, int]]:
    """Yield the shown elements with up to `limit` characters of text, inner ones first, and the text's offset."""
    offset = 0
    starts = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, node in walk:
        if event == "start":
            starts.append(offset)
            if node.tag in UNSEEN:
                walk.skip_subtree()
            else:
                offset += len("".join((node.text or "").split()))
            continue
        start = starts.pop()
        if 0 < offset - start <= limit:
            yield node, start
        offset += len("".join((node.tail or "").split()))


def marks_of(element: Any) -> str:
    """Return the words of the attributes that say what an element is for, in lower case."""
    names = ("class", "id", "itemprop", "data-testid", "data-test", "data-price-type")
    words = " ".join(filter(None, map(element.get, names)))
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", words).lower()


def is_elsewhere(element: Any) -> bool:
    """Return whether an element is in a menu, a footer or a box of other things."""
    outer = (node for node in [element, *element.iterancestors()] if node.tag not in ("body", "html"))
    return any(_ELSEWHERE.search(f"{node.tag} {marks_of(node)}") for node in islice(outer, 8))


def leads_away(element: Any) -> bool:
    """Return whether an element is a link to another page."""
    return element.tag == "a" and not element.get("href", "#").startswith(("#", "javascript"))


def is_in_link(element: Any) -> bool:
    return any(map(leads_away, [element, *element.iterancestors("a")]))


def meta(root: Any, *names: str) -> str | None:
    """Return the content of the first of these meta tags that has any."""
    for name in names:
        for content in root.xpath("//meta[@property = $name or @name = $name]/@content", name=name):
            if content.strip():
                return plain(content)
    return None


def script_values(root: Any, keys: str) -> Iterator[tuple[str, str]]:
    """Yield the key and the value of each entry in the page's embedded JSON whose key matches an expression."""
    entry = re.compile(rf"""(?i)["'\s{{,.]({keys})\\?["']?\s{{0,3}}[:=]\s{{0,3}}\[?\\?["']?([\w$€£][\w.,/-]{{0,39}})""")
    for script in root.iter("script"):
        for match in entry.finditer(script.text or ""):
            if re.search(r"\d", match[2]):
                yield match[1].lower(), match[2].rstrip(",.")
