"""One refresh: a crawl that revisits stored pages, and follows only the links that are new since the last run."""

import json
import logging
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from focused.engine.dispatcher import Ending
from focused.frontier import queries
from focused.frontier.entries import Urgency, sitemap_request_again
from focused.http.settings import FetchSettings
from focused.modes.crawl import Crawl
from focused.modes.revisit_planning import Favour, best_to_read_again, best_to_revisit
from focused.project.stored_crawl import open_stored
from focused.storage.history import Found, History, timestamp
from focused.training.samples import seeds_if_any

logger = logging.getLogger(__name__)

_FOR_REVISITS = 0.7
"""The rest of the budget is kept for new pages, and goes to more revisits if there are none."""
_FOR_LISTINGS = 0.2
"""At most, as a part of the revisits."""
_ANALYSED_EACH_TIME = 20_000
"""Pages. The links of more are analysed once enough has changed, as in a crawl."""
_READ_AT = "read again "


@dataclass(frozen=True)
class Order:
    budget: int = 1_000
    everything: bool = False
    """Revisit all, and spend the budget on new pages alone."""
    favour: Favour = "changes"


def only_new_links(fetch_settings: FetchSettings) -> FetchSettings:
    return replace(fetch_settings, limits=replace(fetch_settings.limits, least_urgency=Urgency.FIRST))


def arguments_of(data: str) -> dict[str, Any]:
    """Those of the last crawl, since its scope and threshold still hold."""
    with open_stored(data) as stored:
        last = json.loads(stored.frontier.facts.get("arguments") or "{}")
        where = {"topic": str(stored.folder.topic_path()), "data": str(stored.folder.path)}
    return {name: value for name, value in last.items() if name != "max_time"} | where


class Refresh(Crawl):
    def __init__(self, arguments: Mapping[str, Any], fetch_settings: FetchSettings, order: Order) -> None:
        self._order = order
        self._refunded = 0
        self.report: dict[str, Any] | None = None
        super().__init__(arguments, only_new_links(fetch_settings))

    def _read_seeds(self) -> list[str]:
        return seeds_if_any(self.topic)

    def _start(self) -> None:
        # Whole milliseconds, so that `export --since` can be given just this moment.
        self.since = math.floor(time.time() * 1000) / 1000
        order = self._order
        queries.call_off_revisits(self.db)
        super()._start()
        self.notes.put("refreshed", True)
        self._unvisited = best_to_revisit(self.db, self.frontier.now(), order.favour)
        if order.everything:
            self._read_listings(None)
            self._revisit(len(self._unvisited))
            self._left = order.budget
        else:
            listings = self._read_listings(round(_FOR_LISTINGS * order.budget))
            self._left = order.budget - listings - self._revisit(math.ceil(_FOR_REVISITS * order.budget) - listings)
        room = self.options.max_items - self.items if self.options.max_items else self._left
        if self.options.max_items and room <= 0:
            logger.warning(
                "No new page is fetched, since there are %d items; raise that with -a max_items.", self.items
            )
        self._allow(max(min(self._left, room), 0))

    def _read_listings(self, count: int | None) -> int:
        now = self.frontier.now()
        chosen = best_to_read_again(self.db, now, self.notes.under(_READ_AT))[:count]
        for entry in chosen:
            self.frontier.requeue(sitemap_request_again(entry)._replace(urgency=Urgency.OWED))
            self.notes.put(f"{_READ_AT}{entry.key}", now)
        return len(chosen)

    def _revisit(self, count: int) -> int:
        chosen = self._unvisited[:count]
        self._unvisited = self._unvisited[count:]
        for key in chosen:
            self.revisits.ask(key)
        return len(chosen)

    def _allow(self, new_pages: int) -> None:
        self._before = self.frontier.attempted
        limits = {"max_pages": self._before + new_pages, "max_items": None}
        self.options = self.options.model_copy(update=limits)
        self.frontier.limits = replace(self.frontier.limits, max_pages=self.options.max_pages)

    def ending(self) -> Ending | None:
        ending = super().ending()
        if ending not in (Ending.NO_LINKS, Ending.BUDGET, Ending.HOSTS_PAUSED) or self.ended or not self._unvisited:
            return ending
        unsent = queries.count_unsent_revisits(self.db)
        unspent = self._left - (self.frontier.attempted - self._before) + unsent - self._refunded
        if not self._revisit(max(unspent, 0)):
            return ending
        self._left = 0
        self._refunded = unsent
        self._allow(0)
        self.dispatcher.call_again = True
        return None

    def finish(self, ending: Ending) -> None:
        history = self.item_store.history
        unfinished = queries.call_off_revisits(self.db)
        if ending in (Ending.INTERRUPTED, Ending.TIME):
            unfinished = set()
        if ending != Ending.OUTAGE:
            # Or pages that can't be fetched would come first in every refresh.
            for key in unfinished - {checks.key for checks in history.checked(self.since)}:
                self.revisits.record(key, self.store.get(key), Found.FAILED, "it could not be asked for")
        changed = [change.key for change in history.changes(self.since)]
        copies = {copy.key: None for key in changed for copy in self.store.copies_of(key)}
        list(self.rejudge.these(copies | dict.fromkeys(self.store.orphans())))
        if changed and self.store.count_pages() <= _ANALYSED_EACH_TIME:
            self.notes.put("analysed", 0)
        self.notes.put("max_pages", max(self.notes.get("max_pages", 0), self.frontier.attempted))
        try:
            super().finish(ending)
        finally:
            self.report = self._report(history, unfinished, ending)

    def _report(self, history: History, unfinished: set[int], ending: Ending) -> dict[str, Any]:
        changes: dict[str, list[str]] = {"added": [], "changed": [], "removed": []}
        for change in history.changes(self.since):
            changes[change.kind(self.since)].append(change.url)
        found = {checks.key: checks.found for checks in history.checked(self.since)}
        failed = unfinished | {key for key, what in found.items() if what == Found.FAILED}
        return {
            "data": str(self.folder.path),
            "since": timestamp(self.since),
            **changes,
            "checked": len(found.keys() - failed),
            "failed": len(failed),
            "items": self.items,
            "finished": ending not in (Ending.INTERRUPTED, Ending.TIME, Ending.OUTAGE),
            "paused_hosts": {host.name: host.paused for host in self.frontier.hosts.paused()},
        }
