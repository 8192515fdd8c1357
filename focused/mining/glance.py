"""A rough model of a topic, which tells the plainly off-topic pages at a fraction of the cost of cutting their words.

Its terms are the first letters of words, and pairs of characters in scripts with no spaces. NumPy finds those in a
whole batch of pages at once, with no dictionary, stemmer or detector of languages.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from focused.relevance.documents import Document
from focused.relevance.page_model import PageModel
from focused.relevance.training.samples import Sample
from focused.relevance.vectors import EMPTY, Bag, Vocabulary, bag
from focused.text import Floats, Ids, fold, is_unspaced

_LEAST_SIGNAL = 0.12
"""What a page must reach, where the typical off-topic sample is at 0 and the typical on-topic one at 1."""
_WEAKEST_SAMPLES = 0.1
"""The bar is lowered until no more than this share of the on-topic samples, when held out, fall below it."""
_SAMPLE_SIZE = 3_000
_LETTERS = 6
_TITLE_WEIGHT = 6.0
_BITS = 18
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_UNSPACED = 1 << 24
"""A flag beside a letter's code."""
_UNMET = 1 << 25

_letter_of = np.full(2**16, _UNMET, np.uint32)
"""The folded code of each UTF-16 unit, or 0 if it is no letter. It fills as they are met."""


@dataclass(frozen=True)
class Glance:
    """A linear model on the TF-IDF of those terms."""

    idf: Vocabulary
    weights: Vocabulary
    least: float
    """What the weighted sum must reach."""

    @classmethod
    def fit(cls, model: PageModel, samples: Sequence[Sample]) -> Self | None:
        """Return the rough model of a topic, or None if the samples are too few or have no say on some pages."""
        if model.provisional or not all(model.sample_counts[int(chinese)] for chinese in model.lexicon.scripts):
            return None
        from focused.relevance.training.fitting import regress  # A worker only scores, and need not load SciPy.

        openings = (one.page.whole_text.encode(errors="replace")[:_SAMPLE_SIZE] for one in samples)
        texts = [(one.page.title, text.decode(errors="ignore")) for one, text in zip(samples, openings, strict=True)]
        rows, terms = _terms(texts)
        spans = pairwise(rows.searchsorted(np.arange(len(samples) + 1)))
        bags = [Bag(terms.ids[start:end], terms.weights[start:end]) for start, end in spans]
        labels = np.array([one.on_topic for one in samples])
        fitted = regress([Document(EMPTY.ids, one, EMPTY, 0.0) for one in bags], labels)
        least = min(_LEAST_SIGNAL, float(np.quantile(fitted.held_out[labels], _WEAKEST_SAMPLES)))
        return cls(fitted.idf, fitted.weights, least - fitted.intercept)

    def passes(self, texts: Sequence[tuple[str, str]]) -> list[bool]:
        """Return whether each page could be on topic, by its title and its first lines."""
        rows, terms = _terms(texts)
        idf, weights = self._tables
        vectors = terms.weights * idf.take(terms.ids)
        sums = np.bincount(rows, vectors * weights.take(terms.ids), len(texts))
        lengths = np.sqrt(np.bincount(rows, vectors**2, len(texts)))
        return list(map(bool, sums >= self.least * lengths))

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        """The IDF and the weight of every possible term, which spare a search for each."""
        every = np.arange(2**_BITS)
        return self.idf[every], self.weights[every]


def _terms(texts: Sequence[tuple[str, str]]) -> tuple[Ids, Bag]:
    """Return the distinct terms of each title and text, one page after the other, and the page that each is of."""
    parts = [f" {part}".encode("utf-16-le", "replace") for part in chain.from_iterable(texts)]
    letters = _letters(np.frombuffer(b"".join([*parts, bytes(2 * _LETTERS)]), np.uint16))
    is_letter = letters > 0
    is_spaced = is_letter & (letters < _UNSPACED)
    starts = np.flatnonzero(is_letter[1:] & ~(is_spaced[1:] & is_spaced[:-1])) + 1
    hashes = letters.take(starts).astype(np.uint64)
    is_word = is_spaced.take(starts)
    goes_on = is_letter.take(starts + 1) & (is_spaced.take(starts + 1) == is_word)
    for offset in range(1, _LETTERS):
        hashes = hashes * _MIXER + letters.take(starts + offset) * goes_on
        goes_on &= is_word & is_spaced.take(starts + offset + 1)
    ids = (hashes * _MIXER >> np.uint64(64 - _BITS)).astype(np.int64)
    firsts = starts.searchsorted(np.cumsum([0, *map(len, parts)]) // 2)
    part = np.repeat(np.arange(len(parts)), np.diff(firsts))
    # As in the page model, the title counts for most, and a term's weight halves over the first fifty.
    weights = np.where(part % 2, 3 / (1 + (np.arange(len(ids)) - firsts.take(part)) / 50), _TITLE_WEIGHT)
    keys, frequencies = bag(part // 2 << _BITS | ids, weights)
    return keys >> _BITS, Bag(keys & (2**_BITS - 1), frequencies)


def _letters(units: NDArray[np.uint16]) -> NDArray[np.uint32]:
    for unit in set(units[_letter_of.take(units) == _UNMET].tolist()):
        is_letter = unicodedata.category(chr(unit))[0] in "LM"
        letter = fold(chr(unit))[0] if is_letter else "\0"
        _letter_of[unit] = ord(letter) | _UNSPACED * bool(is_unspaced(letter))
    return _letter_of.take(units)
