"""Detects the language of a text."""

import re
from typing import cast

from resiliparse.parse.lang import detect_fast

from focused.languages.wording import languages, wording
from focused.text import HAN, HANGUL, KANA

_SAMPLE = 600
_KANA = f"{KANA}\uff66-\uff9f"
"""With the half-width forms, since the text is not folded."""
_EAST_ASIAN = [re.compile(f"[{script}]+") for script in (HAN, _KANA, HANGUL)]
_OTHER_WORD = re.compile(rf"[^\W\d_{HAN}{_KANA}{HANGUL}]+")
_NON_LATIN_WORD = re.compile("[\u0370-\u1cff]+")
_TELLING_SPELLINGS = {"ru": re.compile("ы"), "bg": re.compile("ъ[б-джзк-нп-тф-щ]")}
"""What each has and the neighbours that the detector confuses it with do not."""
_COMMON_ENGLISH = frozenset("the and of to with for that this from are by it its which you".split())
_CLOSE_FIT = 430
"""The detector's distance from a language, up to which it is taken at its word."""
_MARGIN = 13
_MARGIN_WITHIN_THE_TABLE = 25
"""How much further than the nearest language one of the table's may be, and still be chosen."""
_WITHOUT_ACCENTS = frozenset("en eu ha id jv mg so sw tl uz".split())
"""The languages, other than Latin and those of the table, whose text may have no letter beyond a to z."""


def language_of(text: str) -> str:
    """Return the ISO 639-1 code of a text's language, or "" if there is too little to tell."""
    # An opening is often a table of names, so the middle has a say too.
    middle = max(len(text) // 2, _SAMPLE)
    sample = f"{text[:_SAMPLE]} {text[middle : middle + _SAMPLE]}"
    han, kana, hangul = (0 if sample.isascii() else len("".join(one.findall(sample))) for one in _EAST_ASIAN)
    # It takes about two kana or syllables of Hangul to say what one Han character does.
    east_asian = han + (kana + hangul) / 2
    # Other words are slow to find, and can't outnumber half of the characters.
    others = [] if 2 * east_asian > len(sample) else _OTHER_WORD.findall(sample.lower())
    # These languages are full of Latin names and units, which mislead a detector that counts letters.
    if east_asian > len(others):
        if hangul > max(han / 2, kana):
            return "ko"
        return "ja" if kana > han / 5 else "zh"
    if not others:
        return ""
    non_latin = [] if sample.isascii() else _NON_LATIN_WORD.findall(sample.lower())
    if 2 * len(non_latin) > len(others):
        language, _ = _likeliest(" ".join(non_latin), non_latin)
        if language in ("bg", "mk", "ru", "sr"):
            return next((code for code, spelling in _TELLING_SPELLINGS.items() if spelling.search(sample)), language)
        return language
    if sum(word in _COMMON_ENGLISH for word in others) > len(others) / 20:
        return "en"
    language, distance = _likeliest(sample, others)
    # The detector takes a list of English names and headings for any language at all.
    return language if distance <= _CLOSE_FIT or _is_borne_out(language, others) else "en"


def _likeliest(sample: str, words: list[str]) -> tuple[str, int]:
    """Return a sample's language and its distance. Letters alone take much Spanish for Galician or Portuguese."""
    ranked = cast("list[tuple[str, int]]", detect_fast(sample, n_results=4))
    if not ranked:
        return "", 0
    best, least = ranked[0]
    margin = _MARGIN_WITHIN_THE_TABLE if best in languages() else _MARGIN
    close = [one for one in ranked if one[0] in languages() and one[1] <= least + margin]
    if len(close) > 1:
        return max(close, key=lambda one: _function_words(one[0], words))
    return close[0] if close else ranked[0]


def _is_borne_out(language: str, words: list[str]) -> bool:
    """Return whether enough words have a letter that English lacks, or are function words of the language."""
    if language in _WITHOUT_ACCENTS or sum(not word.isascii() for word in words) > len(words) / 40:
        return True
    return _function_words(language, words) > len(words) / 15


def _function_words(language: str, words: list[str]) -> int:
    """Return how many of some words are a language's function words, leaving out any that English has too."""
    own, english = wording(language).function_words, wording("en").function_words
    return sum(len(word) > 1 and word not in english for word in words if word in own)
