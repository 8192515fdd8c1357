"""Fits the page model to a crawl's pages, in rounds that grow further apart, and once more when a run ends.

A round starts again from the user's samples, keywords and verdicts, and not from an earlier round's model. So mistakes
don't add up.
"""

import sqlite3
from collections.abc import Generator
from concurrent.futures import Executor, Future, wait
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from focused.frontier.state import FolderState
from focused.relevance import tunables
from focused.relevance.model_files import load_model, save_model
from focused.relevance.page_model import PageModel
from focused.relevance.training.fitting_pages import FeaturesOf, FittingPages, fitting_features
from focused.storage.pages import PageStore
from focused.topic.folder import Topic

T = TypeVar("T")

_FIRST_WITH_SAMPLES = 50


def refitted(model: PageModel, folder: Path) -> PageModel:
    """Return the model that a crawl has made of this one, or else this one."""
    stored = load_model(folder)
    return stored if stored and stored.fingerprint.partition(" ")[0] == model.fingerprint else model


class Refits:
    """Holds the model that a crawl goes by: the topic's own, or the latest refit of it."""

    def __init__(
        self, topic: Topic, db: sqlite3.Connection, folder: Path, model: PageModel, pages: FittingPages, resting: bool
    ) -> None:
        """It is `resting` during a refresh, where a round would remove pages that have not changed."""
        self.topic = topic
        self._store = PageStore(db)
        self._state = FolderState(db)
        self._folder = folder
        self._pages = pages
        self._resting = resting
        self.closing = False
        self.start_from(model)

    def start_from(self, model: PageModel) -> None:
        self.own = model
        """The topic's own model."""
        self.model = refitted(model, self._folder)

    @property
    def steers(self) -> bool:
        """Whether a round changes which links look good, and not only which pages are kept."""
        return self.own.provisional or bool(self.own.verdicts)

    def close(self) -> None:
        """Have a round take in all the pages so far, as when no more are coming."""
        self.closing = True

    def due(self) -> int:
        """Return the id of the last page of the round that is due, or 0 if none is."""
        done = self._state.refitted_pages
        last = done if self._resting else self._store.last_id()
        enough = last >= (tunables.FIRST_ROUND if self.steers else _FIRST_WITH_SAMPLES)
        if self.closing and enough and last > done:
            return last
        self.closing = False
        if self.steers and last and not self._resting and self._pages.have_grown():
            return last
        # The topic has changed, or the process was killed in a round.
        is_outdated = self._state.refitted_by != self.model.fingerprint and (done or (enough and self.own.verdicts))
        return last if is_outdated else 0

    def run(self, last: int, trainer: Executor, features_of: FeaturesOf) -> Generator[None, None, PageModel]:
        """Hold one round, and return its model."""
        from focused.relevance.training.refit import refit  # SciPy is slow to load.

        self.closing = False
        self._state.refitted_pages = last
        self._state.refitted_by = ""
        pages = {page.key: page for page in (yield from self._pages.draw(last, features_of))}
        for row in filter(None, (self._store.get(verdict.page.key) for verdict in self.own.verdicts)):
            if row.key not in pages and (page := fitting_features(row, features_of)):
                pages[row.key] = page
        stored_share = last / (last + self._state.passed_over)
        fitted = yield from _result(trainer.submit(refit, self.own, list(pages.values()), stored_share))
        self.model = replace(fitted, fingerprint=f"{self.own.fingerprint} {last}")
        save_model(self.model, self._folder)
        self._state.refitted_by = self.model.fingerprint
        return self.model


def _result(work: Future[T]) -> Generator[None, None, T]:
    while wait([work], 0.02).not_done:
        yield
    return work.result()
