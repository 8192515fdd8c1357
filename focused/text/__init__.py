"""Cuts text into words, stems and tokens, in the language of its page.

A keyword, an anchor or a query is too short for its language to be told. It is cut in the language of the page that it
is compared with, so the same spelling always matches. "" and any language with no rules of its own are cut as English
and Chinese. Stored models and indexes hold the output, so a change to it needs a new format version for them.
"""

import re
from collections.abc import Callable, Iterable
from operator import add

import numpy as np
from numpy.typing import NDArray

from focused.messages import Message
from focused.text.chinese import Dictionary
from focused.text.compounds import splits_compounds
from focused.text.folding import fold
from focused.text.memo import Memo
from focused.text.scripts import (
    HAN,
    HANGUL,
    KANA,
    MARKS,
    PIECE,
    UNSPACED,
    is_chinese,
    is_chinese_or_japanese,
    is_han,
    is_unspaced,
)
from focused.text.stemming import has_stemmer
from focused.text.tokeniser import CutLines, Ids, fingerprint, keep_whole, tokeniser, words_kept_whole

__all__ = [
    "HAN",
    "HANGUL",
    "KANA",
    "MARKS",
    "MAX_CHARS",
    "PIECE",
    "UNSPACED",
    "CutLines",
    "Dictionary",
    "Floats",
    "Ids",
    "Memo",
    "fingerprint",
    "fold",
    "has_stemmer",
    "index_tokens",
    "is_chinese",
    "is_chinese_or_japanese",
    "is_han",
    "is_unspaced",
    "keep_whole",
    "language_code",
    "splits_compounds",
    "stem",
    "stems",
    "terms",
    "token_ids",
    "tokeniser",
    "words",
    "words_kept_whole",
]

Floats = NDArray[np.float64]

MAX_CHARS = 60_000
"""How much of a main text is tokenised."""
_COUNTRIES = {"cn": "zh", "tw": "zh", "hk": "zh", "jp": "ja", "kr": "ko", "us": "en", "gb": "en"}
_OTHER_CODES = {"nb": "no", "nn": "no", "iw": "he", "cz": "cs", "dk": "da", "gr": "el", "ua": "uk", "vn": "vi"}
"""Codes that no page is given, each with the one that it can only mean. Stored options may hold them."""


def words(text: str, language: str = "") -> list[str]:
    """Return the folded words of a text, in order and without punctuation. A compound comes as its parts."""
    return tokeniser(language).words(text)


def stem(word: str, language: str = "") -> str:
    """Return a folded word's stem without its accents, which is the same for "battery" and "batteries"."""
    return tokeniser(language).stem[word]


def stems(text: str, language: str = "", split_run: Callable[[str], Iterable[str]] | None = None) -> list[str]:
    """Return the stems of a text's words, in order. A run of an unspaced script is whole, or as `split_run` cuts it."""
    return tokeniser(language).stems(text, split_run)


def index_tokens(text: str, language: str = "") -> list[str]:
    """Return a text's tokens for the search index.

    Words are stemmed. An unspaced run becomes its overlapping pairs of characters, and then its last character. So any
    word is found as a phrase of pairs, inside a longer word too, however a segmenter would cut the page.
    """
    return stems(text, language, lambda run: [*map(add, run, run[1:]), run[-1]])


def token_ids(text: str, language: str = "") -> Ids:
    """Return the id of each of a text's words, in order. It is negative for a bare number."""
    return tokeniser(language).token_ids(text)


def terms(text: str, language: str = "") -> Ids:
    """Return the ids of a text's words, without the numbers, which say nothing of a topic."""
    ids = token_ids(text, language)
    return ids[ids > 0]


def language_code(typed: str) -> str:
    """Return the ISO 639-1 code that a user meant. A region is ignored, so zh-CN means zh."""
    if not (match := re.fullmatch(r"([a-z]{2})(?:[-_]\w+)*", typed.strip().lower())):
        raise ValueError(Message("give a two-letter language code such as zh or en"))
    if meant := _COUNTRIES.get(match[1]):
        raise ValueError(Message("that is a country; did you mean {meant!r}?", meant=meant))
    return _OTHER_CODES.get(match[1], match[1])
