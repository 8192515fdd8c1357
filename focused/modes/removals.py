"""Holds the items that a refresh removes until its end, and puts them back if their site turns out to be failing."""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from focused import urls
from focused.engine.engine import Engine
from focused.engine.item_store import copy_page
from focused.frontier.contract import destination
from focused.modes.mode import SCHEMAS
from focused.records import Outcome
from focused.storage.folder import ADDED_SCHEMA
from focused.storage.history import Change, Checks, Found
from focused.storage.pages import PageStore, StoredPage

_FEWEST_FOR_A_SITE = 5
_NEARLY_ALL = 0.9
_ALL_AT_ONCE = "nearly all of its pages are gone or off topic at once, as on a parked domain"


class Assessment(NamedTuple):
    """How the revisits of a refresh went."""

    failing_hosts: dict[str, str]
    """Those on which most pages failed, each with the commonest cause."""
    mostly_failed: bool


class Removals:
    """The items wait in a temporary database."""

    def __init__(self, db: sqlite3.Connection, engine: Engine) -> None:
        self._db = db
        self._engine = engine
        self._history = engine.item_store.history
        self._held = sqlite3.connect("", check_same_thread=False)
        self._held.executescript("".join([*SCHEMAS, ADDED_SCHEMA]))
        self._changes: dict[int, Change | None] = {}
        engine.item_store.before_removal = self._hold

    def _hold(self, row: StoredPage) -> None:
        if row.key not in self._changes:
            self._changes[row.key] = self._history.change(row.key)
            copy_page(self._db, self._engine.item_store.pages.id_of(row.key), row, self._held)

    def settle(self, checked: Iterable[Checks]) -> Assessment:
        """Put back what was removed on a failing host, or everything if most of the refresh failed."""
        by_host: defaultdict[str, list[Checks]] = defaultdict(list)
        for checks in checked:
            if (entry := self._engine.frontier.entry(checks.key)) and self._may_be_fetched(entry.url):
                by_host[entry.host].append(checks)
        held = PageStore(self._held)
        lost = {row.key: row for row in held.pages() if self._is_lost(row.key)}
        failing = {host: cause for host, visits in by_host.items() if (cause := _trouble(visits, lost))}
        failed = sum(
            checks.found == Found.FAILED or (host in failing and checks.key in lost)
            for host, visits in by_host.items()
            for checks in visits
        )
        mostly_failed = 2 * failed > sum(map(len, by_host.values()))
        for row in lost.values():
            if mostly_failed or row.host in failing:
                self._put_back(held.id_of(row.key), row, failing.get(row.host, "most of the refresh failed"))
        self._held.close()
        return Assessment(failing, mostly_failed)

    def _may_be_fetched(self, url: str) -> bool:
        """A page that the scope or robots.txt has since ruled out is no sign of trouble."""
        dispatcher = self._engine.dispatcher
        rules = dispatcher.responses.robots.rules(urls.origin(url), -math.inf)
        return not dispatcher.scope.rejection(url, 0) and (rules is None or rules.parsed.allows(url))

    def _is_lost(self, key: int) -> bool:
        """A page that asks not to be indexed has its way, and one that has moved or merged into another is not lost."""
        row = self._engine.item_store.pages.get(key)
        if row:
            return row.outcome not in (Outcome.KEPT, Outcome.NOINDEX, Outcome.COPY, Outcome.PART)
        entry = self._engine.frontier.entry(key)
        target = entry and self._engine.item_store.pages.get(destination(self._engine.frontier, entry).key)
        return not (target and target.outcome in (Outcome.KEPT, Outcome.COPY))

    def _put_back(self, number: int, row: StoredPage, cause: str) -> None:
        self._engine.item_store.take_over(self._held, number, row, by_user=True)
        self._engine.frontier.set_outcome(row.key, row.outcome, f"the last check failed ({cause})")
        self._engine.revisits.record(row.key, row, Found.FAILED, cause)
        self._history.put_change(self._changes[row.key] or Change(row.key, row.url, 0.0, 0.0, None))


def _trouble(visits: list[Checks], lost: Collection[int]) -> str:
    causes = Counter(checks.reason for checks in visits if checks.found == Found.FAILED)
    if 2 * causes.total() > len(visits):
        return causes.most_common(1)[0][0]
    in_trouble = causes.total() + sum(checks.key in lost for checks in visits)
    return _ALL_AT_ONCE if len(visits) >= _FEWEST_FOR_A_SITE and in_trouble >= _NEARLY_ALL * len(visits) else ""
