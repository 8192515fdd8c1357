"""Decides which sites are worth more than their links, and has their listings read and their search forms filled."""

from dataclasses import dataclass, replace

from cachetools import LRUCache

from focused import urls
from focused.analysis import directives
from focused.analysis.forms import has_form
from focused.discovery.search_forms import SearchForms
from focused.discovery.sitemap_queue import PAGES_FOR_ONE, SitemapQueue, site_of
from focused.discovery.sitemaps import Sitemaps
from focused.engine.dispatcher import Dispatcher
from focused.engine.judge import Judge, Judgement
from focused.frontier.contract import Facts
from focused.frontier.entries import Entry
from focused.links.prioritizer import LinkPrioritizer
from focused.project.stored_crawl import reread
from focused.records import Outcome, Page, Response
from focused.storage.pages import PageStore, StoredPage
from focused.topic.options import Options

_PROMISING = 2
"""On-topic pages. One is enough if it is a seed."""
_LOOKS = 12
"""A site's feeds and search box are in its template, so its first pages show them."""


@dataclass
class _Site:
    opened: bool = False
    looks_at_heads: int = 0
    looks_at_forms: int = 0
    kept: int = 0


class Discovery:
    def __init__(self, dispatcher: Dispatcher, prioritizer: LinkPrioritizer, judge: Judge, options: Options) -> None:
        self._dispatcher = dispatcher
        self._facts = dispatcher.frontier.facts
        self._options = options
        self._queue = SitemapQueue(dispatcher, options)
        self.forms = SearchForms(dispatcher, prioritizer, judge)
        self.listings = Sitemaps(dispatcher, prioritizer, self._queue, options)
        self._sites: LRUCache[str, _Site] = LRUCache(10_000)
        self._idle_at: tuple[int, int] | None = None
        # An earlier run's searches may have left pages of results in the frontier.
        self._screening = options.search_forms or bool(self._facts.get("form used"))
        if self._screening and not options.search_forms:
            dispatcher.is_unwanted_search = self.forms.is_search

    def catch_up(self, store: PageStore, notes: Facts) -> None:
        """Where an option has been turned on since the last run, look at the sites whose pages came before."""
        wanted = {name for name in ("sitemaps", "search_forms") if getattr(self._options, name)}
        before = set(notes.get("discovering by", "").split())
        notes.put("discovering by", " ".join(sorted(wanted)))
        telling: dict[str, list[StoredPage]] = {}
        for row in store.pages() if wanted - before else []:
            if row.outcome == Outcome.KEPT or not row.depth:
                rows = telling.setdefault(urls.origin(row.url), [])
                rows += [row] * (len(rows) < _PROMISING)
        for origin, rows in telling.items():
            for response, page in filter(
                None, (reread(store, row, self._dispatcher.fetch_settings.agent) for row in rows)
            ):
                self._look(_Site(), response, page)
            promise = sum(row.outcome == Outcome.KEPT for row in rows) + any(not row.depth for row in rows)
            self._note_promise(origin, max(promise - self._promise(origin), 0), min(row.depth for row in rows))
            if promise >= _PROMISING:
                self._open(origin)

    def screen(self, entry: Entry, page: Page, judgement: Judgement) -> tuple[Page, Judgement]:
        """A page of search results is followed, but is no item. With no body stored, it can't become one later."""
        if not (self._screening and self.forms.gave(entry)) or judgement.outcome == Outcome.CHALLENGE:
            return page, judgement
        judgement = replace(judgement, outcome=Outcome.NOINDEX, reason="it lists search results", sways_threshold=False)
        return replace(page, noindex=True), judgement

    def observe(self, entry: Entry, response: Response, page: Page, kept: bool) -> None:
        """Call before the page's lease is ended, so that a kill loses nothing of this."""
        options = self._options
        origin = urls.origin(entry.url)
        if not (options.sitemaps or options.search_forms):
            return
        site = self._sites.get(origin) or self._sites.setdefault(origin, _Site())
        news = self._look(site, response, page)
        if kept and options.search_forms:
            self.forms.credit(entry, page)
        if not site.opened and (kept or news or not entry.depth):
            promise = self._promise(origin)
            gain = kept + (not entry.depth and (kept or not promise))
            self._note_promise(origin, gain, entry.depth)
            # Read again, since another worker may have counted a page meanwhile.
            site.opened = news = self._promise(origin) >= _PROMISING
        if site.opened and news:
            self._open(origin, page.text)
        site.kept += kept
        if kept and options.sitemaps and site.kept % PAGES_FOR_ONE == 0:
            self._queue.reward(site_of(origin))

    def _promise(self, origin: str) -> int:
        return int(self._facts.get(f"listing promise {origin}", 0))

    def _note_promise(self, origin: str, gain: int, depth: int) -> None:
        if gain:
            self._facts.count(f"listing promise {origin}", gain)
            self._facts.put(name := f"listing depth {origin}", min(depth, self._facts.get(name, depth)))

    def _look(self, site: _Site, response: Response, page: Page) -> bool:
        """Note a page's feeds and search form. Gives whether any is new."""
        robots = response.headers.get("x-robots-tag")
        news = False
        if robots and "nofollow" in directives.robots_directives(
            robots.split("\n"), self._dispatcher.fetch_settings.agent
        ):
            return False
        if self._options.sitemaps and site.looks_at_heads < _LOOKS:
            site.looks_at_heads += 1
            news = self._queue.note(page)
        if self._options.search_forms and site.looks_at_forms < _LOOKS and has_form(page):
            found = self.forms.note(page)
            site.looks_at_forms += _LOOKS if found else 1
            news = news or found
        return news

    def _open(self, origin: str, text: str = "") -> None:
        depth = self._facts.get(f"listing depth {origin}", 0)
        if self._options.sitemaps:
            self._queue.open(origin, depth)
        if self._options.search_forms:
            self.forms.open(origin, depth, text)

    def last_resort(self) -> bool:
        """No link is left, so try what was not worth it while there were. Gives whether that has made work."""
        # A worker may ask again and again while it waits for start URLs.
        if self._idle_at == (progress := (self._dispatcher.frontier.attempted, self.listings.read)):
            return False
        steps = [self._open_doubtful, *[self._queue.go_on, self.listings.read_on] * self._options.sitemaps]
        for step in steps:
            step()
            if self._dispatcher.ending() is None:
                return True
        self._idle_at = progress
        return False

    def _open_doubtful(self) -> None:
        """The sites of off-topic seeds, and those with one on-topic page."""
        for origin in self._facts.under("listing promise "):
            self._open(origin)
