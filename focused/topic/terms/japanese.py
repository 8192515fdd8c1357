"""Cuts a sentence's Japanese into words, by their frequencies."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import groupby

import regex

from focused.text import is_han
from focused.text.word_lists import frequencies
from focused.topic.terms.vocabulary import Kind, Word, vocabulary

_LONGEST_WORD = 16
_LISTED = 1e-3
"""The frequency that the table's expressions count as having, at least."""
_UNKNOWN = 1e-13
_SHORTEST_LOAN = 3
_COMMON = 1e-4
_HIRAGANA = regex.compile(r"[\p{Hiragana}ー]+")
_KATAKANA = regex.compile(r"[\p{Katakana}ー]+")
_VERB = regex.compile(r".*\p{Han}\p{Hiragana}*[うくぐすつぬぶむるっ]")
_ADJECTIVE = regex.compile(r".*\p{Han}\p{Hiragana}*い|的")


def japanese_words(run: str) -> Iterator[Word]:
    japanese = vocabulary("ja")
    for is_stray, group in groupby(_likeliest_cut(run), _is_one_kanji):
        # Side by side, single kanji are a word that the list lacks.
        for text in ["".join(group)] if is_stray else group:
            kind = Kind.FUNCTION if japanese.function_word(text) else japanese.listed_kind(text) or _kind(text)
            yield Word(text, kind, "ja")


def _is_one_kanji(word: str) -> bool:
    return len(word) == 1 and bool(is_han(word)) and not vocabulary("ja").function_word(word)


def _kind(word: str) -> Kind:
    is_common = vocabulary("ja").frequency(word) > _COMMON
    if _HIRAGANA.fullmatch(word):
        # Hiragana spells the particles and endings, but also nouns such as りんご.
        return Kind.FUNCTION if is_common or len(word) == 1 else Kind.NOUN
    if _VERB.fullmatch(word):
        return Kind.FUNCTION if is_common else Kind.VERB
    return Kind.ADJECTIVE if _ADJECTIVE.fullmatch(word) else Kind.NOUN


def _likeliest_cut(run: str) -> list[str]:
    """Return the words whose frequencies have the greatest product."""
    best: list[tuple[float, list[str]]] = [(0.0, [])]
    for end in range(1, len(run) + 1):
        starts = range(max(end - _LONGEST_WORD, 0), end)
        score, start = max((best[start][0] + _log_frequency(run, start, end), start) for start in starts)
        best.append((score, [*best[start][1], run[start:end]]))
    return best[-1][1]


@cache
def _all_frequencies() -> dict[str, float]:
    # A topic is named by rare words, which the short list that pages are cut by would break up.
    return frequencies("ja", "large")


def _log_frequency(run: str, start: int, end: int) -> float:
    word = run[start:end]
    japanese = vocabulary("ja")
    frequency = _all_frequencies().get(word, 0.0)
    if word in japanese.wording.function_words or japanese.listed_kind(word):
        frequency = max(frequency, _LISTED if len(word) > 2 else _COMMON)
    if _KATAKANA.fullmatch(word):
        # An unknown loan word stays whole, and is not cut into the syllables that the list has.
        is_part = _KATAKANA.fullmatch(run[max(start - 1, 0) : start]) or _KATAKANA.fullmatch(run[end : end + 1])
        return math.log(_UNKNOWN if is_part and len(word) < _SHORTEST_LOAN else frequency or _UNKNOWN)
    return math.log(frequency) if frequency else len(word) * math.log(_UNKNOWN)
