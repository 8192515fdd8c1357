"""The work on a whole collection that changes no item: link analysis, trust, embeddings and the disk budget."""

import logging
import math
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import asdict

from focused.engine.engine import Engine
from focused.frontier import queries
from focused.frontier.state import FolderState
from focused.search.passages import embed_new_items
from focused.storage.disk_budget import prune
from focused.topic.options import Options

logger = logging.getLogger(__name__)

_GROWTH_IN_A_RUN = 3.0
_GROWTH_AT_THE_END = 1.02
_FIRST_ANALYSIS = 200
_PRUNE_EVERY = 200
_LINE_EVERY = 10.0


class Upkeep:
    """Does each of these once the crawl has grown enough for it, or when a run ends."""

    def __init__(self, db: sqlite3.Connection, engine: Engine, options: Options) -> None:
        self._db = db
        self._state = FolderState(db)
        self._store = engine.item_store.pages
        self._engine = engine
        self._options = options
        self._pruned_at = 0
        self._told_of_disk = False

    def due_analysis(self, fetching: bool) -> Iterator[None] | None:
        """Return the steps of a link analysis, if one is due."""
        growth, fewest = (_GROWTH_IN_A_RUN, _FIRST_ANALYSIS) if fetching else (_GROWTH_AT_THE_END, 1)
        has_grown = self._store.last_id() >= max(math.floor(self._state.analysed * growth) + 1, fewest)
        return self._analyse() if has_grown else None

    def _analyse(self) -> Iterator[None]:
        from focused.search.link_analysis import analyse_links  # SciPy is slow to load.

        last = self._store.last_id()
        yield from analyse_links(self._db, queries.redirects(self._db))
        self._state.analysed = last
        self._state.edition += 1

    def store_trust(self) -> None:
        """Work out how far the collection can be trusted, unless nothing has changed since that was last done."""
        engine = self._engine
        last = self._store.last_id()
        surveyed = f"{engine.versions} {last} {engine.count_items()}"
        if self._state.trust_of == surveyed:
            return
        if engine.judge.goes_by_model and last:
            marked_on = engine.features.count_marked_on(engine.judge.verdicts)
            self._state.trust = asdict(engine.features.survey(engine.judge.verdicts).trust(marked_on))
        else:
            self._state.trust = {}
        self._state.trust_of = surveyed

    def prune_if_due(self) -> None:
        if self._store.last_id() - self._pruned_at >= _PRUNE_EVERY:
            self.prune()

    def prune(self) -> None:
        """Drop the bodies of pages that are no items, until the crawl is within max_disk."""
        self._pruned_at = self._store.last_id()
        budget = self._options.max_disk
        if budget and not prune(self._db, budget, self._engine.judge.labels) and not self._told_of_disk:
            self._told_of_disk = True
            logger.warning("The crawl is larger than max_disk even without the bodies of dropped pages.")

    def embed(self) -> None:
        """Embed the new items' passages. Items change as a crawl learns, so this waits until it ends."""
        if not self._engine.encoder:
            return
        if self._state.embedded_by != self._options.semantic:
            self._db.execute("DELETE FROM item_passages")
            self._state.embedded_by = self._options.semantic
        told = time.monotonic()
        done = 0
        for done in embed_new_items(self._db, self._engine.encoder):
            self._db.commit()
            if time.monotonic() - told > _LINE_EVERY:
                told = time.monotonic()
                logger.info("Embedded the passages of %d items, for search by meaning.", done)
        if done or not self._state.embedded_at:
            self._state.embedded_at = time.time()
