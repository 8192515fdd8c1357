"""Tells whether two versions of a page say the same, though a clock, a counter or an advert may differ."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

from focused.extract.clocks import without_clocks
from focused.parsing.scripts import needs_scripts
from focused.project.stored_crawl import parse_stored
from focused.records import ParsedPage
from focused.storage.pages import PageStore, StoredPage

_LONGEST_ADVERT = 200
_PLACEHOLDER = 600
_ADVERT = re.compile(r"(?i)\W*(?:advert(?:isement)?|sponsored|promoted|ad(?=\W*[:|–—-]))\b|\W*(?:广告|推广|赞助)\W")
_DOWN = re.compile(
    r"(?i)maintenance|(?:temporarily|service|currently) unavailable|back (?:soon|shortly)|try again later|bad gateway"
    r"|just a moment|checking your browser"
    r"|(?:database|server) (?:error|connection)|维护|升级中|稍后[再重]|服务器(?:繁忙|错误)|暂时无法"
)
_PARKED_PAGE = 3_000
_PARKED = re.compile(
    r"(?i)domain (?:name )?(?:\S+ )?(?:is|may be|might be) (?:for sale|parked)|(?:buy|purchase|get) this domain"
    r"|domain (?:name )?(?:has )?expired|(?:page|domain) is parked|parked (?:free|domain)|welcome to nginx"
    r"|apache2? (?:\w+ )?(?:default|server test) page|^\W*it works|default web ?(?:site )?page"
    r"|site (?:is )?not configured"
    r"|account (?:has been )?suspended|(?:site|page) is (?:under construction|coming soon)|session (?:has )?expired"
    r"|域名.{0,6}(?:出售|转让|[到过]期)|网站.{0,4}(?:建设中|[到过]期|暂停|未备案)|没有找到站点|登录.{0,2}(?:过期|失效)"
)


def say_the_same(old: ParsedPage, new: ParsedPage) -> bool:
    return _said(old) == _said(new)


def differ_only_in_template(
    old: ParsedPage,
    new: ParsedPage,
    strip_repeated: Callable[[ParsedPage], ParsedPage],
    items: Callable[[], Iterable[tuple[str, str]]],
) -> bool:
    """Return whether two versions say the same, apart from repeated lines that are in neither's item.

    `items` gives the title and the text of the item of each version, or nothing if the page is no item.
    """
    if say_the_same(old, new):
        return True
    if not say_the_same(strip_repeated(old), strip_repeated(new)):
        return False
    said = [
        _said(replace(page, title=title, text=text)) for page, (title, text) in zip((old, new), items(), strict=False)
    ]
    return not said or said[0] == said[1]


def are_the_same(
    store: PageStore,
    old: StoredPage,
    other: PageStore,
    new: StoredPage,
    strip_template: Callable[[ParsedPage], ParsedPage],
) -> bool:
    """Return whether two versions of a page, each in a store of its own, say the same."""
    if store.details.scraped(old.key) != other.details.scraped(new.key):
        return False
    if old.digest == new.digest:
        return True
    if store.details.get(old.key).values != other.details.get(new.key).values:
        return False
    before = parse_stored(store, old)
    after = parse_stored(other, new)
    if before is None or after is None:
        return False
    items = [(old.title, store.text(old.key) or ""), (new.title, other.text(new.key) or "")]
    return differ_only_in_template(before, after, strip_template, lambda: items if old.outcome == new.outcome else [])


def stands_in_for_the_site(page: ParsedPage) -> bool:
    """Return whether a page is an outage notice, a parking page or an empty shell, despite its status 200."""
    is_notice = len(page.text.encode()) < _PLACEHOLDER and _DOWN.search(f"{page.title} {page.text}")
    is_parked = len(page.text.encode()) < _PARKED_PAGE and _PARKED.search(f"{page.title} {page.text}")
    return bool(is_notice or is_parked) or not page.text or needs_scripts(page)


def _said(page: ParsedPage) -> Counter[str]:
    """Count a page's lines. Those that are only a link are left out as teasers, unless there are no others."""
    anchors = {link.anchor for link in page.links}
    lines = [" ".join(line.split()) for line in page.text.split("\n")]
    own = [line for line in lines if line not in anchors]
    said = list(filter(None, map(_steady, own))) or filter(None, map(_steady, lines))
    return Counter([_steady(page.title), *said])


def _steady(line: str) -> str:
    """Return a line without what changes by itself: adverts, counters and clocks."""
    return "" if len(line) < _LONGEST_ADVERT and _ADVERT.match(line) else without_clocks(line)
