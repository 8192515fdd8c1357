"""Has a rendered list load one screenful after another, for as long as they bring links that are worth having."""

from functools import partial
from html import escape
from typing import TYPE_CHECKING

from focused import urls
from focused.engine.unfinished_pages import Cause, UnfinishedPages
from focused.frontier.entries import Entry
from focused.frontier.series import further_pages
from focused.parsing import load_more
from focused.parsing.actions import leads_to_action
from focused.parsing.limits import MAX_LINKS
from focused.parsing.load_more import Control
from focused.parsing.page import parse_markup
from focused.records import Link, ParsedPage
from focused.scrapy_app.rendering.layouts import Layouts
from focused.scrapy_app.rendering.resources import PageLoad
from focused.scrapy_app.run import Run

if TYPE_CHECKING:
    from focused.scrapy_app.rendering.tab import Tab

_POOR_IN_A_ROW = 3
"""The number of screenfuls with no link worth having after which a list is left."""
_PATIENCE = 2.0
"""The seconds for which a list that is known to grow may show nothing new, as while its script waits on a timer."""
_MORE_TEXT = 200
_SCROLLING = ""


def has_numbered_pages(page: ParsedPage) -> bool:
    """Return whether a list links to further pages of its own, which the crawl can walk with no browser."""
    return any(urls.key(link.url) != urls.key(page.url) for link in further_pages(page.url, page.links))


class Screenfuls:
    """Scrolls one page or presses its "Load more", and gathers the links of all that it shows."""

    def __init__(self, run: Run, entry: Entry, served: ParsedPage, load: PageLoad, layouts: Layouts) -> None:
        self._run = run
        self._served = served
        self._layouts = layouts
        self._entry = entry
        self._load = load
        self._max_size = load.max_size
        self._unfinished = None if served.nofollow else run.mode.unfinished
        self._markup = ""
        self._page = ParsedPage(entry.url)
        self._links: dict[str, Link] = {}
        self._cause: Cause | None = None
        self._is_charged = False
        self._count = 0
        self._first: tuple[str, ParsedPage] | None = None
        self._gained = 0
        self._has_asked = False

    def html(self) -> str:
        """Return the latest markup, with the links that have come and gone, or "" if the page has shown nothing yet."""
        markup, page = self._first or (self._markup, self._page)
        shown = {link.url for link in page.links}
        gone = (link for url, link in self._links.items() if url not in shown)
        rows = "".join(f'<li><a href="{escape(link.url)}">{escape(link.anchor)}</a></li>' for link in gone)
        return f"{markup}<nav><ul>{rows}</ul></nav>" if rows else markup

    async def load(self, tab: "Tab") -> None:
        self._markup = await tab.html()
        if not self._unfinished or self._load.leads_to or self._load.logged_out or self._is_full():
            return
        self._read()
        first = self._page
        if (
            first.nofollow
            or has_numbered_pages(first)
            or (self._entry.depth and self._layouts.was_tried_in_vain(first))
        ):
            return
        if load_more.is_article(first):
            # What is loaded below an article is no part of it, so only the links are kept.
            self._first = self._markup, first
        await self._grow(tab, self._unfinished)
        if self._has_asked or self._load.is_list:
            self._layouts.record_try([self._served, first], gained=self._gained > 0)

    async def finish(self) -> None:
        """Record whether the page has more to load than it did in the time that it was allowed."""
        if unfinished := self._unfinished:
            await self._refund(unfinished)
            await self._run.do(partial(unfinished.note, self._entry, self._cause, self._count, self._load.list_time))

    async def _grow(self, tab: "Tab", unfinished: UnfinishedPages) -> None:
        do = self._run.do
        entry = self._entry
        if not await self._ways(tab, set()):
            return
        seems_to_grow = self._load.is_list or load_more.has_more(self._page, is_seed=not entry.depth)
        # An earlier run has paid for these, and has their links.
        paid = await do(partial(unfinished.screenfuls_paid, entry)) or 0
        wanted = await do(partial(unfinished.count_wanted, entry, self._page.links)) or 0
        # A list that shows nothing new on a revisit is unlikely to have it further down.
        poor = _POOR_IN_A_ROW - 1 if entry.value is not None and not wanted else 0
        spent: set[str] = set()
        way: str | None = None
        while poor < _POOR_IN_A_ROW and (ways := await self._ways(tab, spent)):
            way = way if way is not None and way in ways else next(iter(ways))
            is_likely = seems_to_grow or self._count > 0 or way != _SCROLLING
            self._cause = Cause.LIMIT if is_likely else None
            if self._is_full() or not self._load.begin_screenful():
                return
            self._cause = Cause.CUT_SHORT if is_likely else None
            if self._count >= paid:
                self._is_charged = bool(await do(partial(unfinished.charge, entry, wanted + self._gained)))
                if not self._is_charged:
                    return
            new = await self._next(tab, ways[way], _PATIENCE if is_likely and not spent else 0.0)
            if new is None and self._load.was_put_off:
                return
            if new is None:
                spent.add(way)
                await self._refund(unfinished)
                continue
            self._is_charged = False
            self._count += 1
            # Some lists scroll a few times, and then show a button.
            spent.clear()
            gain = await do(partial(unfinished.count_wanted, entry, new)) or 0
            self._gained += gain
            poor = 0 if gain or self._count <= paid else poor + 1
        self._cause = None

    async def _ways(self, tab: "Tab", spent: set[str]) -> dict[str, Control | None]:
        """Return by name the controls that may load more, and then None for scrolling if that may."""
        page = self._page
        ways: dict[str, Control | None] = {}
        for control in load_more.controls(page):
            ways.setdefault(control.name, control)
        grows = self._count > 0 or load_more.may_grow_on_scrolling(page, is_seed=not self._entry.depth)
        if _SCROLLING not in spent and grows and await tab.watches_scrolling():
            ways[_SCROLLING] = None
        return {name: control for name, control in ways.items() if name not in spent}

    async def _next(self, tab: "Tab", control: Control | None, patience: float) -> list[Link] | None:
        """Ask for a further screenful, and return its new links, or None if none came."""
        length = tab.text_length
        self._has_asked = True
        try:
            await tab.ask_for_more(control, patience)
        finally:
            # A button that opens another page is a link, and no redirect.
            target = urls.fetchable(self._load.leads_to or "")
            self._load.leads_to = None
        if target and not leads_to_action(target):
            self._links.setdefault(target, Link(target, control.label if control else ""))
        markup = await tab.html()
        if markup == self._markup or len(markup.encode(errors="replace")) > self._max_size:
            return None
        before = self._markup, self._page
        self._markup = markup
        new = self._read()
        if new or tab.text_length > length + _MORE_TEXT:
            return new
        # The page may have put an error in the place of its list.
        if tab.text_length < length - _MORE_TEXT:
            self._markup, self._page = before
        return None

    def _read(self) -> list[Link]:
        """Parse the latest markup, and return the links that it is the first to show."""
        self._page = parse_markup(self._markup, self._entry.url, agent=self._run.dispatcher.settings.agent)
        new = [link for link in self._page.links if link.url not in self._links]
        self._links.update((link.url, link) for link in sorted(new, key=lambda link: len(link.anchor)))
        return new

    def _is_full(self) -> bool:
        """Return whether another screenful may make the page too large to be stored or read whole."""
        links = max(len(self._links), len(self._page.links))
        return len(self._markup.encode(errors="replace")) > self._max_size / 2 or links > MAX_LINKS * 0.8

    async def _refund(self, unfinished: UnfinishedPages) -> None:
        if self._is_charged:
            self._is_charged = False
            await self._run.do(partial(unfinished.refund, self._entry))
