"""Sitemaps and feeds: which are fetched, and which of their URLs enter the frontier."""

import logging
from functools import partial

from focused import urls
from focused.crawl import content
from focused.crawl.fetcher import Fetcher
from focused.crawl.outlinks import Outlinks
from focused.crawl.shortlist import Pick, Shortlist, as_links
from focused.crawl.steering import Steering
from focused.frontier.entries import ENDED, Entry, Kind, State, listing
from focused.parse.heads import announced_listings, resolved
from focused.parse.listings import Listing
from focused.records import Outcome, Page
from focused.topic.options import Options

logger = logging.getLogger(__name__)

_FROM_HEADS, _FROM_ROBOTS, _OF_A_SITE = 4, 20, 100
_OF_AN_INDEX, _NEW_IN_AN_INDEX, _NESTING = 50, 3, 3
_AT_A_TIME, _AT_LEAST, _PLENTY = 2_000, 100, 10_000
_LEANS = 0.2


class Listings:
    def __init__(self, fetcher: Fetcher, steering: Steering, options: Options) -> None:
        self._frontier, self._facts, self._scope = fetcher.frontier, fetcher.frontier.facts, fetcher.scope
        self._robots, self._steering, self._options = fetcher.responses.robots, steering, options
        self.read = 0

    def note(self, page: Page) -> bool:
        """Remember what a page's head announces. Gives whether any of it is new."""
        if not (found := announced_listings(page)):
            return False
        known = str(self._facts.get(name := f"listing heads {urls.origin(page.url)}", "")).split()
        noted = list(dict.fromkeys(known + [url for url in found if not self._scope.rejection(url, 0)]))[:_FROM_HEADS]
        if noted != known:
            self._facts.put(name, " ".join(noted))
        return noted != known

    def open(self, origin: str, depth: int) -> None:
        """Ask for the listings that a site has announced, unless that has been done."""
        named = [url for href in self._robots.sitemaps(origin) if (url := resolved(href, origin))]
        wanted = self._facts.get(f"listing heads {origin}", "").split() + named[:_FROM_ROBOTS]
        if self._options.max_depth is None or depth < self._options.max_depth:
            self._ask(wanted, urls.split(origin).host, depth)

    def _ask(self, wanted: list[str], site: str, depth: int, index: Entry | None = None, at_least: int = 0) -> None:
        requests = {
            (request := listing(url, depth)).key: request for url in wanted if not self._scope.rejection(url, 0)
        }
        for known in self._frontier.standings(list(requests)) if requests else []:
            del requests[known.key]
        if requests:
            room = max(_OF_A_SITE - self._facts.get(f"listing count {site}", 0), at_least)
            new = list(requests.values())[:room]
            self._frontier.add([request._replace(parent=index.key if index else None) for request in new])
            self._facts.count(f"listing count {site}", len(new))

    def take(self, entry: Entry, body: bytes) -> None:
        """Read a listing, and end its lease. It may have been asked for as a page."""
        if entry.kind == Kind.LISTING:
            self._frontier.finish(entry, *self._read(entry, body))
            return
        request, count = listing(entry.url, entry.depth), f"listing linked {entry.host}"
        if not self._options.sitemaps:
            self._frontier.finish(entry, Outcome.NOT_A_PAGE, "it is a sitemap or a feed, and sitemaps is off", 0.0)
        elif entry.depth and self._facts.get(count, 0) >= _FROM_ROBOTS:
            self._frontier.finish(entry, Outcome.NOT_A_PAGE, "it is one more of this site's many feeds", 0.0)
        else:
            outcome, reason = self._read(entry, body)
            self._facts.count(count)
            self._frontier.add([request._replace(outcome=outcome, reason=reason)])
            self._refund(entry, outcome, reason)

    def missed(self, entry: Entry, outcome: Outcome, reason: str) -> bool:
        """Told of each fetch that gave nothing. Gives True if it has ended the lease."""
        if entry.kind == Kind.LISTING:
            self._warn(entry, reason)
        elif self._options.sitemaps and entry.kind == Kind.PAGE and not entry.depth:
            packed = outcome == Outcome.NOT_A_PAGE and "gzip" in reason
            if packed or (outcome == Outcome.TOO_LARGE and urls.split(entry.url).path.endswith((".xml", ".txt"))):
                self._frontier.add([listing(entry.url)])
                self._refund(entry, Outcome.CHECKED, "it was asked for again, as a sitemap")
                return True
        return False

    def _refund(self, entry: Entry, outcome: Outcome, reason: str) -> None:
        """End the lease of what was taken for a page, at no cost to the budget. The delays still run."""
        self._frontier.hosts.arrived(entry.host)
        self._frontier.set_aside(entry, outcome, reason)
        self._frontier.hosts.arrived(entry.host)

    def _read(self, entry: Entry, body: bytes) -> tuple[Outcome, str]:
        self.read += 1
        source, lean = Listing(body, content.MAX_LISTING_SIZE), self._steering.observer.lean
        first = not self._frontier.children(entry.key)
        pages = Shortlist(_AT_A_TIME, lean, partial(self._wanted_pages, entry, first))
        others = Shortlist(_OF_AN_INDEX, lean, partial(_resolve, entry.url))
        try:
            for listed in source:
                (others if listed.is_listing else pages).add(listed)
        except (ValueError, SyntaxError, LookupError, OverflowError, AssertionError) as error:
            source.fault = f"it is damaged ({type(error).__name__})"
        site, nesting = self._root(entry)
        if nesting < _NESTING:
            named = [pick.listed.href for pick in others.best()]
            self._ask(named, site, entry.depth, entry, 0 if nesting else _NEW_IN_AN_INDEX)
        taken = self._offer(entry, site, source.form, pages)
        if source.fault:
            self._warn(entry, source.fault)
        found = f"it lists {pages.seen + others.seen} URLs, and {taken} pages were taken"
        usable = source.form or not source.fault
        return (
            (Outcome.CHECKED, f"{found}; {source.fault}".strip("; ")) if usable else (Outcome.UNREADABLE, source.fault)
        )

    def _wanted_pages(self, entry: Entry, first: bool, picks: list[Pick]) -> list[Pick]:
        """A link that waits already gains the listing's evidence, but only once."""
        picks = [pick for pick in _resolve(entry.url, picks) if not self._scope.rejection(pick.listed.href, 1)]
        keys = [urls.key(pick.listed.href) for pick in picks]
        had = {known.key for known in self._frontier.standings(keys) if not (first and known.state == State.WAITING)}
        return [pick for pick, key in zip(picks, keys, strict=True) if key not in had]

    def _offer(self, entry: Entry, site: str, form: str, pages: Shortlist) -> int:
        best, before = pages.best(), self._facts.get(f"listing taken {site}", 0)
        leaning = sum(pick.lean >= _LEANS for pick in best) if before < _PLENTY else 0
        picks = best[: max(_AT_A_TIME - before, leaning, _AT_LEAST)]
        links, freshness = as_links(picks, form)
        self._steering.offer_listed(entry, Outlinks(Page(entry.url, links=tuple(links)), self._frontier), freshness)
        self._facts.count(f"listing taken {site}", len(picks))
        if pages.overflowed or len(picks) < len(best):
            self._facts.put(f"listing rest {entry.key}", site)
        return len(picks)

    def read_on(self) -> None:
        """No link is left. Fetch again the listings that had more, if what was taken from them was any good."""
        for key, site in self._facts.under("listing rest ").items():
            self._facts.take(f"listing rest {key}")
            entry, taken = self._frontier.entry(int(key)), self._frontier.standings(self._frontier.children(int(key)))
            if entry and any((known.value or 0) > 0.5 for known in taken):
                self._facts.put(f"listing taken {site}", 0)
                url = entry.via[0] if entry.via and entry.kind == Kind.LISTING else entry.url
                self._frontier.requeue(listing(url, entry.depth), only=ENDED)

    def _root(self, entry: Entry) -> tuple[str, int]:
        """The site whose allowance a listing uses, and the number of indexes that led to it."""
        nesting = 0
        while entry.kind == Kind.LISTING and entry.parent is not None and nesting < _NESTING:
            entry, nesting = self._frontier.entry(entry.parent) or entry, nesting + 1
        return entry.host, nesting

    def _warn(self, entry: Entry, fault: str) -> None:
        if not self._facts.get(name := f"listing warned {entry.host}"):
            self._facts.put(name, 1)
            logger.warning("Sitemap or feed %s: %s. Other faults on this site won't be shown.", entry.url, fault)


def _resolve(base: str, picks: list[Pick]) -> list[Pick]:
    found = ((pick, resolved(pick.listed.href, base)) for pick in picks)
    return [pick._replace(listed=pick.listed._replace(href=url)) for pick, url in found if url]
