"""Chinese and English at large, from the word frequencies of the wordfreq package."""

import functools

import numpy as np
import wordfreq

from focused.models.documents import Document, of_tokens
from focused.models.page_model import Vocabulary
from focused.text import Floats, Ids, token_id

_LENGTH = 300
_OWN_WORDS = 25
_OWN_SHARE = 0.25


@functools.cache
def _frequencies(language: str) -> tuple[Ids, Floats]:
    shares = wordfreq.get_frequency_dict(language, "small")
    return np.array([token_id[word] for word in shares]), np.array(list(shares.values()))


def commonness() -> Vocabulary:
    terms, shares = (np.concatenate(column) for column in zip(_frequencies("en"), _frequencies("zh"), strict=True))
    ids, position = np.unique(terms, return_inverse=True)
    return Vocabulary(ids, np.log1p(1e6 * np.bincount(position, shares)))


def documents(language: str, count: int) -> list[Document]:
    """Pages about nothing, to stand in for negative samples. Like real ones, each dwells on a few rarer words."""
    ids, shares = _frequencies(language)
    random = np.random.default_rng(0)
    tokens = random.choice(ids, (count, _LENGTH), p=shares / shares.sum())
    subjects = random.choice(ids, (count, _OWN_WORDS), p=np.sqrt(shares) / np.sqrt(shares).sum())
    own = np.take_along_axis(subjects, random.integers(_OWN_WORDS, size=tokens.shape), 1)
    return [of_tokens(row) for row in np.where(random.random(tokens.shape) < _OWN_SHARE, own, tokens)]
