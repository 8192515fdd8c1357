"""Splits German and Dutch compounds into their words.

A word is split where the geometric mean of its parts' frequencies is above its own (Koehn and Knight, 2003).
"""

import math
from collections import defaultdict
from typing import NamedTuple

from focused.text.memo import Memo
from focused.text.stemming import snowball
from focused.text.word_lists import bands


class _Rules(NamedTuple):
    """How the parts of one language's compounds are recognised."""

    stemmer: str
    """It should be a cautious one, or many syllables would pass for words."""
    short_parts: str
    """The nouns that are parts although they are short. Any other short word is most often just a syllable."""
    no_parts: str
    """The prefixes and endings that are also listed as words."""


_RULES = {
    "de": _Rules(
        "german",
        "amt arm art bad bau bus eis gas hof hut kur öl ort rad rat see tag tal tee ton tor tür typ uhr weg zoo zug",
        "aber alle auch chen dazu diese durch eher einander ende endet entgegen gegen haben haft heit herab heran"
        " herauf heraus herum hervor hinaus hinter hinzu innen inter isch keit lich ling miss nach nicht oben ohne"
        " schaft sein sich über unter voran voraus vorbei weise weiter werden wider wieder zurück zusammen",
    ),
    "nl": _Rules(
        "dutch_porter",
        "arm bad bed bos bus cel dag dak gas ijs kas net oog oor pad rij rug tas vak vis weg wet zee zon",
        "aard achter baar binnen boven buiten door eert eren heid inter lijk ling loos mede naar niet onder over rond"
        " samen schap tegen terug tussen voor voort weer zijn",
    ),
}
_SHORTEST_PART = 4
_SHORTEST_STEM = 3
_LONGEST_WORD = 64


def splits_compounds(language: str) -> bool:
    return language in _RULES


class CompoundSplitter:
    """Splits the folded words of one language. It goes by stems, so all forms of a word are split alike."""

    def __init__(self, language: str) -> None:
        rules = _RULES[language]
        self._stem = snowball(rules.stemmer)
        shares: defaultdict[str, float] = defaultdict(float)
        too_short = set()
        for share, words in bands(language):
            for word, stem in zip(words, map(self._stem, words), strict=True):
                # A stem goes by its commonest form, which comes first.
                if stem not in shares and (len(word) < _SHORTEST_PART or len(stem) < _SHORTEST_STEM):
                    too_short.add(stem)
                shares[stem] += share
        self._shares = dict(shares)
        self._short_parts = set(map(self._stem, rules.short_parts.split()))
        self._no_parts = too_short.union(map(self._stem, rules.no_parts.split()))
        self._parts = Memo(self._split, 20_000)

    def split(self, word: str) -> list[str]:
        return self._parts[word] if len(word) <= _LONGEST_WORD and word.isalpha() else [word]

    def _split(self, word: str) -> list[str]:
        best = self._shares.get(self._stem(word), 0.0)
        halves = None
        for cut in range(2, len(word) - 1):
            if first := self._share_as_part(word[:cut]) or self._share_as_part(word[:cut].removesuffix("s")):
                # The rest may be a compound that is not listed.
                rest = self._share_as_part(word[cut:]) or min(map(self._share_as_part, self._parts[word[cut:]])) / 100
                if math.sqrt(first * rest) > best:
                    best = math.sqrt(first * rest)
                    halves = self._without_link(word[:cut]), word[cut:]
        return [part for half in halves for part in self._parts[half]] if halves else [word]

    def _share_as_part(self, word: str) -> float:
        stem = self._stem(word)
        may_be_part = stem in self._short_parts or (len(word) >= _SHORTEST_PART and stem not in self._no_parts)
        return self._shares.get(stem, 0.0) if may_be_part else 0.0

    def _without_link(self, first: str) -> str:
        """Return a first part without the s that joins it to the next, as in Arbeitszeit."""
        bare = first if first.endswith("es") else first.removesuffix("s")
        return bare if self._stem(bare) == self._stem(first) else first
