"""A page as a browser lays it out: lines of text, in nested boxes."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from focused.analysis.limits import MAX_TEXT

HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())
PREFORMATTED = frozenset("pre xmp listing plaintext".split())
_BOXES = HEADINGS.union(
    PREFORMATTED,
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure "
    "footer form header hgroup hr legend li main marquee menu nav ol p section summary table td th tr ul".split(),
)
_UNREAD = frozenset(
    "#comment audio button canvas datalist embed iframe input link meta noembed noframes object rp rt script select "
    "source style svg template textarea title video".split()
)
_MARKS = {"b": "strong", "strong": "strong", "i": "em", "em": "em", "sup": "sup", "sub": "sub"} | dict.fromkeys(
    ("code", "kbd", "samp", "tt"), "code"
)
_HIDDEN_STYLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_KEEPS_BREAKS = re.compile(r"(?i)white-space\s*:\s*(?:pre|break-spaces)")
_HIDDEN_CLASS = re.compile(r"(?:^|\s)(?:hidden|hide)(?:\s|$)(?!.*(?::|-(?:md|lg|xl)))")
_UNREAD_CLASS = re.compile(
    r"(?i)sr-only|screen-?reader|visually-?hidden|headerlink|editsection|katex-html|(?:^|\s)(?:linenos?|lnt?)(?:\s|$)"
)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ue000-\uf8ff]")
# Deeper boxes count as their ancestor, which bounds every walk up from a line.
_MAX_DEPTH = 100
_MAX_NODES = 200_000


class Style(NamedTuple):
    """What the inline elements around a text make of it."""

    href: str = ""
    mark: str = ""
    """One of strong, em, code, sup and sub."""
    names: str = ""
    """The classes of the enclosing inline elements."""
    keeps_breaks: bool = False


class Run(NamedTuple):
    """Text in one style, or an image."""

    text: str
    style: Style
    image: Any = None


@dataclass(eq=False, slots=True)
class Box:
    """A block-level element. It holds the page's lines from `start` up to `end`."""

    tag: str
    element: Any
    parent: "Box | None"
    start: int
    end: int = 0
    classes: str = ""
    id: str = ""
    hidden: bool = False
    depth: int = 0
    children: list["Box"] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Line:
    """What stands between two line breaks, or the whole of a preformatted text."""

    box: Box
    runs: list[Run]
    text: str
    size: int
    """In UTF-8 bytes, as a Chinese character says as much as three Latin ones."""
    linked: int
    """How much of the size is in links."""


@dataclass(slots=True)
class Outline:
    """A page's lines, and its boxes with each parent before its children."""

    lines: list[Line]
    boxes: list[Box]


def read_outline(body: Any) -> Outline:
    return _Reader(body).read()


def visible(text: str) -> str:
    return _INVISIBLE.sub("", text)


class _Reader:
    """Walks the tree without recursion, as pages may nest thousands deep."""

    def __init__(self, body: Any) -> None:
        self._box = Box("body", body, None, 0)
        self._outline = Outline([], [self._box])
        self._runs: list[Run] = []
        self._style = Style()
        self._room = MAX_TEXT

    def read(self) -> Outline:
        entered: list[tuple[Any, Box, Style]] = []
        node = self._box.element.first_child
        for _ in range(_MAX_NODES):
            if node is None:
                if not entered or self._room <= 0:
                    break
                node, box, self._style = entered.pop()
                if box is not self._box:
                    self._close()
                elif node.tag in _BOXES:
                    self._break()
            elif (tag := node.tag) == "#text":
                self._add_text(node.text)
            elif tag not in _UNREAD:
                before = node, self._box, self._style
                if self._open(node, tag):
                    entered.append(before)
                    node = node.first_child
                    continue
            node = node.next
        while self._box.parent:
            self._close()
        self._close()
        return self._outline

    def _add_text(self, text: str) -> None:
        if not self._runs and text.isspace() and self._box.tag not in PREFORMATTED:
            return
        text = text[: max(self._room, 0)]
        self._room -= len(text)
        if self._style.keeps_breaks and self._box.tag not in PREFORMATTED:
            *whole, text = text.split("\n", 5_000)
            for line in whole:
                self._runs.append(Run(line, self._style))
                self._break()
        self._runs.append(Run(text, self._style))

    def _open(self, node: Any, tag: str) -> bool:
        """Start an element, and say whether its children are to be read."""
        if tag == "br":
            self._add_text("\n")
            self._break()
            return False
        if tag == "img":
            self._runs.append(Run("", self._style, node))
            return False
        if tag == "math":
            source = node.query_selector("annotation")
            self._add_text(node.getattr("alttext") or (node if source is None else source).text)
            return False
        if tag == "noscript":
            # Beside a notice to turn scripts on, it may hold the real image, or the whole page.
            return node.query_selector("img, article, p ~ p") is not None
        classes = node.getattr("class") or ""
        css = node.getattr("style")
        hidden = node.getattr("hidden") not in (None, "until-found") or bool(css and _HIDDEN_STYLE.search(css))
        if classes:
            classes = classes[:300]
            if _UNREAD_CLASS.search(classes):
                return False
            hidden = hidden or ("hid" in classes and bool(_HIDDEN_CLASS.search(classes)))
        if css and _KEEPS_BREAKS.search(css):
            self._style = self._style._replace(keeps_breaks=True)
        href, mark, names, keeps_breaks = self._style
        if tag in _BOXES or (classes and tag != "a" and _wraps_boxes(node)):
            self._break()
            if self._box.tag in PREFORMATTED or self._box.depth == _MAX_DEPTH:
                return not hidden
            parent = self._box
            start = len(self._outline.lines)
            self._box = Box(tag, node, parent, start, 0, classes, node.getattr("id") or "", hidden, parent.depth + 1)
            parent.children.append(self._box)
            self._outline.boxes.append(self._box)
            return True
        if hidden:
            return False
        if tag == "a":
            href = node.getattr("href") or ("" if node.getattr("name") or node.getattr("id") else "#")
        if tag in _MARKS and mark not in ("code", "sup", "sub"):
            mark = _MARKS[tag]
        self._style = Style(href, mark, f"{classes} {names}"[:300] if classes else names, keeps_breaks)
        return True

    def _break(self) -> None:
        if not self._runs:
            return
        if self._box.tag in PREFORMATTED:
            if not self._runs[-1].text.endswith("\n"):
                self._runs.append(Run("\n", self._style))
        else:
            self._end_line()

    def _end_line(self) -> None:
        runs, self._runs = self._runs, []
        text = " ".join(visible("".join([run.text for run in runs])).split())
        if text or any(run.image is not None for run in runs):
            linked = " ".join("".join([run.text for run in runs if run.style.href]).split())
            self._outline.lines.append(Line(self._box, runs, text, len(text.encode()), len(linked.encode())))

    def _close(self) -> None:
        if self._runs:
            self._end_line()
        self._box.end = len(self._outline.lines)
        self._box = self._box.parent or self._box


def _wraps_boxes(element: Any) -> bool:
    child = element.first_element_child
    return child is not None and child.tag in ("div", "p", "section", "article")
