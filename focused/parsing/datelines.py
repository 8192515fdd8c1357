"""Tells a line that dates its page from one that only mentions a day."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache

from focused.languages.wording import pattern_for
from focused.parsing.days import day_in_url, days_in
from focused.parsing.language import language_of

MAX_LINE = 250

_OTHER_DAY = re.compile(
    r"(?i)(?:\b(?:born|died|due|deadline|since|until|joined|registered|registriert|seit|bis|retrieved|accessed"
    r"|abgerufen|expires|when|starts?|ends?|version|today is|heute ist)\b"
    r"|今天|截止|截至|注册|出生|成立|有效期|活动时间|会议时间)[^\d|]{0,15}$|\d\s\(\s?$"
)
_COPYRIGHT = re.compile(r"(?i)©|\(c\)|copyright|版权|rights reserved")
# A press release opens with its place and day.
_PLACE = re.compile(r"\(?[A-ZÄÖÜ][\w./ -]{2,30}(?:, (?:[A-Z][\w.]+, )?(?:den |le )?| \()")
_AFTER_PLACE = re.compile(r"\)?\s*[-–—:/(]|\.\s[A-ZÄÖÜ]")
_SENTENCE = re.compile(r"[，。]|(?:(?<!\S)[a-zß-ÿ]{2,}[ ,]+){3}|[a-z]{4}[.!?]$")
_CREDITS = re.compile(r"(?i)\b(?:by|von|par|por)\s|来源|來源|作者")
_TIME = re.compile(r"\d:\d\d")
_MOST_OTHER_WORDS = 4
_FIRST_WEB_YEAR = "1991"
_WORD = re.compile(r"[\u3400-\u9fff]{1,2}|[^\W\d_]{3,}")


class Strength(IntEnum):
    """How surely a day in a line is the day of publication."""

    UPDATED = 1
    BARE = 2
    LABELLED = 3


def dateline_days(line: str, locale: str = "") -> Iterator[tuple[str, Strength]]:
    start = 0
    for day in days_in(line[:MAX_LINE], locale):
        before, after = line[start : day.start], line[day.end :]
        start = day.end
        if _COPYRIGHT.search(before):
            return
        if day.iso < _FIRST_WEB_YEAR and not _published().search(before):
            continue
        if _PLACE.fullmatch(before) and _AFTER_PLACE.match(after) and not _OTHER_DAY.search(before):
            yield day.iso, Strength.BARE
        elif len(line) > MAX_LINE:
            return
        elif _updated().search(before):
            yield day.iso, Strength.UPDATED
        elif _published().search(before) and len(_WORD.findall(_published().sub("", before).rpartition("\t")[2])) < 4:
            yield day.iso, Strength.LABELLED
        elif not _OTHER_DAY.search(before) and not _COPYRIGHT.search(after) and _stands_apart(before, after):
            yield day.iso, Strength.BARE


@cache
def _published() -> re.Pattern[str]:
    """Return the pattern of what leads up to a day of publication, in any language."""
    spaced = pattern_for(lambda row: row.published if row.spaced else ())
    unspaced = pattern_for(lambda row: () if row.spaced else row.published)
    by = pattern_for(lambda row: row.by)
    # A preposition and a weekday may come between.
    between = r"\W*(?:[^\W\d]{1,2}\b|date)?\W*(?:[^\W\d]{3,10}\W+)?"
    return re.compile(rf"(?i)(?:\b{spaced}\b(?:\s+(?:{by}|in)\s[^\d]{{1,50}}|{between})|{unspaced}\W*)$")


@cache
def _updated() -> re.Pattern[str]:
    return re.compile(pattern_for(lambda row: row.updated) + r"\D{0,20}$")


def _stands_apart(before: str, after: str) -> bool:
    """Return whether a day stands outside any sentence. A tab or a bar separates the pieces of a line."""
    piece = re.split(r"[\t|·•]", before)[-1] + " " + re.split(r"[\t|·•]", after)[0]
    if _SENTENCE.search(f"{before}0{after}".replace("\t", " ")):
        return False
    return len(_WORD.findall(piece)) <= _MOST_OTHER_WORDS or bool(_CREDITS.search(piece) or _TIME.search(piece))


def document_day(url: str, text: str) -> str | None:
    """Return the day of a text without markup, from its URL or its first lines."""
    language = language_of(text)
    days = (day for line in text[:MAX_LINE].splitlines() for day, _ in dateline_days(line.strip(), language))
    return day_in_url(url) or next(days, None)
