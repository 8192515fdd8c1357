"""Picks a Snowball stemmer for each word, by its script and the language of its page."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, cached_property

import Stemmer

from focused.text.folding import PlainLetters
from focused.text.word_lists import bands

_BY_SCRIPT = {
    "LATIN": "english",
    # The Slavic languages that have no stemmer share most of their endings with Russian.
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARMENIAN": "armenian",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
_IN_LATIN_LETTERS = {
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hu": "hungarian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "nl": "dutch",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "st": "sesotho",
    "sv": "swedish",
    "tr": "turkish",
    **dict.fromkeys(["nb", "nn", "no"], "norwegian"),
}
BY_LANGUAGE = {
    **{language: {"LATIN": name} for language, name in _IN_LATIN_LETTERS.items()},
    **{language: {"LATIN": "serbian", "CYRILLIC": "serbian"} for language in ("bs", "hr", "sr")},
    "fa": {"ARABIC": "persian"},
    "ne": {"DEVANAGARI": "nepali"},
    "yi": {"HEBREW": "yiddish"},
}
"""The stemmers that a language uses in place of its script's usual one."""
_STEMMED_BY_SCRIPT = ("en", "ru", "el", "hy", "ar", "hi", "ta")
# These two often part a word from its plural, as in fiet(s) and fiets(en). A second stemmer joins them again.
_FOLLOWED_BY = {"dutch": "dutch_porter", "turkish": "turkish"}
_SHORTEST_STEM = 3
# Snowball leaves the ending on German's Autos and Hobbys, and on French's vélos and caméras.
_LOAN_PLURAL = re.compile("(?<=...[aoy])s$")


def has_stemmer(language: str) -> bool:
    return language in BY_LANGUAGE or language in _STEMMED_BY_SCRIPT


@cache
def snowball(name: str) -> Callable[[str], str]:
    """Return the stemmer with this name."""
    first: Callable[[str], str] = Stemmer.Stemmer(name, 0).stemWord
    if name in ("french", "german"):
        return lambda word: _LOAN_PLURAL.sub("", first(word))
    if name not in _FOLLOWED_BY:
        return first
    second: Callable[[str], str] = Stemmer.Stemmer(_FOLLOWED_BY[name], 0).stemWord

    def both(word: str) -> str:
        once = first(word)
        if len(once) == 1:
            return word
        twice = second(once)
        return twice if len(twice) >= _SHORTEST_STEM else once

    return both


@cache
def _script_of(letter: str) -> str:
    return "LATIN" if letter.isascii() else unicodedata.name(letter, "").partition(" ")[0]


class WordStemmer:
    """Gives a folded word's stem without accents, which is the same whether or not the word was typed with them."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._names = _BY_SCRIPT | BY_LANGUAGE.get(language, {})
        self._latin = snowball(self._names["LATIN"])
        self._is_english = self._names["LATIN"] == "english"
        self._plain = PlainLetters(language)

    def stem(self, word: str) -> str:
        if word.isascii():
            return self._latin(word) if self._is_english else self._latin_stem(word, word)
        plain = word.translate(self._plain)
        script = _script_of(plain[0]) if plain else ""
        if script not in self._names:
            return plain or word
        if script == "LATIN" and not self._is_english:
            return self._latin_stem(word, plain)
        return snowball(self._names[script])(plain).translate(self._plain) or plain

    def _latin_stem(self, word: str, plain: str) -> str:
        # The stemmers know their endings only with the accents.
        found = self._latin(self._spellings.get(plain, word))
        return (found if found.isascii() else found.translate(self._plain)) or plain

    @cached_property
    def _spellings(self) -> dict[str, str]:
        """The commonest spelling of each word that may have accents, by its spelling without them."""
        listed = [word for _, words in bands(self._language) for word in words]
        plain = [word if word.isascii() else word.translate(self._plain) for word in listed]
        commonest = dict(zip(reversed(plain), reversed(listed), strict=True))
        return {bare: commonest[bare] for bare, word in zip(plain, listed, strict=True) if bare != word}
