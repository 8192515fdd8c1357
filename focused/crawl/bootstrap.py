"""Refits a provisional model on the crawl's own surest pages, in rounds that grow further apart.

It is always the user's own model that must be sure. A refitted one can only veto, so no round builds on the
mistakes of the last, and the topic can't drift.
"""

import random
from collections import deque
from collections.abc import Generator
from concurrent.futures import Executor, wait
from pathlib import Path

from focused.crawl.training import read_examples
from focused.parse.html import parse_page
from focused.records import Outcome
from focused.relevance.documents import analyse
from focused.relevance.examples import Example, Origin
from focused.relevance.model_files import load_model, save_model
from focused.relevance.page_model import PageModel
from focused.store.pages import PageStore, StoredPage
from focused.topic.folder import Topic

_FIRST_ROUND, _GROWTH, _LAST_ROUND = 16, 2.0, 1_000
_SURELY_ON, _SURELY_OFF = 0.7, 0.25
_VETO_ON, _VETO_OFF = 0.5, 0.4
_MOST_ON, _MOST_OFF = 60, 150
_ENOUGH_ON = 10
_READ = 400
_JUDGED = (Outcome.KEPT, Outcome.OFF_TOPIC)


def refitted(model: PageModel, folder: Path) -> PageModel:
    """The model that a crawl has made of this one, or else this one."""
    stored = load_model(folder) if model.provisional else None
    return stored if stored and stored.fingerprint.partition(" ")[0] == model.fingerprint else model


class Bootstrap:
    def __init__(self, topic: Topic, store: PageStore, folder: Path, model: PageModel) -> None:
        self._topic, self._store, self._folder = topic, store, folder
        self.start_from(model)

    def start_from(self, model: PageModel) -> None:
        self._own, self.model = model, refitted(model, self._folder)

    def due(self) -> bool:
        if not self._own.provisional:
            return False
        # A refitted model's fingerprint also has the pages stored by then, and the on-topic guesses among them.
        pages, found = map(int, self.model.fingerprint.split()[1:] or (0, 0))
        settled = pages >= _LAST_ROUND and found >= _ENOUGH_ON
        return not settled and self._store.last_id() >= max(_FIRST_ROUND, pages * _GROWTH)

    def refit(self, trainer: Executor) -> Generator[None, None, PageModel]:
        last, sure = self._store.last_id(), list[tuple[float, Example]]()
        for row in self._candidates():
            if response := self._store.response(row.key):
                document = analyse(parse_page(response.body, row.url, response.headers))
                own = self._own.relevance(document) if self._own.describes_topic else row.relevance
                now = self.model.relevance(document) if self._own.describes_topic else row.relevance
                if len(document.main.ids) and (
                    (own >= _SURELY_ON and now >= _VETO_ON) or (own <= _SURELY_OFF and now <= _VETO_OFF)
                ):
                    sure.append((own + now, Example(document, own >= _SURELY_ON, Origin.GUESS)))
            yield
        on = [guess for _, guess in sorted(sure, key=lambda pair: -pair[0]) if guess.on_topic][:_MOST_ON]
        off = [guess for _, guess in sure if not guess.on_topic][:_MOST_OFF]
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
        best, rest = rows[: _READ // 4], rows[_READ // 4 :]
        chosen = best + random.Random(last).sample(rest, min(len(rest), _READ - len(best)))
        random.Random(last).shuffle(chosen)
        return chosen

    def _fit(self, guesses: list[Example], fingerprint: str) -> PageModel:
        from focused.relevance.training import fit

        _, examples = read_examples(self._topic)
        given = {example.document.text.rstrip()[-500:] for example in examples}
        new = [guess for guess in guesses if guess.document.text.rstrip()[-500:] not in given]
        return fit(examples + new, self._own.lexicon, fingerprint).model
