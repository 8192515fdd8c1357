"""Decides which sites are worth more than their links, and has their listings read and their search forms filled."""

from dataclasses import dataclass, replace

from cachetools import LRUCache

from focused import urls
from focused.crawl.fetcher import Fetcher
from focused.crawl.forms import Forms
from focused.crawl.judge import Judge, Judgement
from focused.crawl.listings import Listings
from focused.crawl.steering import Steering
from focused.frontier.entries import Entry
from focused.parse import directives
from focused.parse.forms import has_form
from focused.records import Outcome, Page, Response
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


class Discovery:
    def __init__(self, fetcher: Fetcher, steering: Steering, judge: Judge, options: Options) -> None:
        self._frontier, self._options, self._agent = fetcher.frontier, options, fetcher.manners.agent
        self.listings, self.forms = Listings(fetcher, steering, options), Forms(fetcher, steering, judge)
        self._sites: LRUCache[str, _Site] = LRUCache(10_000)
        self._idle_at: tuple[int, int] | None = None

    def screen(self, entry: Entry, page: Page, judgement: Judgement) -> tuple[Page, Judgement]:
        """A page of search results is followed, but is no item. With no body stored, it can't become one later."""
        if not (self._options.search_forms and self.forms.gave(entry)) or judgement.outcome == Outcome.CHALLENGE:
            return page, judgement
        judgement = replace(judgement, outcome=Outcome.NOINDEX, reason="it lists search results", sways_threshold=False)
        return replace(page, noindex=True), judgement

    def observe(self, entry: Entry, response: Response, page: Page, kept: bool) -> None:
        """Call before the page's lease is ended, so that a kill loses nothing of this."""
        options, origin = self._options, urls.origin(entry.url)
        if not (options.sitemaps or options.search_forms):
            return
        site = self._sites.get(origin) or self._sites.setdefault(origin, _Site())
        news = self._look(site, response, page)
        if kept and options.search_forms:
            self.forms.credit(entry, page)
        if not site.opened and (kept or news or not entry.depth):
            facts, name = self._frontier.facts, f"listing promise {origin}"
            gain = kept + (not entry.depth and (kept or facts.get(name) is None))
            if gain:
                facts.count(name, gain)
                depth = f"listing depth {origin}"
                facts.put(depth, min(entry.depth, facts.get(depth, entry.depth)))
            site.opened = news = facts.get(name, 0) >= _PROMISING
        if site.opened and news:
            self._open(origin, page.text)

    def _look(self, site: _Site, response: Response, page: Page) -> bool:
        """Note a page's feeds and search form. Gives whether any is new."""
        robots, news = response.headers.get("x-robots-tag"), False
        if robots and "nofollow" in directives.robots_directives(robots.split("\n"), self._agent):
            return False
        if self._options.sitemaps and site.looks_at_heads < _LOOKS:
            site.looks_at_heads += 1
            news = self.listings.note(page)
        if self._options.search_forms and site.looks_at_forms < _LOOKS and has_form(page):
            found = self.forms.note(page)
            site.looks_at_forms += _LOOKS if found else 1
            news = news or found
        return news

    def _open(self, origin: str, text: str = "") -> None:
        depth = self._frontier.facts.get(f"listing depth {origin}", 0)
        if self._options.sitemaps:
            self.listings.open(origin, depth)
        if self._options.search_forms:
            self.forms.open(origin, depth, text)

    def last_resort(self) -> bool:
        """No link is left, so try the sites of seeds, and those with one on-topic page. Gives whether there is work."""
        # A worker may ask again and again while it waits for start URLs.
        if self._idle_at == (progress := (self._frontier.attempted, self.listings.read)):
            return False
        self._idle_at = progress
        for origin in self._frontier.facts.under("listing promise "):
            self._open(origin)
        if self._options.sitemaps and not self._frontier.has_work():
            self.listings.read_on()
        return self._frontier.has_work()
