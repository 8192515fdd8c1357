"""Decides how far a list that loads by script is worth loading, and remembers the pages that had more to load."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from focused import urls
from focused.engine.engine import Engine
from focused.frontier.entries import Entry
from focused.records import Link

_LEANS = 0.1
"""How far a link's words must lean, to or from the topic, to say anything."""
_PLENTY = 100
"""With so many links waiting, those whose words say nothing are not worth a screenful."""
_LINKS_FOR_AN_ITEM = 10
_MUCH_MORE = 1.25


class Cause(StrEnum):
    """Why a page was left with more to load. These values are stored."""

    NO_BROWSER = "no browser"
    CUT_SHORT = "cut short"
    """The budget was spent, the run was stopped, or the site or the browser failed."""
    LIMIT = "limit"
    """It took too long or grew too large, as it would again with no more time."""


class Unfinished(NamedTuple):
    """What is stored of such a page."""

    at: float
    """It comes first, since a merge keeps the greater value."""
    url: str
    cause: str | None
    """None once it has been loaded, or asked for again."""
    screenfuls: int
    seconds: float
    """The time that it was allowed."""


class UnfinishedPages:
    """Weighs the links of each further screenful, counts it against the budget, and notes the lists that are left."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._frontier = engine.frontier
        self._stored = engine.frontier.state.unfinished_pages

    def promising(self, entry: Entry, links: Sequence[Link]) -> list[Link]:
        """Return a page's links that are in scope and whose words speak for them, or at least not against them."""
        features = self._engine.prioritizer.link_features
        scope = self._engine.dispatcher.scope
        is_choosy = entry.depth > 0 and len(self._frontier.head(_PLENTY)) >= _PLENTY
        least = _LEANS if is_choosy else -_LEANS
        allowed = (link for link in links if not scope.rejection(link.url, entry.depth + 1))
        return [link for link in allowed if features.lean(link.anchor) + features.lean_of_address(link.url) > least]

    def count_wanted(self, entry: Entry, links: Sequence[Link]) -> int:
        """Count the promising links that are new to the crawl."""
        keys = {urls.key(link.url) for link in self.promising(entry, links)}
        return len(keys) - len(self._frontier.standings(list(keys)))

    def charge(self, entry: Entry, wanted: int) -> bool:
        """Count a screenful as a page, or return False if the budget is needed for the `wanted` links found so far."""
        frontier = self._frontier
        limits = frontier.limits
        # Counted first, so that no other worker takes the same last page.
        frontier.charge(entry.host, 1)
        on_the_host = limits.max_pages_per_host - frontier.hosts.get(entry.host).pages
        for_items = _LINKS_FOR_AN_ITEM * (limits.max_items - self._engine.count_items())
        if wanted < min(on_the_host, limits.max_pages - frontier.attempted, for_items):
            return True
        self.refund(entry)
        return False

    def refund(self, entry: Entry) -> None:
        self._frontier.charge(entry.host, -1)

    def screenfuls_paid(self, entry: Entry) -> int:
        """Return how many screenfuls of an unfinished page have been counted already."""
        stored = self._stored[entry.key]
        return Unfinished(*stored).screenfuls if stored else 0

    def note(self, entry: Entry, cause: Cause | None, screenfuls: int = 0, seconds: float = 0.0) -> None:
        """Record why a page has more to load, or with None that it has no more."""
        if cause or self._stored[entry.key]:
            paid = max(screenfuls, self.screenfuls_paid(entry)) if cause else 0
            self._stored[entry.key] = list(Unfinished(self._frontier.now(), entry.url, cause, paid, seconds))

    def left(self) -> list[Unfinished]:
        """Return the pages that have more to load, in the order in which they were left."""
        return sorted(page for stored in self._stored.all().values() if (page := Unfinished(*stored)).cause)

    def revisit(self, seconds: float) -> None:
        """Ask again for the pages that a browser would load further, given this much time for each."""
        if self._frontier.attempted < self._frontier.limits.max_pages:
            for page in self.left():
                key = urls.key(page.url)
                if (page.cause != Cause.LIMIT or seconds > _MUCH_MORE * page.seconds) and self._engine.is_wanted(key):
                    self._engine.revisit(key)
                    self._stored[key] = list(page._replace(at=self._frontier.now(), cause=None))
