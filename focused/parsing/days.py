"""Reads a day as pages and URLs write it, and gives it as YYYY-MM-DD."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from focused.languages.names import month_numbers

_USUAL_LANGUAGES = frozenset(["", *"en de fr es pt it nl sv no da fi pl ru tr id zh ja ko".split()])
# Their months are known whatever a text's language, which is often not given or given wrongly.
_MONTH_NAMES = (
    "january januar jänner janvier enero janeiro gennaio januari tammikuuta stycznia января ocak",
    "february februar février febrero fevereiro febbraio februari helmikuuta lutego февраля şubat",
    "march märz maerz mrz mars marzo março maart mrt marts maaliskuuta marca марта mart maret",
    "april avril abril aprile huhtikuuta kwietnia апреля nisan",
    "may mai mayo maio maggio mei maj toukokuuta maja мая mayıs",
    "june juni juin junio junho giugno kesäkuuta czerwca июня haziran",
    "july juli juillet julio julho luglio heinäkuuta lipca июля temmuz",
    "august août agosto augustus augusti elokuuta sierpnia августа ağustos agustus",
    "september septembre septiembre setembro settembre syyskuuta września сентября eylül",
    "october oktober octobre octubre outubro ottobre lokakuuta października октября ekim",
    "november novembre noviembre novembro marraskuuta listopada ноября kasım",
    "december dezember décembre diciembre dezembro dicembre desember joulukuuta grudnia декабря aralık",
)
# The earlier month wins a shared abbreviation, so that "mar" is March.
_MONTHS = {
    name[:length]: number
    for number, names in reversed(list(enumerate(_MONTH_NAMES, 1)))
    for name in names.split()
    for length in (3, 4, None)
}
_NUMERALS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# The vowel signs of India's scripts are no letters.
_NAME = r"(?P<month>(?:[^\W\d_]|[\u0900-\u0dff](?<!\d)){2,12})\.?"
_ERAS = {"令和": 2018, "平成": 1988}
"""The year before the first of each Japanese era."""
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_FORMS = [
    re.compile(rf"(?i)(?<!\d)(?<!\d\.){form}(?!\d)")
    for form in (
        rf"{_YEAR}(?P<mark>[-/.])\s?(?P<month>\d\d?)(?P=mark)\s?(?P<day>\d\d?)(?:\d\d:\d\d)?",
        rf"{_YEAR}[-/\s](?P<month>\d\d)[-/](?P<day>\d\d)",
        rf"{_YEAR}\s*[年년]\s*(?P<month>\d\d?)\s*[月월]\s*(?P<day>\d\d?)",
        r"(?P<year>[二一][〇○零一二三四五六七八九]{3})年(?P<month>[一-十四]{1,2})月(?P<day>[一-十四]{1,3})(?=日)",
        r"(?P<year>(?:令和|平成)(?:\d\d?|元))年\s*(?P<month>\d\d?)月\s*(?P<day>\d\d?)",
        rf"{_DAY}[-/\s]*(?:de\s+|of\s+|d['’]|ב(?=\w))?{_NAME}[-/,\s]*(?:del?\s+)?{_YEAR}",
        rf"\b{_NAME}\s*{_DAY}[,\s]+{_YEAR}",
        rf"{_YEAR}(?:\. |[-/\s]){_NAME}[-/\s](?P<day>\d\d?)(?!:)",
        rf"(?P<day>\d\d?)\.\s?(?P<month>\d\d?)\.\s?{_YEAR}",
        r"(?<![\w.])(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>[012]\d)(?!\.\d)",
        rf"(?P<day>\d\d?)(?P<either>[-/])(?P<month>\d\d?)(?P=either){_YEAR}",
    )
]
_MAY_HOLD_A_DAY = re.compile(r"(?:19|20)\d\d|\d\.\d\d\.\d|[〇○零一二三四五六七八九]年|令和|平成")
_LONGEST = 25
_DIGITS_ONLY = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?\d{4,6})?(?!\d)")
_IN_URL = re.compile(r"[/_=-]t?((?:19|20)\d\d)(?:[-/_](\d\d?|[a-z]{3})[-/_](\d\d?)|[-/]?(\d\d)/?(\d\d))(?![^\W_])")


class Day(NamedTuple):
    """A day, and where it stands in a text."""

    start: int
    end: int
    iso: str


def day_in(text: str, locale: str = "", future: bool = False) -> str | None:
    """Return the first day in a short text. 03/04/2020 is read only if a `locale` says which is the month.

    Nothing is published in the `future`, so such a day is passed over unless it is asked for.
    """
    if digits := _DIGITS_ONLY.match(text):
        return _checked(*digits.groups(), future=future)
    return next((day.iso for day in days_in(text, locale, future)), None)


def days_in(text: str, locale: str = "", future: bool = False) -> list[Day]:
    found: list[Day] = []
    for day in sorted(_all_readings(text, locale, future)):
        if not found or day.start >= found[-1].end:
            found.append(day)
    return found


def whole_day(text: str) -> str | None:
    """Return the day that a text is, if it is nothing more."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return date.fromisoformat(text).isoformat()
    days = days_in(text) if len(text) < 30 else []
    return days[0].iso if days and days[0].start == 0 and text[days[0].end :] in ("", "日") else None


def day_in_url(url: str) -> str | None:
    match = _IN_URL.search(url.partition("?")[0])
    return _checked(*filter(None, match.groups())) if match else None


def _all_readings(text: str, locale: str, future: bool) -> Iterator[Day]:
    # Trying every form is costly, so they are tried only around what may be a year.
    years = [year.start() for year in _MAY_HOLD_A_DAY.finditer(text)]
    for form in _FORMS if years else ():
        for match in form.finditer(text, max(years[0] - _LONGEST, 0), years[-1] + _LONGEST):
            year, month, day = match.group("year", "month", "day")
            if "either" in form.groupindex and int(day) <= 12 and int(day) != int(month):
                if int(month) > 12 or locale == "en-us":
                    month, day = day, month
                elif locale in ("", "en"):
                    continue
            if iso := _checked(_full_year(year), _month(month, locale), day, future=future):
                yield Day(match.start(), match.end(), iso)


def _full_year(written: str) -> str:
    if written[:2] in _ERAS:
        return str(_ERAS[written[:2]] + int(written[2:].replace("元", "1")))
    return written if len(written) == 4 else f"20{written}"


def _month(written: str, locale: str) -> str:
    """Return the number of a month that a locale's language names, or else the month as it is written."""
    language, name = locale[:3].rstrip("-_"), written.lower()
    # "Listopada" is November in Polish, but October in Croatian.
    if name.isdigit() or language in ("", "en", "zh") or (language in _USUAL_LANGUAGES and name in _MONTHS):
        return written
    return str(month_numbers(language).get(name, written))


def _checked(year: str, month: str, day: str, *, future: bool = False) -> str | None:
    """Return a day as YYYY-MM-DD, or None if it is impossible, too late or a program's placeholder."""
    with suppress(ValueError):
        found = date(_number(year), _MONTHS.get(month.lower()) or _number(month), _number(day))
        if (future or (found - date.today()).days <= 1) and found.year > 1900 and found != date(1970, 1, 1):
            return found.isoformat()
    return None


def _number(written: str) -> int:
    tens, ten, ones = written.translate(_NUMERALS).partition("十")
    return int(tens or 1) * 10 + int(ones or 0) if ten else int(tens)
