"""Finds the telling words of a query that is a question or a sentence, and the items that have enough of them."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from focused.languages.wording import Wording, Words, pattern_for, rows_for, wording
from focused.search import unspaced
from focused.search.index import Index
from focused.search.tokens import phrase, quoted
from focused.text import MARKS, UNSPACED, Ids, fold

_ENDS = re.compile(rf"^\W+|[^\w+#{MARKS}{UNSPACED}]+$")
_CONTRACTION = re.compile(r"['’](?:s|m|d|re|ve|ll)$")
_ELIDED = re.compile(r"(\w+')(\w.*)")
_SHORTEST_QUESTION = 3
_SHORTEST_SENTENCE = 5
_ENOUGH = 0.5


def is_question(lexemes: Sequence[str]) -> bool:
    """Return whether a query ends in a question mark, or is worded as a question."""
    text = fold(" ".join(lexemes))
    if text.endswith("?") or _question_sign().search(text):
        return True
    said = list(map(fold, _words(lexemes)))
    if len(said) < _SHORTEST_QUESTION:
        return False
    # "WHO report 2020" and "will smith films" ask nothing.
    return any(said[0] in row.asking and not _untelling_in(row).isdisjoint(said[1:]) for row in _rows_of(said))


def is_sentence(lexemes: Sequence[str]) -> bool:
    """Return whether a query is long and has a word such as "the", unlike a list of keywords."""
    said = list(map(fold, _words(lexemes)))
    return len(said) >= _SHORTEST_SENTENCE and not _untelling(said).isdisjoint(said)


def telling_words(lexemes: Sequence[str]) -> list[str]:
    """Return a query's words without those that any question has. A phrase keeps its quotes."""
    typed = list(_words(lexemes))
    untelling = _untelling(list(map(fold, typed)))
    return list({phrase(word): word for word in typed if fold(word) not in untelling}.values())


@cache
def _question_sign() -> re.Pattern[str]:
    return re.compile(pattern_for(lambda row: row.question_signs))


@cache
def _untelling_in(row: Wording) -> Words:
    """Return the words that any question in a language may have, folded as a query is."""
    return frozenset(map(fold, row.asking | (row.untelling or row.function_words - row.requests)))


def _untelling(said: Sequence[str]) -> Words:
    return frozenset[str]().union(*map(_untelling_in, _rows_of(said)))


def _rows_of(said: Sequence[str]) -> list[Wording]:
    """Return the rows of a query's language, which is the one that has most of its words, and of Chinese."""

    def evidence(row: Wording) -> float:
        found = _untelling_in(row).intersection(said)
        # One word in Latin letters proves nothing, as "die" in "die casting" shows.
        is_doubtful = len(found) == 1 and min(found).isascii()
        return len(found) + 0.5 if row.language == "en" else 0 if is_doubtful else len(found)

    return [max(rows_for(None), key=evidence), wording("zh")]


def _words(lexemes: Sequence[str]) -> Iterator[str]:
    for lexeme in filter(quoted, lexemes):
        if lexeme[0] == '"':
            yield lexeme
        elif unspaced.needs_cutting(lexeme):
            yield from unspaced.words_of(lexeme)
        elif fold(lexeme).endswith(("n't", "n’t")):
            yield "do"  # Like "can't", it is an auxiliary.
        elif word := _CONTRACTION.sub("", _ENDS.sub("", fold(lexeme))):
            elided = _ELIDED.fullmatch(word.replace("’", "'"))
            yield from elided.groups() if elided and elided[1] in _elisions() else [word]


@cache
def _elisions() -> Words:
    """Return the words that are written as the start of the next, as in "l'eau"."""
    return frozenset(word for row in rows_for(None) for word in row.function_words if word.endswith("'"))


def have_enough(db: sqlite3.Connection, ids: Ids, telling: Sequence[str]) -> NDArray[np.bool_]:
    """Return which items have each quoted phrase, and half of the words, by their number or by their rarity."""
    has = np.array([np.isin(ids, Index(db).matching(quoted(word))) for word in telling])
    counts = has.sum(axis=1)
    # Otherwise one word that no item has would outweigh all the others.
    weights = np.log1p(len(ids) / np.where(counts, counts, max(float(np.median(counts)), 1)))
    in_quotes = np.array([word[0] == '"' for word in telling])
    by_rarity = weights @ has > _ENOUGH * weights.sum()
    # A question's rarest words are often the asker's own, for what the page calls something else.
    by_number = has.sum(axis=0) >= max(_ENOUGH * len(telling), 2)
    return np.asarray((by_rarity | by_number) & has[in_quotes].all(axis=0))
