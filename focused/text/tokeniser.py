"""Cuts the text of one language, and remembers what it has cut.

A text is first split into *parts* that recur: what stands between ASCII spaces and punctuation, or whole lines if it
is Chinese, Japanese or Korean. Each part is folded and cut into *pieces*, which are words and whole unspaced runs. The
models' words, the keywords' units and the index's tokens differ only in how they split a run.
"""

import string
import sys
from array import array
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from focused.text.chinese import Dictionary, segmenter
from focused.text.compounds import CompoundSplitter, splits_compounds
from focused.text.folding import OWN_LETTERS, WITH_DOTLESS_I, WITH_OWN_HAN, fold
from focused.text.memo import Memo
from focused.text.runs import ListSegmenter, cluster_pairs
from focused.text.scripts import HAN_RUN, INVISIBLE, PIECE, UNSPACED_RUN, is_han, is_south_east_asian, is_unspaced
from focused.text.stemming import BY_LANGUAGE, WordStemmer

Ids = NDArray[np.int64]

_WORDS = 70_000
_LINES = 10_000
"""The sizes of the caches. The second is at most 320,000 characters."""
_WITH_OWN_RULES = frozenset([*BY_LANGUAGE, *OWN_LETTERS, *WITH_DOTLESS_I, *WITH_OWN_HAN])
_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) not in "+#")
# In UTF-8, the letters of Chinese, Japanese and Korean start with one of the other bytes.
_SPACED_BYTES = bytes(code for code in range(256) if not 0xE3 <= code <= 0xED)
_LEAST_UNSPACED = 50
"""A text is cut by lines if one of so many of its bytes starts such a letter."""
_BYTES_BELOW_THAI = bytes(range(0xE0))
_HIDDEN = str.maketrans("", "", f"{INVISIBLE}\u200b")
# To compare a piece with these takes a fifth of the time of a regular expression, and settles most pieces.
_FIRST_THAI = "\u0e01"
_FIRST_HAN = "\u4e00"
_LAST_HAN = "\u9fff"


def fingerprint(text: str) -> int:
    """Return a stable 63-bit hash, which fits SQLite's and NumPy's integers."""
    return xxh3_64_intdigest(text.encode("utf-8", "replace")) >> 1


class CutLines(NamedTuple):
    """What a tokeniser has made of each line of a text, for one in another process to take over."""

    pieces: dict[str, list[str]]
    ids: dict[str, bytes]


class Tokeniser:
    """Cuts text by the rules of one language. Its stemmers and lists of words are loaded when they are first needed."""

    def __init__(self, language: str) -> None:
        self.language = language
        self._stem = WordStemmer(language).stem
        self.stem = Memo(self._stem, _WORDS)
        self.token_id = Memo(self.id_of, _WORDS)
        capitals = string.ascii_uppercase.replace("I", "" if language in WITH_DOTLESS_I else "I").encode()
        self._to_parts = bytes.maketrans(capitals + _SEPARATORS, capitals.lower() + b" " * len(_SEPARATORS))
        self._splits_compounds = splits_compounds(language)
        self._takes_ascii_as_is = not (self._splits_compounds or language in WITH_DOTLESS_I)
        self._part_words = Memo(lambda part: self._words_of(self.pieces(part)), _WORDS)
        self._part_stems = Memo(self._stems_of_part, _WORDS)
        self._part_ids = Memo(self._ids_of_part, _WORDS)
        # A page's text, that text without its site's repeated lines, its item and its anchors share most lines.
        self._line_pieces = Memo(self.pieces, _LINES)
        self._line_words = Memo(lambda line: self._words_of(self._line_pieces[line]), _LINES)
        self._line_ids = Memo(lambda line: _packed(map(self.token_id.__getitem__, self._line_words[line])), _LINES)

    def words(self, text: str) -> list[str]:
        parts = self._spaced(text).split()
        found = map(self._part_words.__getitem__, parts) if parts else map(self._line_words.__getitem__, _lines(text))
        return list(chain.from_iterable(found))

    def token_ids(self, text: str) -> Ids:
        parts = self._spaced(text).split()
        found = map(self._part_ids.__getitem__, parts) if parts else map(self._line_ids.__getitem__, _lines(text))
        return np.frombuffer(bytearray().join(found), np.int64)

    def stems(self, text: str, split_run: Callable[[str], Iterable[str]] | None = None) -> list[str]:
        if parts := self._spaced(text).split():
            joined = " ".join(map(self._part_stems.__getitem__, parts))
            if split_run and not joined.isascii() and joined.encode().translate(None, _BYTES_BELOW_THAI):
                joined = UNSPACED_RUN.sub(lambda run: " ".join(split_run(run[0])), joined)
            return joined.split()
        found: list[str] = []
        stem = self.stem
        for pieces in map(self._line_pieces.__getitem__, _lines(text)):
            for piece in pieces:
                if not (_FIRST_HAN <= piece <= _LAST_HAN or (piece >= _FIRST_THAI and is_unspaced(piece))):
                    found.append(stem[piece])
                else:
                    found += split_run(piece) if split_run else (piece,)
        return found

    def cut_lines(self, text: str) -> CutLines:
        """Cut a text that goes by lines. Any other gives none, since its words are nearly all in the cache."""
        lines = [] if self._spaced(text) else list(_lines(text))
        pieces = {line: self._line_pieces[line] for line in lines}
        return CutLines(pieces, {line: self._line_ids[line] for line in lines})

    def learn(self, cut: CutLines) -> None:
        self._line_pieces.learn(cut.pieces)
        self._line_ids.learn(cut.ids)

    def id_of(self, word: str) -> int:
        """Return the id of a folded word's stem, which is negative for a bare number. `token_id` caches this."""
        if word.isdigit():
            return -fingerprint(word)
        return fingerprint(word if _FIRST_HAN <= word <= _LAST_HAN else self._stem(word))

    def pieces(self, text: str) -> list[str]:
        """Return a text's folded words and whole unspaced runs. A compound comes as its parts."""
        folded = fold(text, self.language)
        found = PIECE.findall(folded)
        if not folded.isprintable():
            found = [piece.translate(_HIDDEN) for piece in found]
        return [part for piece in found for part in self._compounds.split(piece)] if self._splits_compounds else found

    def spans_with(self, text: str, wanted: Set[str]) -> Iterator[tuple[int, int]]:
        """Yield the start and end of stretches of a text, which together hold all its words with these stems."""
        spaced = self._spaced(text)
        if not spaced:
            yield 0, len(text)
        for part in set(spaced.split()):
            found = self._part_stems[part]
            if found in wanted or (" " in found and not wanted.isdisjoint(found.split())):
                end = 0
                while (start := spaced.find(part, end)) >= 0:
                    end = start + len(part)
                    if not (spaced[start - 1 : start].strip() or spaced[end : end + 1].strip()):
                        yield start, end

    def forget_chinese(self) -> None:
        for memo in (self._part_words, self._part_ids, self._line_words, self._line_ids):
            memo.clear()

    def _spaced(self, text: str) -> str:
        """Return a text with its ASCII signs blanked and its ASCII letters small, or "" if it is cut by lines."""
        if text[:1] >= _FIRST_HAN:
            return ""
        encoded = text.encode(errors="replace")
        if len(encoded) > len(text) and _LEAST_UNSPACED * len(encoded.translate(None, _SPACED_BYTES)) > len(encoded):
            return ""
        return encoded.replace(b"#_", b"  ").translate(self._to_parts).decode()

    def _is_one_word(self, part: str) -> bool:
        return part.isascii() and part.isalnum() and self._takes_ascii_as_is

    def _stems_of_part(self, part: str) -> str:
        return self._stem(part) if self._is_one_word(part) else " ".join(map(self._stem, self.pieces(part)))

    def _ids_of_part(self, part: str) -> bytes:
        if self._is_one_word(part) and not part.isdigit():
            return fingerprint(self._part_stems[part]).to_bytes(8, sys.byteorder)
        return _packed(map(self.id_of, self._words_of(self.pieces(part))))

    def _words_of(self, pieces: list[str]) -> list[str]:
        found: list[str] = []
        is_chinese = self.language not in WITH_OWN_HAN
        for piece in pieces:
            if piece < _FIRST_THAI:
                found.append(piece)
            elif is_chinese and (_FIRST_HAN <= piece <= _LAST_HAN or is_han(piece)):
                found += segmenter.cut(piece)
            elif is_south_east_asian(piece):
                found += cluster_pairs(piece)
            elif is_unspaced(piece) and not is_chinese:
                found += self._listed_words[piece]
            else:
                # A little kana or Hangul on another language's page is not worth loading a list for.
                found.append(piece)
        return found

    @cached_property
    def list_segmenter(self) -> ListSegmenter:
        return ListSegmenter(self.language)

    @cached_property
    def _listed_words(self) -> Memo[list[str]]:
        return Memo(self.list_segmenter.cut, _WORDS)

    @cached_property
    def _compounds(self) -> CompoundSplitter:
        return CompoundSplitter(self.language)


def _lines(text: str) -> Iterator[str]:
    # An item's lines have lost the indent that they have in the page's text.
    return map(str.strip, text.split("\n"))


def _packed(ids: Iterable[int]) -> bytes:
    return array("q", ids).tobytes()


_tokenisers = Memo(Tokeniser)


@cache
def tokeniser(language: str) -> Tokeniser:
    """Return a language's tokeniser. The languages with no rules of their own share one, whose `language` is ""."""
    return _tokenisers[language if language in _WITH_OWN_RULES else ""]


def words_kept_whole() -> Dictionary:
    """Return what `keep_whole` last added. It is another object after each change."""
    return segmenter.added


def keep_whole(terms: Iterable[str], dictionary: Dictionary | None = None) -> bool:
    """Have the Chinese segmenter keep these terms and a user's dictionary whole, and return whether that is a change.

    They replace any words added before, for the whole process, which works on one topic at a time.
    """
    runs = sorted({run for term in terms for run in HAN_RUN.findall(fold(term)) if len(run) > 1})
    added = {**(dictionary or {}), **dict.fromkeys(runs)}
    if added == segmenter.added:
        return False
    segmenter.use(added)
    for one in _tokenisers.values():
        one.forget_chinese()
    return True
