"""The parts that a user can replace; docs/extending.md has a worked example of each.

Each is a class that takes no arguments. It is given the built-in result, to replace or to build on.
"""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from focused.records import Link, Page


@runtime_checkable
class PageClassifier(Protocol):
    """Says how surely a page is on topic."""

    def score_page(self, page: Page, score: float) -> float:
        """From 0 to 1, like the built-in `score`. A page is kept from 0.5, unless the `threshold` option is set."""


@runtime_checkable
class LinkScorer(Protocol):
    """Says which links to fetch first."""

    def score_links(self, page: Page, links: Sequence[Link], scores: Sequence[float]) -> Sequence[float]:
        """One for each link, from 0 to 1 like the built-in `scores`. A URL has the best score of its in-links."""


@runtime_checkable
class Extractor(Protocol):
    """Takes an item's text out of a kept page."""

    def extract(self, page: Page) -> Page:
        """The page with the `title`, `text`, `author` and `published` that its item is to have."""
