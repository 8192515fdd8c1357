"""Sparse vectors over hashed terms, and the few operations that scoring needs. NumPy alone is enough for them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from focused.text import Floats, Ids

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Bag(NamedTuple):
    """A sparse vector: distinct terms in sorted order, and their weights."""

    ids: Ids
    weights: Floats

    def unit(self) -> "Bag":
        return Bag(self.ids, self.weights / (math.sqrt(self.weights @ self.weights) or 1.0))

    def times(self, factor: float | Floats) -> "Bag":
        return Bag(self.ids, self.weights * factor)


EMPTY = Bag(np.zeros(0, np.int64), np.zeros(0))


@dataclass(frozen=True)
class Vocabulary:
    """A value for each of a sorted set of terms, and a default for all others."""

    ids: Ids
    values: Floats
    default: float = 0.0

    def __getitem__(self, ids: Ids) -> Floats:
        if not len(self.ids):
            return np.full(len(ids), self.default)
        position = self.ids.searchsorted(ids)
        is_known = self.ids.take(position, mode="clip") == ids
        return np.where(is_known, self.values.take(position, mode="clip"), self.default)

    def dot(self, bag: Bag) -> float:
        return float(self[bag.ids] @ bag.weights)


@dataclass(frozen=True)
class Postings:
    """Several bags, kept as three columns sorted by term, so that one more bag is quickly compared with them all."""

    terms: Ids
    rows: Ids
    weights: Floats
    count: int

    @classmethod
    def of(cls, bags: Sequence[Bag]) -> Self:
        terms, weights = map(np.concatenate, zip(EMPTY, *bags, strict=True))
        rows = np.repeat(np.arange(len(bags)), [len(bag.ids) for bag in bags])
        order = np.argsort(terms, kind="stable")
        return cls(terms[order], rows[order], weights[order], len(bags))

    def dot(self, bag: Bag) -> Floats:
        """Return the dot product of this bag with each of its own."""
        first = np.searchsorted(self.terms, bag.ids)
        counts = np.searchsorted(self.terms, bag.ids, "right") - first
        found = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        products = self.weights[found] * np.repeat(bag.weights, counts)
        return np.asarray(np.bincount(self.rows[found], products, self.count), np.float64)

    def bags(self) -> list[Bag]:
        return [Bag(self.terms[self.rows == row], self.weights[self.rows == row]) for row in range(self.count)]


def summed(position: NDArray[np.intp], weights: Floats | Sequence[float] | None) -> Floats:
    return np.asarray(np.bincount(position, weights), np.float64)


def bag(ids: Ids, weights: Floats | None = None) -> Bag:
    """Return the sublinear frequency of each term."""
    distinct, sums = _sum_by_term(ids, weights, "quicksort")
    return Bag(distinct, np.log1p(sums))


def total(bags: Iterable[Bag]) -> Bag:
    """Return the sum of these bags."""
    ids, weights = map(np.concatenate, zip(EMPTY, *bags, strict=True))
    # A stable sort merges the runs that are sorted already.
    return _sum_by_term(ids, weights, "stable")


def _sum_by_term(ids: Ids, weights: Floats | None, sort: Literal["quicksort", "stable"]) -> Bag:
    """Return each term once, with the sum of its weights. For a page's few terms, `np.unique` takes twice as long."""
    order = ids.argsort(kind=sort)
    ids = ids.take(order)
    is_first = np.ones(len(ids), bool)
    is_first[1:] = ids[1:] != ids[:-1]
    return Bag(ids[is_first], summed(is_first.cumsum() - 1, None if weights is None else weights.take(order)))


def idf_of(bags: Sequence[Bag]) -> Vocabulary:
    """Return the smoothed inverse document frequency of each term. The default is that of a term in no bag."""
    ids, counts = np.unique(np.concatenate([EMPTY.ids, *(one.ids for one in bags)]), return_counts=True)
    unseen = math.log(len(bags) + 1) + 1
    return Vocabulary(ids, unseen - np.log(counts + 1), unseen)


def matrix_of(bags: Sequence[Bag]) -> tuple[Ids, "csr_matrix"]:
    """Return the terms of these bags, and a row of weights for each bag."""
    from scipy.sparse import csr_matrix  # Scoring does without it, and it is slow to load.

    terms, weights = map(np.concatenate, zip(EMPTY, *bags, strict=True))
    ids, columns = np.unique(terms, return_inverse=True)
    starts = np.cumsum([0, *(len(one.ids) for one in bags)])
    return ids, csr_matrix((weights, columns, starts), (len(bags), len(ids)))


def sigmoid(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)
