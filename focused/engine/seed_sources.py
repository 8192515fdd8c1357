"""Records who named each seed, so that one that is taken out of the topic is no longer fetched."""

import sqlite3
from collections.abc import Iterator, Sequence

from focused import urls
from focused.frontier.contract import Frontier, destination
from focused.frontier.entries import OPEN, Entry, Kind, Revision
from focused.frontier.leases import SetAside
from focused.frontier.state import SeedSource
from focused.reasons import Reason
from focused.records import Outcome
from focused.storage.pages import PageStore


class SeedSources:
    """Compares the topic's seeds with those of earlier runs, and turns away the withdrawn ones.

    A withdrawn seed that another page links to is still fetched, as any other link or item is.
    """

    def __init__(self, frontier: Frontier, db: sqlite3.Connection) -> None:
        self._frontier = frontier
        self._sources = frontier.state.seed_sources
        self._pages = PageStore(db)

    def update(self, listed: Sequence[str], given: Sequence[str]) -> None:
        """Take the seeds of this run, which the topic has `listed` or the spider has `given`."""
        before = {int(key): source for key, source in self._sources.all().items()}
        now = dict.fromkeys(self._keys(listed), SeedSource.LISTED) | dict.fromkeys(self._keys(given), SeedSource.GIVEN)
        for key, source in now.items():
            if self._sources[key] not in (source, SeedSource.GIVEN):
                self._sources[key] = source
        self._withdraw([key for key, source in before.items() if source == SeedSource.LISTED and key not in now])

    def _keys(self, seeds: Sequence[str]) -> Iterator[int]:
        """Yield the key of each seed, and of the page that it is known to redirect to."""
        for url in seeds:
            yield urls.key(url)
            entry = self._frontier.entry(urls.key(url))
            if entry:
                yield destination(self._frontier, entry).key
            if urls.has_route(url) and self._sources[urls.key(document := urls.without_fragment(url))]:
                # Earlier releases stored such a seed without its route, and the user has not taken it out.
                yield from self._keys([document])

    def _withdraw(self, keys: list[int]) -> None:
        """Mark seeds as withdrawn. One that a stored page links to goes on as that link."""
        for key, linked_from in self._pages.linking_to(keys, 1).items():
            entry = self._frontier.entry(key)
            parents = filter(None, map(self._pages.get, map(urls.key, linked_from)))
            depth = min((parent.depth + 1 for parent in parents), default=None)
            waits = entry is not None and entry.state in OPEN
            self._sources[key] = SeedSource.WITHDRAWN
            if entry and depth and waits:
                self._frontier.pool([], [Revision(entry.priority, depth, entry.evidence, key, entry.evidence)])
            elif entry and depth and entry.outcome == Outcome.KEPT:
                self._sources[key] = SeedSource.LINKED

    def rejection(self, entry: Entry) -> SetAside | None:
        """Return the end of a lease on a withdrawn seed, or on what it redirects to."""
        if entry.depth or entry.kind not in (Kind.PAGE, Kind.SITEMAP):
            return None
        source = self._sources[urls.key(entry.url)]
        if not source and entry.via:
            source = self._sources[urls.key(entry.first_url)]
        return SetAside(Outcome.OUT_OF_SCOPE, Reason.WITHDRAWN_SEED()) if source == SeedSource.WITHDRAWN else None
