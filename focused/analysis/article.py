"""Finds the box that holds a page's running text, and the lines in it that belong to the text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from focused.analysis import boilerplate
from focused.analysis.layout import Layout
from focused.analysis.outline import HEADINGS, Box, Line

# A box gives way to the one inside it that has this share of its text.
_INNER_SHARE = 0.8
_BODY_SHARE = 0.5
_PARTS = HEADINGS.union("p pre ul ol dl dd li tr blockquote table".split())
_BODY = re.compile(r"(?i)(?:article|entry|post|story|news)[-_]*(?:body|content|text)(?![a-z])")
_POINTER = re.compile(r"[^:：]{2,25}[:：]\s*")
_FILE = re.compile(r"(?i)\.(?:pdf|docx?|xlsx?|pptx?|zip|gz|ps|csv)$|^mailto:")


@dataclass(slots=True)
class Article:
    """The best candidate for a page's running text."""

    box: Box
    lines: list[Line]
    prose: float


class _Sums:
    """A figure for each line, summed over any box at once."""

    def __init__(self, values: Iterable[float]) -> None:
        self._before = [0, *accumulate(values)]

    def of(self, box: Box) -> float:
        return self._before[box.end] - self._before[box.start]


def find_article(layout: Layout, end: int | None = None) -> Article:
    """Only the lines before `end` are looked at."""
    lines = layout.lines
    end = len(lines) if end is None else end
    amounts = [max(line.prose, line.size / 2) if line in layout.table_of else line.prose for line in lines[:end]]
    amounts += [0] * (len(lines) - end)
    suspects = layout.boilerplate | layout.teasers | set(filter(boilerplate.is_beside_article, layout.boxes))
    # A wrapper may be named like boilerplate, as in "sidebar-left". The text that leads despite that shows it up.
    around = list(_leading_box(layout, amounts, layout.count_around(suspects)).upwards())
    excluded = layout.count_around(suspects.union(_link_boxes(layout)).difference(around))
    prose = _Sums(0 if out else amount for amount, out in zip(amounts, excluded, strict=True))
    noise = _Sums(
        line.size * (0.05 if out else 0.5 * (line.is_link and line not in layout.table_of))
        for line, out in zip(lines, excluded, strict=True)
    )
    box = _narrowed(
        around[: around.index(max(around, key=lambda box: prose.of(box) - noise.of(box))) + 1], prose, layout
    )
    kept = [lines[at] for at in range(box.start, min(box.end, end)) if not excluded[at]]
    return Article(box, _trimmed([line for line in kept if not boilerplate.is_label(line)], layout), prose.of(box))


def _link_boxes(layout: Layout) -> list[Box]:
    """Boxes with nothing but links to other pages, perhaps under a title."""
    links = _Sums(map(boilerplate.is_headline_link, layout.lines))
    others = _Sums(1 + 2 * (line.prose > 25) if line.text and not line.is_link else 0 for line in layout.lines)
    boxes = (box for box in layout.boxes if box.tag == "div" and box.end - box.start > 1 and "toctree" not in box.words)
    return [
        box
        for box in boxes
        if links.of(box) > 1 and others.of(box) < 3 and layout.lines[box.end - 1] not in layout.table_of
    ]


def _leading_box(layout: Layout, amounts: list[float], suspicions: list[int]) -> Box:
    """The box with the most text straight inside it, or nearly so. Text counts most just after the headline."""
    scores = {layout.boxes[0]: 0.0}
    links = 0
    for at, line in enumerate(layout.lines):
        links += line.is_link and at > layout.headline >= 0
        if not amounts[at]:
            continue
        nearness = 0.4 if at < layout.headline else max(1 / (1 + links / 30), 0.3)
        amount = min(amounts[at], 1000) * nearness * 0.25 ** min(suspicions[at], 2)
        box: Box | None = layout.table_of.get(line, line.box)
        while box and box.parent and (box.tag in _PARTS or box.end - box.start == 1):
            box = box.parent
        for share in (1, 0.4, 0.2):
            if box:
                scores[box] = scores.get(box, 0) + share * amount
                box = box.parent
    return max(scores, key=scores.__getitem__)


def _narrowed(around: list[Box], prose: _Sums, layout: Layout) -> Box:
    """Of boxes from the innermost out, the innermost that loses none of the text."""
    chosen = around[-1]
    for inner in reversed(around[:-1]):
        if _continues_outside(inner, layout):
            break
        is_body = _BODY.search(f"{inner.classes} {inner.attributes.get('itemprop')}")
        if prose.of(inner) >= (_BODY_SHARE if is_body else _INNER_SHARE) * prose.of(chosen):
            chosen = inner
    return chosen


def _continues_outside(box: Box, layout: Layout) -> bool:
    """Whether it is one of several like parts of a text, or stands among the text's own paragraphs."""
    for other in box.parent.children if box.parent else ():
        lines = layout.lines[other.start : other.end]
        if other is box or other in layout.boilerplate or not lines:
            continue
        is_twin = (other.tag, other.classes) == (box.tag, box.classes) and (box.classes or box.tag == "section")
        is_plain = other.tag in ("p", "pre", "ul", "ol", "dl", "table") and not other.classes
        if (is_twin or is_plain) and any(line.prose > 50 for line in lines):
            return True
        if layout.lines[box.start].box.tag in HEADINGS and (is_twin or other.tag in HEADINGS):
            return True
    return False


def _trimmed(lines: list[Line], layout: Layout) -> list[Line]:
    """Without the links that only point to other pages, and without headings of nothing."""
    own = [at for at, line in enumerate(lines) if line.prose > 20 or (line.text and line in layout.table_of)] or [0]
    kept = []
    for at, line in enumerate(lines):
        is_bare_link = line.is_link and line not in layout.table_of and not _is_reference(line)
        if not is_bare_link or (own[0] < at < own[-1] and not _is_pointer(line)):
            kept.append(line)
    while len(kept) > 1 and kept[-1].box.tag in HEADINGS:
        kept.pop()
    return kept


def _is_reference(line: Line) -> bool:
    """Whether a link is part of what the page says: an address written out, an attachment or a linked heading."""
    if line.box.tag == "h1" or line.text.startswith(("http", "www.")):
        return True
    return any(_FILE.search(run.style.href) for run in line.runs)


def _is_pointer(line: Line) -> bool:
    """Whether it is a button, or like "Read more: Another story"."""
    if all(run.style.href in ("#", "") or run.style.href.startswith("javascript:") for run in line.runs):
        return line.size < 15
    if line.box.tag == "li" or not boilerplate.is_headline_link(line):
        return False
    before = ""
    for run in line.runs:
        if run.style.href:
            break
        before += run.text
    is_bold = all(run.style.mark == "strong" for run in line.runs if run.text.strip())
    return is_bold or line.text.isupper() or bool(_POINTER.fullmatch(before))
