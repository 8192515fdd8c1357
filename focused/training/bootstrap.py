"""Refits a provisional model on the crawl's own surest pages, in rounds that grow further apart.

Each round starts again from the user's samples and keywords, and takes no page that their own model disagrees
about. So mistakes don't add up, and the topic can't drift.
"""

import random
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Executor, wait
from pathlib import Path

import numpy as np

from focused.models.documents import document_of
from focused.models.examples import Example, Origin
from focused.models.model_files import load_model, save_model
from focused.models.page_model import PageModel
from focused.project.stored_crawl import reread
from focused.records import Outcome, Page
from focused.storage.pages import PageStore, StoredPage
from focused.topic.folder import Topic
from focused.training.train import read_examples

_FIRST_ROUND = 16
_GROWTH = 2.0
_LAST_ROUND = 1_000
_SURELY_ON = 0.8
_SURELY_OFF = 0.33
_OWN_SAY = 0.45
_GOOD_PAGES = 0.85
_GOOD_RANGE = (0.6, 2.0)
_MOST_ON = 60
_MOST_OFF = 150
_ENOUGH_ON = 10
_READ = 400
_JUDGED = (Outcome.KEPT, Outcome.OFF_TOPIC)


def refitted(model: PageModel, folder: Path) -> PageModel:
    """The model that a crawl has made of this one, or else this one."""
    stored = load_model(folder) if model.provisional else None
    return stored if stored and stored.fingerprint.partition(" ")[0] == model.fingerprint else model


def _surest(relevances: list[list[float]]) -> list[tuple[bool, list[int]]]:
    """The rows to take as on topic and as off topic. Each has a page's relevance to the user's model and the last."""
    if not relevances:
        return [(True, []), (False, [])]
    # A model made of so little ranks pages well, but its scale is off, so the crawl's good pages set that.
    scaled = np.array(relevances) / np.clip(np.quantile(relevances, _GOOD_PAGES, axis=0), *_GOOD_RANGE)
    own = scaled[:, 0]
    both = scaled.mean(1)
    on = np.flatnonzero((both >= _SURELY_ON) & (own >= _OWN_SAY))
    off = np.flatnonzero((both <= _SURELY_OFF) & (own < _OWN_SAY))
    return [(True, on[:_MOST_ON].tolist()), (False, off[:_MOST_OFF].tolist())]


class Bootstrap:
    """Holds the model that a crawl goes by: the topic's own, or the latest refit of it."""

    def __init__(self, topic: Topic, store: PageStore, folder: Path, model: PageModel, resting: bool) -> None:
        """It rests during a refresh, where a refit would remove pages that have not changed."""
        self.topic = topic
        self._store = store
        self._folder = folder
        self._resting = resting
        self.start_from(model)

    def start_from(self, model: PageModel) -> None:
        self._own = model
        self.model = refitted(model, self._folder)

    def due(self) -> bool:
        if self._resting or not self._own.provisional:
            return False
        # A refitted model's fingerprint also has the pages stored by then, and the on-topic guesses among them.
        pages, found = map(int, self.model.fingerprint.split()[1:] or (0, 0))
        settled = pages >= _LAST_ROUND and found >= _ENOUGH_ON
        return not settled and self._store.last_id() >= max(_FIRST_ROUND, pages * _GROWTH)

    def refit(self, trainer: Executor, strip_template: Callable[[Page], Page]) -> Generator[None, None, PageModel]:
        last = self._store.last_id()
        documents = []
        relevances = []
        for row in self._candidates():
            if page := reread(self._store, row):
                document = document_of(strip_template(page))
                if len(document.main.ids):
                    documents.append(document)
                    models = self._own, self.model
                    relevances.append([m.relevance(document) if m.describes_topic else row.relevance for m in models])
            yield
        on, off = ([Example(documents[row], side, Origin.GUESS) for row in rows] for side, rows in _surest(relevances))
        fitting = trainer.submit(self._fit, on + off, f"{self._own.fingerprint} {last} {len(on)}")
        while wait([fitting], 0.02).not_done:
            yield
        self.model = fitting.result()
        save_model(self.model, self._folder)
        return self.model

    def _candidates(self) -> list[StoredPage]:
        """The best of the latest pages, and a fair draw of the rest."""
        last = self._store.last_id()
        rows = [
            row
            for row in deque(self._store.pages(), 20 * _READ)
            if row.outcome in _JUDGED and not row.stale and row.copy_of is None
        ]
        rows.sort(key=lambda row: -row.relevance)
        best = rows[: _READ // 4]
        rest = rows[_READ // 4 :]
        chosen = best + random.Random(last).sample(rest, min(len(rest), _READ - len(best)))
        random.Random(last).shuffle(chosen)
        return chosen

    def _fit(self, guesses: list[Example], fingerprint: str) -> PageModel:
        from focused.models.fitting import fit

        _, examples = read_examples(self.topic)
        given = {example.document.text.rstrip()[-500:] for example in examples}
        new = [guess for guess in guesses if guess.document.text.rstrip()[-500:] not in given]
        return fit(examples + new, self._own.lexicon, fingerprint).model
