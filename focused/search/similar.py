"""Finds the items that are like a given one, by searching for its most telling words."""

import math
import sqlite3
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from focused.search.index import Index
from focused.search.ranking import FULLY_RANKED
from focused.search.tokens import phrase, quoted
from focused.text import Floats, Ids, words

_OPENING = 3_000
_FREQUENT_WORDS = 40
_TELLING_WORDS = 15
_LEAST_SHARED_WORDS = 2
_ALIKE = 0.16
_COLUMN_WEIGHTS = (4.0, 1.0, 0.0, 3.0)


def word_counts(title: str, text: str, keywords: list[str], language: str) -> dict[str, int]:
    """Return how often an item uses its most frequent words. Its title and its keywords count double."""
    found = 2 * (keywords + words(title, language)) + words(text[:_OPENING], language)
    return dict(Counter(word for word in found if len(word) > 1 and not word[0].isdigit()).most_common(_FREQUENT_WORDS))


def likeness(db: sqlite3.Connection, ids: Ids, allowed: NDArray[np.bool_], own: int, counts: dict[str, int]) -> Floats:
    """Return how well each allowed item matches the words of the item with the id `own`, or 0 where it hardly does.

    That is its BM25 as a share of the given item's own, so a long page gains nothing by mentioning everything.
    """
    telling = _telling_words(Index(db), len(ids), counts)
    shared = np.zeros(len(ids))
    shared_words = np.zeros(len(ids))
    for weight, _, holders in telling:
        has_it = np.isin(ids, holders)
        shared += weight * has_it
        shared_words += has_it
    shared *= allowed & (shared_words >= _LEAST_SHARED_WORDS)
    candidates = ids[np.argsort(-shared)[: min(FULLY_RANKED, np.count_nonzero(shared))]].tolist()
    shares = np.zeros(len(ids))
    if candidates:
        query = " OR ".join(expression for _, expression, _ in telling)
        scores = Index(db).scores(query, [own, *candidates], _COLUMN_WEIGHTS)
        best = scores.pop(own, None) or max(scores.values())
        shares[np.searchsorted(ids, list(scores))] = np.array(list(scores.values())) / best
    return np.where(shares >= _ALIKE, shares, 0)


def _telling_words(index: Index, items: int, counts: dict[str, int]) -> list[tuple[float, str, Ids]]:
    """Return the words with the highest tf-idf, each as its weight, its expression and the items that have it."""
    found: dict[str, tuple[float, str, Ids]] = {}
    for word, count in counts.items():
        # The given item is one of those that have it.
        if (expression := quoted(word)) and len(holders := index.matching(expression)) > 1:
            rarity = math.log1p((items - len(holders) + 0.5) / (len(holders) + 0.5))
            found.setdefault(phrase(word), (math.log1p(count) * rarity, expression, holders))
    return sorted(found.values(), key=lambda word: -word[0])[:_TELLING_WORDS]
