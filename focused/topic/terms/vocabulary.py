"""Tells what kind of word each of a sentence's words is, and how rare."""

import math
import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

from focused.languages.wording import Words, any_of, wording
from focused.text import fold, stem
from focused.text.word_lists import frequencies

_RARE = 1e-6
"""The frequency at which wordfreq's small lists end. A word that they lack counts as this rare."""
_EVERYDAY = 4e-3
"""The frequency above which a word is a function word, even if the table doesn't list it."""
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Kind(Enum):
    NOUN = auto()
    NAME = auto()
    PLACE = auto()
    ADJECTIVE = auto()
    VERB = auto()
    GENRE = auto()
    """A kind of page or writing, such as "news"."""
    GENERAL = auto()
    """A word that goes with any subject, such as "history"."""
    FUNCTION = auto()
    """A function word, a filler or a sign, which is never part of a term."""


class Word(NamedTuple):
    text: str
    """The word as it was typed. A function word is spelt as the table has it."""
    kind: Kind
    language: str
    link: str = " "
    """What joins it to the word before in a term: a space, nothing, or a word such as " de "."""

    @property
    def rarity(self) -> float:
        """1 for a word that is one in a million, and a quarter less for each tenfold of that."""
        return vocabulary(self.language).rarity(self.text)


class Vocabulary:
    """Looks words up in one language's row of the table, and in its list of frequencies."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.wording = row = wording(language)
        self._function_words = _by_spelling(row.function_words)
        self._genres = _by_spelling(row.genres, row.endings)
        self._general = _by_spelling(row.general, row.endings)
        self._works = _by_spelling(row.works, row.endings)
        self.elisions = {word for word in row.function_words if word.endswith("'")}
        """The function words that are written as the start of the next word, as in "l'eau"."""
        self.expressions = _pattern_of(word for word in row.function_words if " " in word or word.endswith("."))
        """Matches the function words that hold a space or end in a stop."""
        self._adjective = re.compile(f".{{3,}}{any_of(row.adjectives)}")

    def function_word(self, typed: str) -> str | None:
        """Return a function word or expression as the table spells it, or None for any other."""
        if listed := self._function_words.get(_key(typed)):
            return listed
        # The English and Chinese lists are whole, and the others' commonest words are told by their frequency.
        is_everyday = self.language not in ("en", "zh") and self.frequency(_key(typed)) > _EVERYDAY
        return _key(typed) if is_everyday else None

    def listed_kind(self, word: str) -> Kind | None:
        """Return GENRE or GENERAL for a word that the table has as one."""
        if _key(word) in self._genres:
            return Kind.GENRE
        return Kind.GENERAL if _key(word) in self._general else None

    def is_common(self, word: str) -> bool:
        return self.frequency(word.casefold()) > 3 * _RARE

    def is_work(self, word: str) -> bool:
        """Return whether a word names something that is about a subject, as "book" does."""
        return _key(word) in self._works

    def is_adjective(self, word: str) -> bool:
        """Return whether a word ends as adjectives do and, unlike the English "animal", is seldom plural."""
        word = word.lower()
        has_ending = bool(self._adjective.fullmatch(word))
        if not has_ending or self.language != "en":
            return has_ending
        is_inflected = stem(word) != word and not word.endswith("ment")
        return is_inflected and self.frequency(f"{word}s") <= 0.15 * self.frequency(word)

    def rarity(self, word: str) -> float:
        # A keyword matches all words with its stem, so "musical" is as common as "music".
        folded = fold(word) if self.language == "zh" else _key(word)
        forms = {folded, re.sub("ies$", "y", folded).removesuffix("s"), stem(folded, self.language)}
        frequency = max(_RARE, *map(self.frequency, forms))
        return max(1 - math.log10(frequency / _RARE) / 4, 0.2)

    def frequency(self, word: str) -> float:
        if "-" in word:
            return min(map(self.frequency, word.split("-"))) / 10
        return self._frequencies.get(word, 0.0)

    @cached_property
    def _frequencies(self) -> dict[str, float]:
        return frequencies(self.language)


@cache
def vocabulary(language: str) -> Vocabulary:
    return Vocabulary(language)


def spellings(word: str) -> set[str]:
    """Return the ways to type a word: as it is, and as on a keyboard that lacks its accents."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    return {word, unicodedata.normalize("NFC", bare), word.translate(_UMLAUTS), word.replace("ß", "ss")}


def _key(word: str) -> str:
    """Return a word as it is looked up. "z. B." and "z.B." are the same."""
    return re.sub(r"(?<=\.) ", "", " ".join(word.casefold().replace("’", "'").split()))


def _pattern_of(expressions: Iterable[str]) -> str:
    typed = sorted({spelling for one in expressions for spelling in spellings(one)}, key=lambda one: (-len(one), one))
    loose = (re.escape(one).replace(r"\.\ ", r"\.\s?").replace("'", "['’]") for one in typed)
    return rf"{any_of(tuple(loose))}(?:(?<=['’.])|(?![\w'’-]))"


def _by_spelling(words: Words, endings: Iterable[str] = ()) -> dict[str, str]:
    """Return the table's words by each way to type them. A word's own spelling comes before another's."""
    typed = {spelling: word for word in sorted(words) for spelling in spellings(word)} | {word: word for word in words}
    return {_key(spelling + ending): word for spelling, word in typed.items() for ending in ("", *endings)}
