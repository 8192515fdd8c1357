"""Finds the link to the next part of an article that is split over pages."""

import re
from functools import cache
from html import unescape
from typing import NamedTuple

from focused import urls
from focused.languages.wording import Words, pattern_for, rows_for
from focused.records import ParsedPage

MAX_PARTS = 50
_WORDS = re.compile(r"\w.*\w|\w")
_ARROW = re.compile(r"\W*[>›»→]\W*")
_LONGEST_ANCHOR = 40
_NUMBER = re.compile(
    r"(?i)(?:[_-]p?|/|[_/-]page[_/-]?)(\d\d?)(?=(?:\.\w{2,5}|/)?(?:$|\?))|[?&](?:page|paged|pageno|pagenum|pn|pg|p|seite|pagina|strona|sida|sayfa)=(\d\d?)(?=$|&)"
)
# This one is searched for in a tenth of the time, and spares most pages the next.
_SAYS_NEXT = re.compile(r"""=["']?(?i:next)""")
_REL_NEXT = re.compile(
    r"""(?i)<(?:a|link)\s(?=[^<>]{0,500}?\brel=["']?next\b)[^<>]{0,500}?\bhref=(?:"([^"]*)|'([^']*)|([^\s>]+))"""
)
_NAMES_A_PAGE = re.compile(r"(?i)page|pn=|pg=|seite|pagina|strona|sida|sayfa")
_ARCHIVE_PAGE = re.compile(
    r"(?i)//[^/]+(?:/blog)?(?:/\d{4}(?:/\d\d?){0,2})?/(?:page/|\?paged=)\d+/?$"
    r"|/(?:tags?|category|categories|author|archives?)/(?:[^?]*/)?page/\d+/?$|[?&]paged=\d"
)


class _Signs(NamedTuple):
    """The words of pagination, in all the table's languages. A site's template need not be in its page's."""

    next_page: Words
    next: Words
    next_post: re.Pattern[str]
    page_in_a_title: re.Pattern[str]
    part_in_a_title: re.Pattern[str]


@cache
def _signs() -> _Signs:
    page = pattern_for(lambda row: row.page_number)
    return _Signs(
        frozenset(anchor for row in rows_for(None) for anchor in row.next_page),
        frozenset(anchor for row in rows_for(None) for anchor in row.next),
        re.compile(pattern_for(lambda row: row.next_post)),
        re.compile(rf"{page}|[(（\[【]\s*\d\d?\s*/\s*\d"),
        re.compile(
            r"(?i)[(（\[【]\s*\d\d?(?:\s*/\s*\d+)?\s*[)）\]】]"
            rf"|(?:{page}|\bpart\s*\d\d?)(?:\s*(?:[^\W\d]{{1,3}}\b|/)\s*\d+)?"
        ),
    )


class NextPart(NamedTuple):
    """A page that may go on where another ends. Its headline and its date settle that."""

    url: str
    likely: bool
    """If not, it may as well be the next post or chapter."""


def next_part(page: ParsedPage, is_part: bool = False) -> NextPart | None:
    """Return the link to what may be a page's next part. `is_part` says that the page itself continues another."""
    stem, number = _stem_and_number(page.url)
    marked = _SAYS_NEXT.search(page.markup) and _REL_NEXT.search(page.markup)
    rel_next = marked and urls.fetchable(unescape(marked[1] or marked[2] or marked[3] or ""), page.url)
    anchors = [(link.url, link.anchor) for link in page.links] + (
        [(rel_next, "next")] if rel_next and page.links else []
    )
    worded = None
    signs = _signs()
    for url, anchor in anchors:
        if len(anchor) > _LONGEST_ANCHOR:
            continue
        # A Turkish İ leaves its dot behind in lower case.
        words = _WORDS.search(anchor.replace("İ", "i").lower())
        says_page = words is not None and words[0] in signs.next_page
        says_next = words[0] in signs.next if words else _ARROW.fullmatch(anchor)
        says_number = anchor.strip("[]【】第页頁 ") in ("2", str(number + 1))
        if not (says_page or says_number or says_next) or _is_no_part(url, page):
            continue
        # A first part's address may end in a number of its own.
        is_numbered = _stem_and_number(url) in ((stem, number + 1), (_bare(page.url), 2))
        if is_numbered and (says_page or says_number or is_part or _is_page_address(url, page.url)):
            return NextPart(url, likely=True)
        if (says_page or is_numbered or url == rel_next) and (worded is None or says_page > worded.likely):
            worded = NextPart(url, likely=says_page)
    return worded


def _is_no_part(url: str, page: ParsedPage) -> bool:
    """Return whether a URL is the page's own, the next page of an archive, or what the page calls the next post."""
    if url == page.url or _ARCHIVE_PAGE.search(url):
        return True
    return any(link.url == url and _signs().next_post.search(link.anchor) for link in page.links)


def _is_page_address(url: str, earlier: str) -> bool:
    """Return whether the number in a URL counts pages. Posts are numbered too, as /notes/7 and /notes-2/ are."""
    match = _NUMBER.search(url)
    if match is None:
        return False
    is_added = _stem_and_number(url) == (_bare(earlier), 2) and not match[0].startswith("-")
    return is_added or _NAMES_A_PAGE.search(match[0]) is not None


def has_page_number(title: str) -> bool:
    """Return whether a title says that it is a further page, as "Page 2" does and "Part 2" does not."""
    return _signs().page_in_a_title.search(title) is not None


def headline_of_all_parts(title: str) -> str:
    """Return a headline's letters without its page number, which are the same for all of an article's parts."""
    return "".join(re.findall(r"\w", _signs().part_in_a_title.sub("", title).casefold()))


def _stem_and_number(url: str) -> tuple[str, int]:
    if not (match := _NUMBER.search(url)):
        return _bare(url), 1
    return _bare(url[: match.start()] + url[match.end() :]), int(match[1] or match[2])


def _bare(url: str) -> str:
    return re.sub(r"\W", "", url)
