"""Finds a query's words in a page's own wording."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from focused.text import PIECE, Memo, fold, is_han, is_unspaced, stems, tokeniser

Span = tuple[int, int]
_Stems = tuple[str, ...]

_WIDTH = 200
_SEARCHED = 30_000
_MOST_MARKS = 200
_GAP = re.compile(r"[\W_]{0,5}")
# Folding takes one vowel of Thai and Lao apart, which pages have whole.
_WHOLE_VOWELS = (("\u0e4d\u0e32", "\u0e33"), ("\u0ecd\u0eb2", "\u0eb3"))


def _aligned(text: str, language: str) -> str:
    """Fold a text without changing its length, so that positions carry over."""
    # Only a character that folds to several, or joins with its neighbour, shifts what follows.
    odd = {
        ord(c): " " for c in set(text) if len(unicodedata.normalize("NFKC", c).lower()) != 1 or unicodedata.combining(c)
    }
    folded = fold(text.translate(odd) if odd else text, language)
    return folded if len(folded) == len(text) else "".join([(fold(c, language) + " ")[0] for c in text])


def _width(text: str) -> int:
    return _WIDTH if len(text[:_WIDTH].encode()) < 1.5 * _WIDTH else _WIDTH // 2


class Marker:
    """Marks a query's words in a text of one language, and picks the snippet to show."""

    def __init__(self, wanted: Sequence[str], language: str = "") -> None:
        """Each of `wanted` is a word, or a phrase, which is marked only where it stands whole."""
        self._language = language
        phrases = {tuple(stems(typed, language)) for typed in wanted} - {()}
        self._longest_first = sorted(phrases, key=lambda phrase: (-len("".join(phrase)), phrase))
        self._runs = {piece for phrase in phrases for piece in phrase if is_unspaced(piece)}
        self._stems = {piece for phrase in phrases for piece in phrase} - self._runs
        self._in_word = Memo(self._wanted_parts)
        self.in_language = Memo(lambda other: Marker(wanted, other))
        """The marker of the same words for each language."""

    def _wanted_parts(self, word: str) -> list[tuple[int, int, str]]:
        """Return the start, the end and the stem of each part of a word that is wanted. Only a compound has several."""
        found = stems(word, self._language)
        if self._stems.isdisjoint(found):
            return []
        starts = [0]
        folded = word.lower()
        for before, part in pairwise(tokeniser(self._language).pieces(word)):
            least = starts[-1] + len(before)
            starts.append(max(folded.find(part, least), min(least, len(word))))
        return [part for part in zip(starts, [*starts[1:], len(word)], found, strict=False) if part[2] in self._stems]

    def _pieces_in(self, text: str) -> dict[int, dict[str, int]]:
        """Return the wanted stems and runs that start at each position of a text, each with its end."""
        found: defaultdict[int, dict[str, int]] = defaultdict(dict)
        spans = tokeniser(self._language).spans_with(text, self._stems) if self._stems else ()
        for word in (word for span in spans for word in PIECE.finditer(text, *span)):
            if word[0].isascii() or not is_unspaced(word[0]):
                for start, end, stem in self._in_word[word[0]]:
                    found[word.start() + start][stem] = word.start() + end
        folded = _aligned(text, self._language) if any(map(is_han, self._runs)) else text
        for run in self._runs:
            spelt = run.replace(*_WHOLE_VOWELS[0]).replace(*_WHOLE_VOWELS[1])
            for match in re.finditer(spelt, folded if is_han(run) else text):
                found[match.start()][run] = match.end()
        return dict(found)

    def _matches(self, text: str) -> Iterator[tuple[int, int, _Stems]]:
        pieces = self._pieces_in(text)
        done = 0
        for start in sorted(pieces):
            for phrase in self._longest_first if start >= done else ():
                if end := _end_of(phrase, start, pieces, text):
                    yield start, end, phrase
                    done = end
                    break

    def marks(self, text: str, most: int = _MOST_MARKS) -> list[Span]:
        return [(start, end) for start, end, _ in islice(self._matches(text), most)]

    def best_match(self, text: str) -> int | None:
        """Return the position of the first match in the passage with the most of the query's words."""
        matches = []
        for offset in range(0, len(text), _SEARCHED):
            if matches := list(islice(self._matches(text[offset : offset + _SEARCHED]), _MOST_MARKS)):
                break
        width = _width(text)

        def variety(first: int) -> int:
            limit = matches[first][0] + 0.7 * width
            found = {phrase for start, _, phrase in matches[first : first + 20] if start < limit}
            return sum(len(phrase) + len("".join(filter(is_unspaced, phrase))) for phrase in found)

        return offset + matches[max(range(len(matches)), key=variety)][0] if matches else None

    def snippet(self, text: str) -> tuple[str, list[Span]]:
        """Return the passage with the most of the query's words, and where they are in it."""
        width = _width(text)
        start = max((self.best_match(text) or 0) - width // 4, 0)
        end = start + width
        if start and (space := text.find(" ", start, start + 15)) >= 0:
            start = space + 1
        if end < len(text) and (space := text.rfind(" ", end - 15, end)) >= 0:
            end = space
        passage = ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")
        return passage, self.marks(passage)


def _end_of(phrase: _Stems, start: int, pieces: dict[int, dict[str, int]], text: str) -> int:
    """Return where a phrase ends if it stands at this position, and otherwise 0."""
    end = 0
    for piece in phrase:
        if not (end := pieces.get(start, {}).get(piece, 0)):
            break
        gap = _GAP.match(text, end)
        start = gap.end() if gap else end
    return end
