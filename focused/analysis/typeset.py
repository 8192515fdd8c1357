"""What is printed on a PDF's pages, as it passes from the child process."""

from typing import NamedTuple


class Line(NamedTuple):
    text: str
    size: float
    """Of its type, in points."""


class Typeset(NamedTuple):
    metadata: dict[str, str]
    pages: list[list[Line]]
    links: list[tuple[str, str, int]]
    """Each one's address, anchor and page."""
    notes: list[str]
