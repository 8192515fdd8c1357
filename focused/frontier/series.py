"""Recognises the numbered pages of one list, such as /news/, /news/page/2/ and /news/page/3/."""

import re
from collections.abc import Collection
from functools import lru_cache

from focused.frontier.evidence import Keys, key_of, place_keys
from focused.records import Link

YIELD = 0x5E71E5
"""A series' key with these bits flipped names the tally of its pages, and of the items that they have led to."""

_PAGE_NUMBER = re.compile(
    r"(?i)/(?:(?:page|seite)[/_-]?\d{1,4}|p[/_-]?(?P<after_p>\d\d?))(?:\.html?|/)?(?=$|\?)"
    r"|(?:(?<=/index)|(?<=/list))[_-]\d{1,4}(?=\.\w{2,5}$)"
    r"|(?<=[?&])(?:page|paged|pageno|pagenum|pn|pg|seite|start|offset)=\d{1,6}(?:&|$)"
)
_ENDING = re.compile(r"(?:/index\.\w{2,5}|[/?&]+)$")


def is_numbered(url: str) -> bool:
    return _page_number(url) is not None


def _page_number(url: str) -> re.Match[str] | None:
    """Find the part of a URL that numbers it. A bare p at the top of a site, as in /p/12, is a product or a post."""
    match = _PAGE_NUMBER.search(url)
    return None if match and match["after_p"] and url.count("/", 0, match.start()) < 3 else match


def _unnumbered(url: str) -> str:
    return _ENDING.sub("", _PAGE_NUMBER.sub("", url) if is_numbered(url) else url).replace("/?", "?")


@lru_cache(1_000)
def series_key(url: str) -> int:
    """Return the key that a list's first page shares with its numbered ones."""
    return key_of(f"series {_unnumbered(url)}")


def further_pages(page_url: str, links: Collection[Link]) -> list[Link]:
    """Return a page's links to the numbered pages of the list that it is one of."""
    own = series_key(page_url)
    start = _unnumbered(page_url).partition("?")[0]
    found = [
        link for link in links if link.url.startswith(start) and is_numbered(link.url) and series_key(link.url) == own
    ]
    return found if any(map(_is_surely_a_page, found)) else []


def _is_surely_a_page(link: Link) -> bool:
    """Return whether a numbered link is to a list's page. /shop/p/2 may be a product, unless a pager shows its 2."""
    match = _page_number(link.url)
    return match is not None and match["after_p"] in (None, link.anchor.strip())


def places_of(page_url: str, links: Collection[Link], in_series: bool) -> Keys:
    """Return the `place_keys` of a page's links. In a series, a list goes on from page to page under one key."""
    places = place_keys(page_url, [link.group for link in links])
    if in_series:
        own = series_key(page_url)
        places[:, 0] = [key_of(f"{own} {link.block}") for link in links]
    return places
