"""Who wrote a page and when, as far as its markup or its URL says."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

_AUTHORS = ("author", "article:author", "dc.creator", "citation_author", "parsely-author", "byl")
_DATES = (
    *("article:published_time", "datepublished", "og:published_time", "pubdate", "publishdate", "publish_date"),
    *("dc.date", "dc.date.issued", "dcterms.created", "citation_publication_date", "citation_date", "date"),
)
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-/.年](\d\d?)[-/.月](\d\d?)|[-/]?(\d\d)(\d\d))(?!\d)")
_LINKED_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]*)')
_LINKED_AUTHOR = re.compile(r'"author"\s*:\s*\[?\s*(?:\{[^{}]{0,500}?"name"\s*:\s*)?"([^"\\]+)"')
_DATELINE = 200


def byline(meta: Mapping[str, str], document: Any, url: str, text: str) -> tuple[str | None, str | None]:
    """The author, and the day of publication as YYYY-MM-DD. `meta` has the page's meta tags by lower-case name."""
    nodes = document.query_selector_all('script[type="application/ld+json"], time[datetime]')[:20]
    linked = " ".join(node.text for node in nodes if node.tag == "script")
    times = [node.getattr("datetime") for node in nodes if node.tag == "time"]
    authors = [*(meta.get(name, "") for name in _AUTHORS), *_LINKED_AUTHOR.findall(linked)]
    # A page with many times is a list of other pages.
    dates = [
        *(meta.get(name, "") for name in _DATES),
        *_LINKED_DATE.findall(linked),
        *times[: len(times) < 4],
        url,
        text[:_DATELINE],
    ]
    author = next((" ".join(name.split())[:100] for name in authors if name.strip() and "://" not in name), None)
    return author, day_in(*dates)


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
