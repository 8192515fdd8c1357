"""What is known of a page's parts before its content is chosen."""

from collections.abc import Iterable
from itertools import accumulate

from focused.analysis import boilerplate
from focused.analysis.outline import HEADINGS, Box, Outline
from focused.analysis.tables import data_tables


class Layout:
    """An outline, with its tables of data, its boilerplate, its teasers and the place of its headline."""

    def __init__(self, outline: Outline, title: str) -> None:
        self.lines = outline.lines
        self.boxes = [outline.boxes[0], *(box for box in outline.boxes[1:] if box.start < box.end)]
        self.table_of = {line: table for table in data_tables(outline) for line in self.lines[table.start : table.end]}
        self.boilerplate = set(filter(boilerplate.is_boilerplate, self.boxes))
        self.teasers = boilerplate.teasers(outline)
        self.headline = self._find_headline(title)
        """The number of its line, or -1."""

    def count_around(self, boxes: Iterable[Box]) -> list[int]:
        """For each line, how many of these boxes it is in."""
        steps = [0] * (len(self.lines) + 1)
        for box in boxes:
            steps[box.start] += 1
            steps[box.end] -= 1
        return list(accumulate(steps[:-1]))

    def _find_headline(self, title: str) -> int:
        def likeness(at: int) -> tuple[bool, int]:
            return self.lines[at].box.tag in HEADINGS, self.lines[at].size

        alike = (at for at, line in enumerate(self.lines) if len(line.text) > 0.3 * len(title) and line.text in title)
        return max(alike, key=likeness, default=-1)
