"""Tells the language of a sentence or a few keywords, which are too short for a page's detector."""

import math
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache
from typing import cast

import regex
from resiliparse.parse.lang import detect_fast, supported_langs

from focused.languages.names import script_of
from focused.languages.wording import languages, wording
from focused.text.word_lists import bands, has_word_list

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_LATIN = regex.compile(r"\p{Latin}+")
# A lone Greek letter is a symbol, as in "α-synuclein".
_OTHER_LETTER = regex.compile(r"\p{Greek}{2}|[\p{L}--\p{Latin}--\p{Greek}--\p{Common}]", regex.VERSION1)
_EAST_ASIAN_SCRIPTS = {"Hans": r"\p{Han}", "Jpan": r"[\p{Han}\p{Hiragana}\p{Katakana}]", "Kore": r"\p{Hangul}"}
_EAST_ASIAN = regex.compile("|".join(_EAST_ASIAN_SCRIPTS.values()))
_MOST_TERMS = 40
_ANY_DISTANCE = 10**6
_MOST_BY_LETTERS = 8
_UNLISTED = 1e-8
_COMMONEST = 3e-3
"""No word counts as commoner than this, so that one article doesn't make "Die casting" German."""
_SHORTEST_PART = 4
_COMPOUND = 1e-6
"""The frequency of a word that is two listed words."""
_LOG_ODDS = {"en": 1.5, "ru": 0.5}
"""How much likelier these are than the table's other languages, as a power of ten."""
_LOG_ODDS_OUTSIDE_THE_TABLE = -1.0


def language_of_phrase(text: str, likely: Collection[str] = ()) -> str:
    """Return the code of a short text's language. `likely` holds languages to prefer. In doubt it is English."""
    text = unicodedata.normalize("NFKC", text)
    words = _WORD.findall(text.casefold())
    latin = _LATIN.findall(text.casefold())
    han = "".join(regex.findall(r"\p{Han}", text))
    kana = len(regex.findall(r"[\p{Hiragana}\p{Katakana}]", text))
    # A sentence in Latin letters may name something in katakana or Hangul, and a Chinese one in any kana.
    if regex.search(r"\p{Hiragana}", text) or not _has_grammar(latin):
        if regex.search(r"\p{Hangul}", text):
            return "ko"
        if kana and (3 * kana > len(han) or _is_in(han, "cp932")):
            return "ja"
    others = [word for word in words if _OTHER_LETTER.match(word) and not _EAST_ASIAN.search(word)]
    # Other scripts borrow Latin names and terms far more often than the reverse.
    if others and 4 * len(others) > len(latin):
        return _likeliest(others, likely)
    if han and 2 * len(han) > len(latin):
        return "ja" if _is_japanese(han, likely) else "zh"
    return "en" if _is_plainly_english(latin, likely) else _likeliest(latin, likely)


def languages_of_terms(terms: Iterable[str], likely: Collection[str] = ()) -> list[str]:
    """Return the languages of some keywords: one for each script that they are written in."""
    by_script: dict[str, list[str]] = {}
    for term in filter(_WORD.search, terms):
        letter = _OTHER_LETTER.search(term)
        script = unicodedata.name(letter[0][0], "").partition(" ")[0] if letter else "LATIN"
        by_script.setdefault("CJK" if script in ("HIRAGANA", "KATAKANA") else script, []).append(term)
    found = (language_of_phrase(" ".join(group[:_MOST_TERMS]), likely) for group in by_script.values())
    return list(dict.fromkeys(found))


def has_words_in(terms: Iterable[str], language: str) -> bool:
    """Return whether any of some keywords is in a language, even if most are in another that has the same script."""
    written = [term for term in terms if is_written_in(term, language)]
    if not written:
        return False
    if script_of(language) == "Latn":
        words = set(_WORD.findall(" ".join(written).casefold()))
        own = _frequencies(words, language)
        english = {} if language == "en" else _frequencies(set(own), "en")
        # Every language's list has many English words.
        if any(share > 3 * english.get(word, 0) for word, share in own.items()):
            return True
    return language in languages_of_terms(written, [language])


def is_written_in(text: str, language: str) -> bool:
    """Return whether a text is in a language's script. Latin letters count only where there are no others."""
    script = script_of(language)
    return bool(not _OTHER_LETTER.search(text) if script == "Latn" else _letter_of(script).search(text))


@cache
def _letter_of(script: str) -> regex.Pattern[str]:
    return regex.compile(_EAST_ASIAN_SCRIPTS.get(script, rf"\p{{Script={script}}}"))


def _has_grammar(words: list[str]) -> bool:
    """Return whether some words hold several of one language's function words."""
    return any(len(wording(code).function_words.intersection(words)) > 1 for code in languages())


def _is_japanese(han: str, likely: Collection[str]) -> bool:
    """Return whether some Han characters are kanji, as they are if only Japan's character set has them all."""
    if "ja" in likely and "zh" not in likely:
        return _is_in(han, "cp932")
    return _is_in(han, "cp932") and not _is_in(han, "gb2312") and not _is_in(han, "cp950")


def _is_in(text: str, encoding: str) -> bool:
    return b"?" not in text.encode(encoding, "replace")


def _is_plainly_english(words: list[str], likely: Collection[str]) -> bool:
    """Return whether words are English beyond doubt, which spares reading the other languages' lists."""
    foreign = frozenset[str]().union(*(wording(code).function_words for code in languages()))
    foreign -= wording("en").function_words
    is_possible = set(likely) <= {"en"} and foreign.isdisjoint(words)
    return not words or (is_possible and _frequencies(set(words), "en").keys() == set(words))


def _likeliest(words: list[str], likely: Collection[str]) -> str:
    """Return the language that makes some words likeliest, of those that are written in their script."""
    candidates = [code for code in supported_langs() if is_written_in(words[0], code)]
    text = " ".join(words)
    # The letters say which of the other languages' lists are worth reading.
    ranked = cast(list[tuple[str, int]], detect_fast(text, _ANY_DISTANCE, _MOST_BY_LETTERS, candidates))
    by_letters = [code for code, _ in ranked]
    tried = [code for code in candidates if code in likely or code in languages() or code in by_letters]
    evidence = {code: _evidence(words, code) for code in tried if has_word_list(code)}
    if not any(evidence.values()):
        # No list has any of the words, so only their letters are left to go by.
        known = [code for code in tried if code in likely] or [code for code in tried if code in languages()]
        return "en" if text.isascii() or not tried else str(detect_fast(text, _ANY_DISTANCE, 1, known or tried)[0])
    return max(evidence, key=lambda code: evidence[code] + _log_odds(code) + 2 * (code in likely))


def _log_odds(language: str) -> float:
    return _LOG_ODDS.get(language, 0.0 if language in languages() else _LOG_ODDS_OUTSIDE_THE_TABLE)


def _evidence(words: list[str], language: str) -> float:
    """Return how much likelier some words are in a language than words that it lacks, as a power of ten."""
    splits = {word: _splits(word) if wording(language).compounds else [] for word in words}
    wanted = {*words, *(part for pairs in splits.values() for pair in pairs for part in pair)}
    # English has the long list, so that its rare words are not taken for another language's.
    found = _frequencies(wanted, language, "large" if language == "en" else "small")
    for word, pairs in splits.items():
        if any(first in found and second in found for first, second in pairs):
            found.setdefault(word, _COMPOUND)
    return sum(math.log10(min(found.get(word, _UNLISTED), _COMMONEST) / _UNLISTED) for word in words)


def _frequencies(words: set[str], language: str, size: str = "small") -> dict[str, float]:
    """Return the frequencies of those words that a language's list has."""
    return {word: share for share, band in bands(language, size) for word in words.intersection(band)}


def _splits(word: str) -> list[tuple[str, str]]:
    return [(word[:cut], word[cut:]) for cut in range(_SHORTEST_PART, min(len(word), 40) - _SHORTEST_PART + 1)]
