"""Turns what came of a fetch into a lesson for the link model, and keeps the lessons across runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from focused.frontier import evidence as ev
from focused.frontier.contract import Frontier
from focused.frontier.entries import Entry, Revision
from focused.frontier.evidence import Evidence, Keys
from focused.frontier.series import YIELD, series_key
from focused.links.link_score import FETCHED, LED_ON, ON_TOPIC, OPENING_CREDIT, STALE, Lesson, LinkModel
from focused.links.tallies import Amounts
from focused.text import Floats, Ids

_DISCOUNT = 0.5
_MANY_LINKS = 8
"""The number of new links from which an off-topic page counts as an index."""
_STEPS_BACK = 3
_CHECKPOINT_EVERY = 2_000


@dataclass
class News:
    """What has been learnt since the waiting links were last reviewed."""

    changed: list[Entry] = field(default_factory=list)
    """The entries whose outcome or credit has changed what their siblings are worth."""
    fetches: int = 0
    surprise: float = 0.0
    """The sum of the differences between those fetches' priorities and their values."""


class LinkLearner:
    """Teaches the link model, and logs each lesson for other workers and later runs."""

    def __init__(self, frontier: Frontier, model: LinkModel) -> None:
        self._frontier = frontier
        self.model = model
        self._logged = 0
        self.listen()
        self.news = News()

    def listen(self) -> None:
        """Learn the lessons that earlier runs and other workers have logged."""
        self._study(*self._frontier.lessons.unseen())

    def start_over(self, snapshot: bytes | None, lessons: list[bytes]) -> None:
        """Replace all that the model knows with the snapshot and lessons of another folder of the crawl."""
        self.model.forget()
        self._study(snapshot, lessons)
        self._frontier.lessons.checkpoint(self.model.snapshot())

    def _study(self, snapshot: bytes | None, lessons: list[bytes]) -> None:
        if snapshot:
            self.model.restore(snapshot)
        for lesson in lessons:
            self.model.learn(Lesson.unpack(lesson))
        self._logged += len(lessons)

    def learn(
        self,
        entry: Entry,
        value: float,
        stale: bool = False,
        new_links: int = 0,
        tokens: Ids | None = None,
        known_targets: tuple[Keys, Sequence[float]] | None = None,
        in_series: bool = False,
    ) -> Amounts:
        """Learn from one fetch, and return the link's signals and their weights as they were before it.

        `known_targets` are the places of the page's links to pages already fetched, and how those turned out.
        A page is `in_series` if it is one of the numbered pages of a list, or the first.
        """
        evidence = Evidence.unpack([entry.evidence])
        features = self.model.features(evidence)[0] if evidence.sums[0, ev.PARENTS] else np.zeros(0, np.float32)
        signals = np.concatenate([features, self.model.weights[: len(features)]], dtype=np.float32)
        opening = OPENING_CREDIT * (1 - value) * min(new_links / _MANY_LINKS, 1)
        parts = [_amounts(_distinct_keys(evidence), {FETCHED: 1, ON_TOPIC: value, STALE: stale, LED_ON: opening})]
        if known_targets:
            places, values = known_targets
            parts.append(_amounts(places.ravel(), {FETCHED: 1, ON_TOPIC: np.array(values).repeat(places.shape[1])}))
        self.news.changed.append(entry)
        self.news.fetches += 1
        self.news.surprise += abs(value - entry.priority)
        if value > 0.5:
            parts += self._credit(entry, value)
        if in_series:
            parts.append(_of_series(entry.url, {FETCHED: 1}))
        parts += self._yield(entry, _as_item(value))
        lesson = Lesson(value, features, *(np.concatenate(column) for column in zip(*parts, strict=True)))
        if tokens is not None:
            ids, counts = np.unique(tokens[tokens > 0], return_counts=True)
            lesson.words = ids.astype(np.uint32)
            lesson.word_weights = np.log1p(counts).astype(np.float32)
        self._take(lesson)
        return signals

    def _take(self, lesson: Lesson) -> None:
        self.model.learn(lesson)
        self._frontier.lessons.log(lesson.pack())
        self._logged += 1
        if self._logged >= _CHECKPOINT_EVERY:
            self.checkpoint()

    def correct(self, entry: Entry, value: float) -> None:
        """Give a fetched page the value that it is now judged to have, and teach the model the difference."""
        if change := value - (entry.value or 0.0):
            keys = _distinct_keys(Evidence.unpack([entry.evidence]))
            parts = [_amounts(keys, {ON_TOPIC: change}), *self._yield(entry, _as_item(value) - _as_item(entry.value))]
            self._frontier.set_value(entry.key, value)
            self._take(Lesson(value, np.zeros(0, np.float32), *map(np.concatenate, zip(*parts, strict=True))))

    def _yield(self, entry: Entry, gain: float) -> list[tuple[Keys, Amounts]]:
        """Credit an item to the list that led to it."""
        parent = self._frontier.entry(entry.parent) if gain and entry.parent is not None else None
        return [_of_series(parent.url, {ON_TOPIC: gain})] if parent else []

    def checkpoint(self) -> None:
        if self._logged:
            self.listen()
            self._frontier.lessons.checkpoint(self.model.snapshot())
            self._logged = 0

    def _credit(self, entry: Entry, value: float) -> list[tuple[Keys, Amounts]]:
        """Credit the off-topic pages that were the way to an on-topic one, each up to the worth of one page."""
        credits = []
        step = entry
        for _ in range(_STEPS_BACK):
            parent = self._frontier.entry(step.parent) if step.parent is not None else None
            if parent is None or (parent.value or 0) > 0.5:
                break
            step = parent
            value = value * _DISCOUNT
            evidence = Evidence.unpack([step.evidence])
            if (gain := min(value, 1 - float(evidence.sums[0, ev.WORTH]))) > 0:
                evidence.sums[0, ev.WORTH] += gain
                self._frontier.pool([], [Revision(None, step.depth, evidence.pack()[0], step.key, step.evidence)])
                credits.append(_amounts(_distinct_keys(evidence), {LED_ON: gain}))
                self.news.changed.append(step)
        return credits


def _distinct_keys(evidence: Evidence) -> Keys:
    return np.array(sorted(set(evidence.keys[0].tolist())), np.uint32)


def _as_item(value: float | None) -> float:
    return value if value and value > 0.5 else 0.0


def _of_series(url: str, columns: dict[int, float | Floats]) -> tuple[Keys, Amounts]:
    return _amounts(np.array([series_key(url) ^ YIELD], np.uint32), columns)


def _amounts(keys: Keys, columns: dict[int, float | Floats]) -> tuple[Keys, Amounts]:
    amounts = np.zeros((len(keys), 4), np.float32)
    for column, amount in columns.items():
        amounts[:, column] = amount
    return keys, amounts
