"""Finds the link to the next part of an article that is split over pages."""

import re
from html import unescape
from typing import NamedTuple

from focused import urls
from focused.records import Page

MAX_PARTS = 50
_NEXT_PAGE = re.compile(
    r"(?i)\W*(?:下一?[页頁]|[后後]一?[页頁]|次のページ|next page|nächste seite|page suivante|página siguiente)\W*"
)
_NEXT = re.compile(r"(?i)\W*(?:next|continued?|weiter|suivant|siguiente|下一[张張]|[>›»→]+)\W*")
_NUMBER = re.compile(
    r"(?i)(?:[_-]p?|/|[_/-]page[_/-]?)(\d\d?)(?=(?:\.\w{2,5}|/)?(?:$|\?))|[?&](?:page|paged|pageno|pagenum|pn|pg|p|seite)=(\d\d?)(?=$|&)"
)
_REL_NEXT = re.compile(
    r"""(?i)<(?:a|link)\s(?=[^<>]{0,500}?\brel=["']?next\b)[^<>]{0,500}?\bhref=(?:"([^"]*)|'([^']*)|([^\s>]+))"""
)
_PART_IN_A_TITLE = re.compile(
    r"(?i)[(（\[【]\s*\d\d?(?:\s*/\s*\d+)?\s*[)）\]】]|第\s*\d+\s*[页頁]|\b(?:page|seite|part)\s*\d\d?(?:\s*(?:of|von|/)\s*\d+)?|\(continued\)"
)


class NextPart(NamedTuple):
    """A page that may go on where another ends. Only its headline can settle that."""

    url: str
    likely: bool
    """If not, it may as well be the next post or chapter."""


def next_part(page: Page) -> NextPart | None:
    stem, number = _stem_and_number(page.url)
    marked = _REL_NEXT.search(page.markup)
    rel_next = marked and urls.fetchable(unescape(marked[1] or marked[2] or marked[3] or ""), page.url)
    anchors = [(link.url, link.anchor) for link in page.links] + (
        [(rel_next, "next")] if rel_next and page.links else []
    )
    worded = None
    for url, anchor in anchors:
        says_page = _NEXT_PAGE.fullmatch(anchor)
        if says_page or _NEXT.fullmatch(anchor) or anchor.strip("[]【】第页頁 ") in ("2", str(number + 1)):
            # A first part's address may end in a number of its own.
            if _stem_and_number(url) in ((stem, number + 1), (_bare(page.url), 2)):
                return NextPart(url, likely=True)
            if url != page.url and worded is None and (says_page or url == rel_next):
                worded = NextPart(url, likely=bool(says_page))
    return worded


def headline_of_all_parts(title: str) -> str:
    """What the headlines of one article's parts have in common."""
    return "".join(re.findall(r"\w", _PART_IN_A_TITLE.sub("", title).casefold()))


def _stem_and_number(url: str) -> tuple[str, int]:
    if not (match := _NUMBER.search(url)):
        return _bare(url), 1
    return _bare(url[: match.start()] + url[match.end() :]), int(match[1] or match[2])


def _bare(url: str) -> str:
    return re.sub(r"\W", "", url)
