"""Looks up a language's name, script and months in Babel's CLDR data."""

from functools import cache, lru_cache


def language_name(code: str, in_language: str = "en") -> str:
    """Return what a language is called, or "" if there is no such language."""
    from babel import Locale

    return str(Locale(in_language).languages.get(code, ""))


@cache
def script_of(language: str) -> str:
    """Return the ISO 15924 code of the script that a language is usually written in, such as Cyrl."""
    # Nearly every crawl asks about one of these, and need not wait for Babel.
    if language in ("", "en", "zh"):
        return "Hans" if language == "zh" else "Latn"
    from babel.core import get_global

    likely: str = get_global("likely_subtags").get(language, "und_Latn")
    return likely.split("_")[1]


@lru_cache(100)
def month_numbers(language: str) -> dict[str, int]:
    """Return the number of each month by its names and their abbreviations, in lower case and with no stop."""
    from babel import Locale, UnknownLocaleError

    try:
        months = Locale.parse(language).months
    except (ValueError, UnknownLocaleError):
        return {}
    forms = (months[context][width] for context in ("format", "stand-alone") for width in ("wide", "abbreviated"))
    return {name.lower().rstrip("."): number for names in forms for number, name in names.items()}


def decimal_mark(language: str) -> str:
    """Return the comma for a language that writes it before decimals, and the point for any other."""
    from babel import UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    try:
        return "," if get_decimal_symbol(language) == "," else "."
    except (UnknownLocaleError, ValueError):
        return "."
