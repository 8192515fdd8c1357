"""Discounts the words that share a keyword's stem but seldom its meaning, as "animal" does that of "animation"."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import filterfalse

from focused.text import HANGUL, is_unspaced, tokeniser
from focused.text.folding import PlainLetters
from focused.text.word_lists import bands

_LONGEST_ENDING = 3
"""Two words of one stem are forms of each other if they differ in no more letters than this."""
_WITH_SHORT_ENDINGS = ("", "ca", "en", "es", "fr", "it", "pt")
"""The languages whose nouns have no longer ones. In others, a form may be as far from its stem as another word is."""
_DOUBLED = re.compile(r"(.)\1")
_SYLLABLE = re.compile(f"[{HANGUL}]")
"""A Korean keyword of one syllable is found in many longer words, with most of which it shares only the sound."""
_UNLISTED = 1e-6
_LEAST_WORTH = 0.2


class Lookalikes:
    """The other words of the keywords' stems in one language. They count for less the more they outnumber those."""

    def __init__(self, terms: Iterable[str], language: str) -> None:
        self._tokeniser = tokeniser(language)
        self._plain = PlainLetters(language)
        typed = defaultdict[str, set[str]](set)
        self._pieces = {piece for term in terms for piece in self._tokeniser.pieces(term)}
        self._syllables = set(filter(_SYLLABLE.fullmatch, self._pieces))
        for word in filterfalse(is_unspaced, self._pieces):
            typed[self._tokeniser.stem[word]].add(self._spelling(word))
        # Only endings are compared, which tell nothing of a word that has a prefix or is spelt unlike its stem.
        plain = {stem: words for stem, words in typed.items() if all(self._starts_as(stem, word) for word in words)}
        self._of_stem = self._outnumbering(plain, language or "en") if plain and language in _WITH_SHORT_ENDINGS else {}

    def worths(self, stems: Iterable[str], text: str) -> dict[str, float]:
        """Return the mean worth of a text's words with each of these stems, for those that have lookalikes."""
        found: dict[str, list[float]] = {stem: [] for stem in stems if stem in self._of_stem or stem in self._syllables}
        for word in self._tokeniser.words(text) if found else ():
            if is_unspaced(word):
                for syllable in found.keys() & word:
                    found[syllable].append(1.0 if word in self._pieces else _LEAST_WORTH)
            elif (stem := self._tokeniser.stem[word]) in found:
                others, worth = self._of_stem[stem]
                found[stem].append(worth if word in others else 1.0)
        return {stem: sum(worths) / len(worths) for stem, worths in found.items() if worths}

    def _outnumbering(self, typed: dict[str, set[str]], language: str) -> dict[str, tuple[set[str], float]]:
        """Return the other words and their worth, for each stem in which they are commoner than the typed ones."""
        initials = {stem[:2] for stem in typed}
        own = defaultdict[str, float](lambda: _UNLISTED)
        others = defaultdict[str, dict[str, float]](dict)
        for share, words in bands(language):
            for word in words:
                if word[:2].translate(self._plain) in initials and (stem := self._tokeniser.stem[word]) in typed:
                    if any(_are_forms(self._spelling(word), spelling) for spelling in typed[stem]):
                        own[stem] += share
                    else:
                        others[stem][word] = share
        worths = {stem: math.sqrt(own[stem] / sum(shares.values())) for stem, shares in others.items()}
        return {stem: (set(others[stem]), max(worth, _LEAST_WORTH)) for stem, worth in worths.items() if worth < 1}

    def _starts_as(self, stem: str, spelling: str) -> bool:
        """Return whether a word starts with its stem, whose last letter an ending may change."""
        return spelling.startswith(self._spelling(stem)[:-1])

    def _spelling(self, word: str) -> str:
        """Return a word without the accents and doubled letters that an ending may bring."""
        return _DOUBLED.sub(r"\1", word.translate(self._plain))


def _are_forms(word: str, other: str) -> bool:
    shared = max(len(word), len(other), _LONGEST_ENDING) - _LONGEST_ENDING
    return word[:shared] == other[:shared]
