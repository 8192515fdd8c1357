"""Finds the box that holds a page's running text, and the lines in it that belong to the text."""

from dataclasses import dataclass

from focused.analysis import boilerplate
from focused.analysis.boilerplate import Sums, is_link, prose
from focused.analysis.outline import HEADINGS, Box, Line, Outline

_CHILD_SHARE = 0.8


@dataclass(slots=True)
class Article:
    """The best candidate for a page's running text."""

    box: Box
    lines: list[Line]
    prose: float


def find_article(outline: Outline, data_tables: list[Box]) -> Article:
    lines = outline.lines
    in_table = {line for table in data_tables for line in lines[table.start : table.end]}
    amounts = [max(prose(line), (line.size - line.linked) / 2) if line in in_table else prose(line) for line in lines]
    demerits = boilerplate.demerits(outline, with_comments=False)
    # A wrapper may be named like boilerplate, as in "sidebar-left": the text that leads despite its demerits says so.
    lead = _leading_box(outline, [amount * 0.25 ** min(count, 2) for amount, count in zip(amounts, demerits, strict=True)])
    demerits = boilerplate.demerits(outline, False, lead)
    values = []
    for line, amount, count in zip(lines, amounts, demerits, strict=True):
        if count:
            values.append(-0.05 * line.size)
        else:
            values.append(amount - (0.5 * line.size if is_link(line) and line not in in_table else 0))
    scores = Sums(values)
    clean = Sums([0 if count else amount for amount, count in zip(amounts, demerits, strict=True)])
    around = [lead]
    while around[-1].parent:
        around.append(around[-1].parent)
    box = max(around, key=scores.of)
    for inner in reversed(around[: around.index(box)]):
        if clean.of(inner) < _CHILD_SHARE * clean.of(box) or _is_sectioned(inner, lines):
            break
        box = inner
    while box.parent and (box.tag in _PARTS or (box.start < box.end and lines[box.start] in in_table and box.tag == "td")):
        box = box.parent
    kept = [lines[at] for at in range(box.start, box.end) if not demerits[at] and not boilerplate.is_label(lines[at])]
    return Article(box, _trimmed(kept, in_table), clean.of(box))


_PARTS = frozenset("p pre ul ol dl dd li tr blockquote table".split()) | HEADINGS


def _is_sectioned(box: Box, lines: list[Line]) -> bool:
    """Whether it is one of several like parts of a text."""
    if box.parent is None or not (box.classes or box.tag == "section"):
        return False
    twins = (one for one in box.parent.children if one is not box and (one.tag, one.classes) == (box.tag, box.classes))
    return any(prose(line) > 80 for twin in twins for line in lines[twin.start : twin.end])


def _leading_box(outline: Outline, amounts: list[float]) -> Box:
    """The box with the most text that is straight inside it, or nearly so."""
    scores = {outline.boxes[0]: 0.0}
    for line, amount in zip(outline.lines, amounts, strict=True):
        box: Box | None = line.box
        while box and box.parent and (box.tag in _PARTS or box.end - box.start == 1):
            box = box.parent
        for share in (1, 0.4, 0.2):
            if box and amount:
                scores[box] = scores.get(box, 0) + share * min(amount, 1000)
                box = box.parent
    return max(scores, key=scores.__getitem__)


def _trimmed(lines: list[Line], in_table: set[Line]) -> list[Line]:
    """Without links to other pages before and after the text, and headings of nothing."""
    own = [at for at, line in enumerate(lines) if prose(line) > 20 or (line.text and line in in_table)]
    if not own:
        return [line for line in lines if not is_link(line)]
    kept = [line for at, line in enumerate(lines) if own[0] < at < own[-1] or not is_link(line) or line in in_table]
    while kept and kept[-1].box.tag in HEADINGS and len(kept) > 1:
        kept.pop()
    return kept
