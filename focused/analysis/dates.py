"""Reads dates: those that users type, and those that stand in a page or its URL."""

import re
from datetime import UTC, date, datetime

EXAMPLES = "2025, 2025-03, 2025-03-31 or 2025-03-31T08:00+08:00"
DATELINE = 200
"""How far into a text its own date may stand."""

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-/.年](\d\d?)[-/.月](\d\d?)|[-/]?(\d\d)(\d\d))(?!\d)")
_DAY = re.compile(r"(\d{4})(?:[-/.年](\d\d?)(?:[-/.月](\d\d?))?)?[年月日]?")


def read_moment(value: date | str | None) -> datetime | None:
    """In UTC, which is also meant where no zone is given. A year, a month or a day stands for its start."""
    text = str(value or "").strip()
    try:
        if match := _DAY.fullmatch(text):
            return datetime(int(match[1]), int(match[2] or 1), int(match[3] or 1), tzinfo=UTC)
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def day_in(*texts: str) -> str | None:
    """The date in the first of these that has one, as YYYY-MM-DD."""
    return next(filter(None, map(_day, texts)), None)


def _day(text: str) -> str | None:
    if not (match := _DATE.search(text)):
        return None
    try:
        day = date(*(int(part) for part in match.groups() if part))
    except ValueError:
        return None
    return day.isoformat() if (day - date.today()).days <= 1 else None
