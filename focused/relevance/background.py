"""How common each word is in its language at large, by wordfreq's lists."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np

from focused.relevance.vectors import EMPTY, Bag, Vocabulary, total
from focused.text import PIECE, Floats, Ids, tokeniser
from focused.text.word_lists import bands

_IN_EVERY_MODEL = ("en", "zh")
"""Pages in any language have some English, and its tokeniser cuts Chinese too."""
_LEAST_SHARE = 0.1
"""The share of the pages from which a language counts. Below it, German's "war" would be made a common word."""


def leading_languages(of_pages: Iterable[str]) -> list[str]:
    """Return the languages that many of some pages are in, the commonest first."""
    counts = Counter(filter(None, of_pages))
    return [language for language, count in counts.most_common() if count >= _LEAST_SHARE * counts.total()]


@cache
def usual_commonness() -> Vocabulary:
    """Return log(1 + uses per million words) for the words of English and Chinese."""
    return _commonness(map(_shares, _IN_EVERY_MODEL))


def with_languages(commonness: Vocabulary, languages: Iterable[str]) -> Vocabulary:
    """Return a model's commonness with the words of these languages too."""
    for language in languages:
        if language not in _IN_EVERY_MODEL:
            ids = np.union1d(commonness.ids, _of_language(language).ids)
            commonness = Vocabulary(ids, commonness_in(language, commonness, ids))
    return commonness


def commonness_in(language: str, commonness: Vocabulary, ids: Ids) -> Floats:
    """Return how common some terms are on a page in this language, even if the model's `commonness` lacks it."""
    if language in _IN_EVERY_MODEL:
        return commonness[ids]
    return np.maximum(commonness[ids], _of_language(language)[ids])


@lru_cache(64)
def _of_language(language: str) -> Vocabulary:
    return _commonness([_shares(language)])


def _commonness(shares: Iterable[Bag]) -> Vocabulary:
    ids, summed = total([EMPTY, *shares])
    return Vocabulary(ids, np.log1p(1e6 * summed))


def _shares(language: str) -> Bag:
    id_of = tokeniser(language).id_of
    ids: list[int] = []
    shares: list[float] = []
    for share, words in bands(language):
        # A listed Japanese word may have two scripts, and the tokeniser cuts between those.
        found = PIECE.findall(" ".join(words)) if language == "ja" else words
        ids += map(id_of, found)
        shares += [share] * len(found)
    return Bag(np.array(ids, np.int64), np.array(shares))
