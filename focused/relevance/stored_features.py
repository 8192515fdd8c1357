"""Stores each page's features, and reads them back for a model, with no parse where they are still current."""

import json
from collections.abc import Collection, Mapping
from functools import lru_cache

from focused.frontier.contract import Frontier
from focused.project.stored_crawl import parse_stored
from focused.records import Outcome, ParsedPage
from focused.relevance import page_features
from focused.relevance.judge import Judge
from focused.relevance.lexicon import Lexicon
from focused.relevance.page_features import PageFeatures, are_lists
from focused.relevance.questions import Survey
from focused.storage.pages import PageStore, StoredPage
from focused.text import fingerprint

_SURVEYED = 1_000
_RECENT_PARENTS = 5_000


class StoredFeatures:
    """Features are stamped with what they were made with, and are made anew when that has changed."""

    def __init__(
        self, store: PageStore, frontier: Frontier, judge: Judge, agent: str = "focused", reads_as: str | None = None
    ) -> None:
        """A reader, which holds no lock on the folder, stores nothing. It `reads_as` the crawl's `features_rule`."""
        self._store = store
        self._frontier = frontier
        self._judge = judge
        self._agent = agent
        self._reads_as = reads_as
        self._no_lists: set[int] = set()
        """The keys of some recent parents that are no lists. Most of a page's siblings are fetched soon after it."""

    def put(self, features: PageFeatures) -> None:
        self._no_lists.discard(features.key)
        if self._reads_as is None:
            self._store.features.put(features.key, self._version(), features.pack())

    def stored(self, key: int) -> PageFeatures | None:
        packed = self._store.features.get(key, self._version())
        return PageFeatures.unpack(key, packed) if packed else None

    def of(self, row: StoredPage, page: ParsedPage | None = None) -> PageFeatures | None:
        """Return a page's features, or None if its body was not kept. Pass the `page` if it is parsed already."""
        if features := self.stored(row.key):
            return features
        page = page or parse_stored(self._store, row, self._agent)
        return self.renew(row.key, page) if page else None

    def renew(self, key: int, page: ParsedPage) -> PageFeatures:
        """Make a stored page's features anew."""
        entry = self._frontier.entry(key)
        features = self._judge.features(page, key, entry.evidence if entry else b"")
        row = self._store.get(key)
        kind = self._store.details.kind(key)
        is_list = kind == "list" if kind else (row is not None and row.outcome == Outcome.OTHER_KIND) or None
        features = features._replace(is_list=is_list, listed=self.listed(entry.parent if entry else None))
        self.put(features)
        return features

    def put_decided(self, features: PageFeatures, kind: str | None) -> None:
        """Store a judged page's features, with the `kind` that extraction has found, if it was extracted."""
        self.put(features._replace(is_list=kind == "list") if kind else features)

    def listed(self, parent: int | None) -> float:
        """Return how plainly a page's parent is an on-topic list."""
        features = self.stored(parent) if parent and parent not in self._no_lists else None
        if features is None:
            return 0.0
        if features.is_list:
            return self._judge.model.as_list(features)
        if len(self._no_lists) >= _RECENT_PARENTS:
            self._no_lists.clear()
        self._no_lists.add(features.key)
        return 0.0

    def survey(self, known: Collection[int]) -> Survey:
        """Return the posterior over an even draw of the pages that may be wanted. The `known` ones have verdicts."""
        model = self._judge.model
        ids = self._store.features.candidates()
        stride = len(ids) // _SURVEYED + 1
        pages = list(filter(None, map(self.of, self._store.with_ids(ids[::stride]))))
        lists = are_lists(pages) if not self._judge.keeps_lists else [False] * len(pages)
        candidates = [(page, model.assess(page)) for page, is_list in zip(pages, lists, strict=True) if not is_list]
        return Survey(model, candidates, known, self._judge.threshold(), stride)

    def count_marked_on(self, verdicts: Mapping[int, bool]) -> int:
        """Return how many of this crawl's pages the verdicts have put in the collection."""
        return sum(on_topic and self._store.get(key) is not None for key, on_topic in verdicts.items())

    def _version(self) -> int:
        return _version(self._judge.model.lexicon, self._reads_as or self._judge.features_rule)


@lru_cache(4)
def _version(lexicon: Lexicon, rule: str) -> int:
    return fingerprint(json.dumps([page_features.LAYOUT, lexicon.entries, lexicon.dictionary, lexicon.required, rule]))
