"""Finds many terms in a text at once, whatever their case, their endings, their accents or their form of Chinese."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from focused.text import Memo, stems, tokeniser


def units(text: str, language: str = "") -> tuple[str, ...]:
    """Cut a text into stems and single characters, so that 电池 is found in 锂电池 wherever a segmenter would cut."""
    return tuple(stems(text, language, list))


class _Cut(NamedTuple):
    """The terms as one language cuts them."""

    numbers: dict[tuple[str, ...], int]
    lengths: dict[str, list[int]]
    """The lengths of the terms that start with each unit, the longest first."""


class Phrases:
    """Terms, each with the number of what it stands for. Of two that are the same, the later one holds.

    They are cut in the language of each text that they are looked for in.
    """

    def __init__(self, numbered: Iterable[tuple[str, int]]) -> None:
        self._numbered = list(numbered)
        self._cuts = Memo(self._cut)

    def _cut(self, language: str) -> _Cut:
        if (shared := tokeniser(language).language) != language:
            return self._cuts[shared]
        numbers = {units(term, language): number for term, number in self._numbered}
        lengths = defaultdict(set)
        for term in filter(None, numbers):
            lengths[term[0]].add(len(term))
        return _Cut(numbers, {first: sorted(found, reverse=True) for first, found in lengths.items()})

    def find(self, text: str, language: str = "") -> Iterator[tuple[int, int]]:
        """Yield the number and position of each term. The longest wins: "battery hen" can count against "battery"."""
        return self.find_in(units(text, language), language)

    def find_in(self, found: tuple[str, ...], language: str = "") -> Iterator[tuple[int, int]]:
        numbers, lengths = self._cuts[language]
        end = 0
        for position, unit in enumerate(found):
            if unit in lengths and position >= end:
                for length in lengths[unit]:
                    if (number := numbers.get(found[position : position + length])) is not None:
                        end = position + length
                        yield number, position
                        break
