"""Takes the names out of a byline."""

import re
from functools import cache

from focused.languages.wording import pattern_for

MAX_NAMES = 200

_AFTER_NAMES = re.compile(
    r"\s[-–—/]\s|[|｜·•(（]\s|[|｜(（]|,?\s(?:on|am|in|at|le|el|em|vom|für|for|[Uu]pdated|[Pp]ublished|[Pp]osted)\b"
    r"|\d{4}[-./年]|\s(?:il|op|den|w)\s\d|[,\s]\s*(?:\d|@|[A-Z][a-z]+\.? \d)|\S*[:：]|(?:责任)?编辑\s|责编"
)
_NO_NAME = re.compile(
    r"(?i)://|^www\.|@|^/|[{}<>]|^[\W\d]*$|^(?:admin\w*|webmaster|unknown|anonymous|none|null|(?:super )?user"
    r"|(?:no )?author|editor|佚名|未知|不详|匿名|管理员)$|责任编辑|责编|^编辑"
)
_MOST_WORDS = 6


def names_in(*bylines: str) -> str | None:
    """Return the names in bylines, joined by semicolons, without "By", the date and whatever follows."""
    names = (_names(byline) for byline in bylines)
    return "; ".join(dict.fromkeys(filter(None, names)))[:MAX_NAMES] or None


def by_pattern(language: str | None = None) -> str:
    """Return a pattern for what comes before the names in a byline, such as "Written by" or "Author:"."""
    before = pattern_for(lambda row: row.before_by)
    by = pattern_for(lambda row: row.by + row.local_by if language in (None, row.language) else row.by)
    author = pattern_for(lambda row: row.author)
    return rf"(?:(?:{before}\s+)?{by}\b\s*:?|{author}\s*[:：/／|｜丨])"


@cache
def _labels() -> re.Pattern[str]:
    """Return the pattern of what stands before or after a name, in any language."""
    after = pattern_for(lambda row: row.after_author)
    return re.compile(rf"(?i)^\W*(?:{by_pattern()}|(?:author|autor(?:in)?|автор|作者)(?:\s|$))\s*|\s{after}(?!\w).*")


def _names(byline: str) -> str | None:
    text = _labels().sub("", " ".join(byline[: 2 * MAX_NAMES].split()))
    if "://" in text:
        return None
    text = _AFTER_NAMES.split(text, maxsplit=1)[0].strip(" ,;:-–—/·•")
    people = re.split(r"\s*[,;，、]\s*|\s(?:and|und|et|y|&)\s", text)
    if _NO_NAME.search(text) or any(len(person.split()) > _MOST_WORDS for person in people):
        return None
    return "; ".join(re.split(r",?\s(?:and|und)\s", text))
