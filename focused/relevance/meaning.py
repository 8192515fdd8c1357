"""Relevance by what words mean, from sentence embeddings."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from focused.frontier import evidence as ev
from focused.frontier.evidence import Evidence
from focused.records import ParsedPage
from focused.relevance.encoder import Vectors
from focused.text import Floats
from focused.text.word_lists import frequencies

_OPENING = 240
_RIDGE = 2.0
_SOLVE_EVERY = 4
_NEUTRAL = 0.3
_WORDS_AT_LARGE = 40


class Meaning:
    """Scores pages and anchors by ridge regressions on their embeddings, one for each."""

    def __init__(
        self, encode: Callable[[Sequence[str]], Vectors], samples: Sequence[ParsedPage], labels: NDArray[np.bool_]
    ) -> None:
        self._encode = encode
        targets = labels.astype(np.float64)
        openings = encode([_opening(page) for page in samples])
        # An anchor is like a title, so titles teach what anchors promise: the samples' first, then the crawl's.
        self._anchors = _Ridge(encode([_heading(page) for page in samples]), targets)
        self._anchors.add(openings, targets)
        self.judges_pages = min(labels.sum(), (~labels).sum()) >= 2
        """Whether it scores pages, which takes two samples on each side. Links are scored in any case."""
        if self.judges_pages:
            self._pages = _Ridge(openings, targets)
            held_out = self._pages.held_out(openings, targets)
            self._zero = float(held_out[~labels].mean())
            self._span = max(float(held_out[labels].mean()) - self._zero, 0.1)
        if (~labels).sum() < 2:
            self._anchors.add(encode(_words_at_large(samples)), np.zeros(_WORDS_AT_LARGE))
        self._vectors: LRUCache[int, Vectors] = LRUCache(30_000)

    def of_page(self, page: ParsedPage) -> float:
        """Return a page's relevance: 0 for the typical negative sample, and 1 for the typical positive one."""
        return (float(self._pages(self._encode([_opening(page)]))[0]) - self._zero) / self._span

    def learn(self, titles: Sequence[str], relevances: Sequence[float]) -> None:
        if titles:
            self._anchors.add(self._encode(titles), np.clip(relevances, 0, 1))

    def observe(self, anchors: Sequence[str], features: Evidence) -> None:
        """Embed the anchors that are new, and put what each of them promises now into its evidence."""
        new = {
            name: anchor
            for name, anchor in zip(_names(features), anchors, strict=True)
            if name and name not in self._vectors
        }
        if new:
            self._vectors.update(zip(new, map(np.copy, self._encode(list(new.values()))), strict=True))
        features.sums[:, ev.MEANING] = self.of_links(features)

    def of_links(self, evidence: Evidence) -> Floats:
        """Return each anchor's promise: by the latest regression if its vector is in memory, or else as when seen."""
        promised = (evidence.sums[:, ev.MEANING] / np.maximum(evidence.sums[:, ev.PARENTS], 1)).astype(np.float64)
        vectors = {
            row: vector for row, vector in enumerate(map(self._vectors.get, _names(evidence))) if vector is not None
        }
        if vectors:
            promised[list(vectors)] = self._anchors(np.stack(list(vectors.values()))) - _NEUTRAL
        return promised


class _Ridge:
    def __init__(self, vectors: Vectors, targets: Floats) -> None:
        self._gram = _RIDGE * np.eye(vectors.shape[1] + 1)
        self._moments = np.zeros(len(self._gram))
        self._unsolved = _SOLVE_EVERY
        self.add(vectors, targets)

    def add(self, vectors: Vectors, targets: Floats) -> None:
        rows = _with_constant(vectors)
        self._gram += rows.T @ rows
        self._moments += rows.T @ targets
        self._unsolved += len(rows)
        if self._unsolved >= _SOLVE_EVERY:
            self._weights = np.linalg.solve(self._gram, self._moments)
            self._unsolved = 0

    def __call__(self, vectors: Vectors) -> Floats:
        return np.asarray(vectors @ self._weights[:-1] + self._weights[-1])

    def held_out(self, vectors: Vectors, targets: Floats) -> Floats:
        """Return the prediction for each of the rows added, had it been left out."""
        rows = _with_constant(vectors)
        leverage = (np.linalg.solve(self._gram, rows.T).T * rows).sum(1)
        return np.asarray(targets - (targets - self(vectors)) / (1 - leverage))


def _with_constant(vectors: Vectors) -> Floats:
    return np.column_stack([vectors, np.ones(len(vectors))])


def _names(evidence: Evidence) -> list[int]:
    """Return a number that identifies each link's anchor, or 0 if it has no words."""
    return list(evidence.keys[:, ev.WORDS].sum(1, np.int64).tolist())


def _words_at_large(samples: Sequence[ParsedPage]) -> list[str]:
    """Return words of the language at large, to stand in for the anchors of off-topic samples."""
    listed = frequencies(samples[0].language) or frequencies("en")
    common = list(islice(filter(lambda word: not any(map(str.isdigit, word)), listed), 10_000))
    return common[:: -len(common) // _WORDS_AT_LARGE][:_WORDS_AT_LARGE]


def _heading(page: ParsedPage) -> str:
    return page.title or page.text[:60]


def _opening(page: ParsedPage) -> str:
    return f"{page.title}. {' '.join(page.whole_text[:_OPENING].split())}"
