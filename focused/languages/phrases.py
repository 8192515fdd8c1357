"""Tells the language of a sentence or a few keywords, which are too short for a page's detector."""

import math
import unicodedata
from collections.abc import Collection

import regex
import wordfreq
from resiliparse.parse.lang import detect_fast, supported_langs

from focused.languages.names import script_of
from focused.languages.wording import languages, wording

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_LATIN = regex.compile(r"\p{Latin}+")
_OTHER_LETTER = regex.compile(r"[\p{L}--\p{Latin}--\p{Common}]", regex.VERSION1)
_LIST_NAMES = {"no": "nb", "hr": "sh", "tl": "fil"}
"""What wordfreq calls the languages that a page's detector calls otherwise."""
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
    if regex.search(r"\p{Hangul}", text):
        return "ko"
    if regex.search(r"[\p{Hiragana}\p{Katakana}]", text):
        return "ja"
    words = _WORD.findall(text.casefold())
    latin = [word for word in words if _LATIN.fullmatch(word)]
    han = "".join(regex.findall(r"\p{Han}", text))
    others = [word for word in words if _OTHER_LETTER.match(word) and not regex.search(r"\p{Han}", word)]
    # Other scripts borrow Latin names and terms far more often than the reverse.
    if others and 4 * len(others) > len(latin):
        return _likeliest(others, likely)
    if han and 2 * len(han) > len(latin):
        return "ja" if _is_japanese(han, likely) else "zh"
    return "en" if _is_plainly_english(latin, likely) else _likeliest(latin, likely)


def word_list_name(language: str) -> str:
    """Return the name of a language's list in wordfreq, or "" if it has none."""
    name = _LIST_NAMES.get(language, language)
    return name if name in wordfreq.available_languages("small") else ""


def _is_japanese(han: str, likely: Collection[str]) -> bool:
    """Return whether some Han characters are kanji, as they are if only Japan's character set has them all."""
    if "ja" in likely and "zh" not in likely:
        return _is_in(han, "cp932")
    return _is_in(han, "cp932") and not _is_in(han, "gb2312") and not _is_in(han, "cp950")


def _is_in(text: str, encoding: str) -> bool:
    return b"?" not in text.encode(encoding, "replace")


def _is_plainly_english(words: list[str], likely: Collection[str]) -> bool:
    """Return whether words are English beyond doubt, which spares reading the other languages' lists."""
    english = wordfreq.get_frequency_dict("en", "small")
    foreign = frozenset[str]().union(*(wording(code).function_words for code in languages()))
    foreign -= wording("en").function_words
    return not words or (set(likely) <= {"en"} and all(word in english and word not in foreign for word in words))


def _likeliest(words: list[str], likely: Collection[str]) -> str:
    """Return the language that makes some words likeliest, of those that are written in their script."""
    candidates = [code for code in supported_langs() if _is_written_in(words[0], script_of(code))]
    text = " ".join(words)
    # The letters say which of the other languages' lists are worth reading.
    by_letters = [code for code, _ in detect_fast(text, _ANY_DISTANCE, _MOST_BY_LETTERS, candidates)]
    tried = [code for code in candidates if code in likely or code in languages() or code in by_letters]
    evidence = {code: _evidence(words, code) for code in tried if word_list_name(code)}
    if not any(evidence.values()):
        # No list has any of the words, so only their letters are left to go by.
        known = [code for code in tried if code in likely] or [code for code in tried if code in languages()]
        return "en" if text.isascii() or not tried else str(detect_fast(text, _ANY_DISTANCE, 1, known or tried)[0])
    return max(evidence, key=lambda code: evidence[code] + _log_odds(code) + 2 * (code in likely))


def _is_written_in(word: str, script: str) -> bool:
    return script not in ("Jpan", "Kore", "Hans") and bool(regex.match(rf"\p{{Script={script}}}", word))


def _log_odds(language: str) -> float:
    return _LOG_ODDS.get(language, 0.0 if language in languages() else _LOG_ODDS_OUTSIDE_THE_TABLE)


def _evidence(words: list[str], language: str) -> float:
    """Return how much likelier some words are in a language than words that it lacks, as a power of ten."""
    splits = {word: _splits(word) if wording(language).compounds else [] for word in words}
    wanted = {*words, *(part for pairs in splits.values() for pair in pairs for part in pair)}
    # English has the long list, so that its rare words are not taken for another language's.
    file = wordfreq.available_languages("large" if language == "en" else "small")[word_list_name(language)]
    # A word's place in the file is its frequency, in hundredths of a power of ten.
    bands = enumerate(wordfreq.read_cBpack(file))
    found = {word: 10 ** (-place / 100) for place, band in bands for word in wanted.intersection(band)}
    for word, pairs in splits.items():
        if any(first in found and second in found for first, second in pairs):
            found.setdefault(word, _COMPOUND)
    return sum(math.log10(min(found.get(word, _UNLISTED), _COMMONEST) / _UNLISTED) for word in words)


def _splits(word: str) -> list[tuple[str, str]]:
    return [(word[:cut], word[cut:]) for cut in range(_SHORTEST_PART, min(len(word), 40) - _SHORTEST_PART + 1)]
