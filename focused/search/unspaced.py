"""Builds the FTS5 expression for Chinese, Japanese or Korean in a query, whose words are typed without spaces.

No character of Chinese is ignored. The particles and endings of the other two are, as a stemmer would drop them.
"""

import re
from itertools import accumulate, groupby, pairwise, takewhile

from focused.languages.wording import wording
from focused.search.tokens import quoted
from focused.text import HAN, HANGUL, KANA, UNSPACED, is_unspaced, tokeniser, words
from focused.text.scripts import HIRAGANA, has_kana

_CHINESE_PARTICLES = frozenset("的了和与與及或在是之吗嗎呢")
_POLITE_PREFIXES = frozenset("おご")
_REPEAT = "々"
"""Stands for the kanji before it."""
_GRAMMATICAL = 1e-4
"""The share of running text from which a word in hiragana, or the end of a Korean word, is a particle or an ending."""
_SIGNS = rf"(?:[^\w{UNSPACED}]|_)+"
_PUNCTUATION = re.compile(rf"(?<=[{HAN}{KANA}{HANGUL}]){_SIGNS}|{_SIGNS}(?=[{HAN}{KANA}{HANGUL}])")
_is_hiragana = re.compile(f"[{HIRAGANA}]").match
_has_hangul = re.compile(f"[{HANGUL}]").search
_LONG_VOWEL = re.compile("(?<=...)\u30fc$")

needs_cutting = re.compile(f"[{HAN}{KANA}{HANGUL}]").search


def runs_of(text: str) -> list[list[str]]:
    """Split a text at its punctuation marks and particles, and return the words of each run."""
    return [_with_names_joined(run) for piece in _PUNCTUATION.split(text) for run in _runs_in(piece) if run]


def words_of(text: str) -> list[str]:
    """Return a text's words, without the particles of Japanese and Korean."""
    return [word for run in _runs_in(text) for word in run]


def _runs_in(text: str) -> list[list[str]]:
    if has_kana(text):
        return _japanese_runs(text)
    return [_korean_words(text) if _has_hangul(text) else _chinese_words(text)]


def _chinese_words(text: str) -> list[str]:
    """Return a text's words in the characters that were typed, which a Japanese page has unsimplified."""
    simplified = words(text)
    typed = "".join(tokeniser("ja").pieces(text))
    if len(typed) != len("".join(simplified)):
        return simplified
    return [typed[start:end] for start, end in pairwise(accumulate(map(len, simplified), initial=0))]


def _japanese_runs(text: str) -> list[list[str]]:
    found = _with_first_noun_joined(words(text, "ja"))
    runs = [list(group) for is_grammatical, group in groupby(found, _is_grammatical) if not is_grammatical]
    # A page may write コンピュータ for コンピューター.
    return [[*run[:-1], _LONG_VOWEL.sub("", run[-1])] for run in runs] or [["".join(found)]]


def _is_grammatical(word: str) -> bool:
    return bool(_is_hiragana(word)) and (len(word) == 1 or tokeniser("ja").list_segmenter.share(word) >= _GRAMMATICAL)


def _with_first_noun_joined(found: list[str]) -> list[str]:
    """Join the scraps of an unlisted noun in hiragana, such as た, こ and やき, which would pass for endings.

    Only at the start of a text is it sure that they end no other word.
    """
    particles = wording("ja").function_words | _POLITE_PREFIXES
    scraps = [*found[:1], *takewhile(lambda word: _is_hiragana(word) and word not in particles, found[1:])]
    longer = [word for word in scraps if len(word) > 1]
    if len(longer) == 1 and _is_hiragana(scraps[0]) and not _is_grammatical(longer[0]):
        return ["".join(scraps), *found[len(scraps) :]]
    return found


def _korean_words(text: str) -> list[str]:
    share = tokeniser("ko").list_segmenter.share
    found = words(text, "ko")
    kept = len(found)
    while kept > 1 and _has_hangul(found[kept - 1]) and share(found[kept - 1]) >= _GRAMMATICAL:
        kept -= 1
    # One syllable before several endings is more likely the start of a name.
    return found[:-1] if kept == 1 < len(found) and len(found[0]) == 1 else found[:kept]


def _is_lone(part: str) -> bool:
    return part == _REPEAT or (len(part) == 1 and bool(is_unspaced(part)) and part not in _CHINESE_PARTICLES)


def _with_names_joined(parts: list[str]) -> list[str]:
    """Join the lone characters that stand side by side, as a name that the segmenter doesn't know."""
    return [part for are_lone, group in groupby(parts, _is_lone) for part in (["".join(group)] if are_lone else group)]


def expression(runs: list[list[str]]) -> tuple[str, list[str]]:
    """Return the expression for some runs of words, and the words to mark in a snippet.

    Words may stand apart. A lone character must stand beside one of its neighbours, as 负 does in 负利率.
    """
    clauses = []
    marked = []
    for parts, at, part in ((run, *numbered) for run in runs for numbered in enumerate(run)):
        beside = [parts[max(at - 1, 0) : at + 1], parts[at : at + 2]]
        joined = ["".join(pair) for pair in beside if len(pair) == 2 and _CHINESE_PARTICLES.isdisjoint(pair)]
        choices = joined if _is_lone(part) and joined else [part]
        clauses.append(f"({' OR '.join(map(quoted, choices))})")
        marked += [] if part in _CHINESE_PARTICLES and len(parts) > 1 else choices
    return " AND ".join(clauses), marked


def without_numbers_and_letters(parts: list[str]) -> tuple[list[list[str]], list[str]]:
    """Return the unspaced runs that are left, and what was dropped. A number takes its unit along, as in 2030年."""
    runs: list[list[str]] = [[]]
    dropped = []
    for before, part in zip(["", *parts], parts, strict=False):
        if not is_unspaced(part):
            dropped.append(part)
            runs.append([])
        elif before[-1:].isdigit() and len(part) == 1:
            dropped[-1] += part
        else:
            runs[-1].append(part)
    return [run for run in runs if len("".join(run)) > 1], dropped
