"""Looks up a language's name and script in Babel's CLDR data."""

from functools import cache


def language_name(code: str, in_language: str = "en") -> str:
    """Return what a language is called, or "" if there is no such language."""
    from babel import Locale

    return str(Locale(in_language).languages.get(code, ""))


@cache
def script_of(language: str) -> str:
    """Return the ISO 15924 code of the script that a language is usually written in, such as Cyrl."""
    from babel.core import get_global

    likely: str = get_global("likely_subtags").get(language, "und_Latn")
    return likely.split("_")[1]
