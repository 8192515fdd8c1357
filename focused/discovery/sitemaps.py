"""Takes in a fetched sitemap or feed, and lets the best of its URLs into the frontier."""

import logging
from functools import partial

from focused import urls
from focused.analysis.sitemaps import Sitemap
from focused.discovery.shortlist import Pick, Shortlist, as_links
from focused.discovery.sitemap_queue import SitemapQueue, site_of
from focused.engine.dispatcher import Dispatcher
from focused.frontier.entries import ENDED, Entry, Kind, State, sitemap_request, sitemap_request_again
from focused.http import content
from focused.links.outlinks import Outlinks
from focused.links.prioritizer import LinkPrioritizer
from focused.records import Outcome, Page
from focused.topic.options import Options

logger = logging.getLogger(__name__)

_LINKED = 20
"""Of a site's listings that links lead to. A blog may link to a feed for each post."""
_OF_AN_INDEX = 500
_NEW_IN_AN_INDEX = 3
_NESTING = 3
_AT_A_TIME = 2_000
_AT_LEAST = 100
_PLENTY = 10_000
"""Pages taken from a site's listings; from each one after that; and how many if they lean towards the topic."""
_LEANS = 0.2
_TURNED_OFF = "it is a sitemap or a feed, and sitemaps is off"


class Sitemaps:
    def __init__(
        self, dispatcher: Dispatcher, prioritizer: LinkPrioritizer, queue: SitemapQueue, options: Options
    ) -> None:
        self._frontier = dispatcher.frontier
        self._facts = dispatcher.frontier.facts
        self._scope = dispatcher.scope
        self._prioritizer = prioritizer
        self._queue = queue
        self._options = options
        self.read = 0

    def take(self, entry: Entry, body: bytes) -> None:
        """Read a listing, and end its lease. It may have been asked for as a page."""
        if entry.kind == Kind.SITEMAP:
            self._frontier.finish(entry, *self._read(entry, body))
            return
        request = sitemap_request(entry.url, entry.depth)
        count = f"listing linked {entry.host}"
        if not (self._options.sitemaps or entry.depth):
            self._refund(entry, Outcome.OUT_OF_SCOPE, _TURNED_OFF)
        elif not self._options.sitemaps:
            self._frontier.finish(entry, Outcome.NOT_A_PAGE, _TURNED_OFF, 0.0)
        elif entry.depth and self._facts.get(count, 0) >= _LINKED:
            self._frontier.finish(entry, Outcome.NOT_A_PAGE, "it is one more of this site's many feeds", 0.0)
        else:
            outcome, reason = self._read(entry, body)
            self._facts.count(count)
            self._frontier.add([request._replace(outcome=outcome, reason=reason)])
            self._refund(entry, outcome, reason)

    def missed(self, entry: Entry, outcome: Outcome, reason: str) -> bool:
        """Told of each fetch that gave nothing. Gives True if it has ended the lease."""
        if entry.kind == Kind.SITEMAP:
            self._warn(entry, reason)
        elif self._options.sitemaps and entry.kind == Kind.PAGE and not entry.depth:
            packed = outcome == Outcome.NOT_A_PAGE and "gzip" in reason
            if packed or (outcome == Outcome.TOO_LARGE and urls.split(entry.url).path.endswith((".xml", ".txt"))):
                self._frontier.add([sitemap_request(entry.url)])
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
        source = Sitemap(body, content.MAX_SITEMAP_SIZE)
        lean = self._prioritizer.link_features.lean
        # One that a link led to was first read under the key of a page.
        first = not any(map(self._frontier.children, {entry.key, urls.key(entry.url)}))
        pages = Shortlist(_AT_A_TIME, lean, partial(self._wanted_pages, entry, first))
        others = Shortlist(_OF_AN_INDEX, lean, partial(_resolve, entry.url))
        try:
            for listed in source:
                (others if listed.is_sitemap else pages).add(listed)
        except (ValueError, SyntaxError, LookupError, OverflowError, AssertionError) as error:
            source.fault = f"it is damaged ({type(error).__name__})"
        site, nesting = self._root(entry)
        if nesting < _NESTING:
            named = [pick.listed.href for pick in others.best()]
            self._queue.add(named, site, entry.depth, 1 if nesting else _NEW_IN_AN_INDEX, entry)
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
        best = pages.best()
        before = self._facts.get(f"listing taken {site}", 0)
        leaning = sum(pick.lean >= _LEANS for pick in best) if before < _PLENTY else 0
        picks = best[: max(_AT_A_TIME - before, leaning, _AT_LEAST)]
        links, freshness = as_links(picks, form)
        self._prioritizer.offer_listed(entry, Outlinks(Page(entry.url, links=tuple(links)), self._frontier), freshness)
        self._facts.count(f"listing taken {site}", len(picks))
        if pages.overflowed or len(picks) < len(best):
            self._facts.put(f"listing rest {entry.key}", site)
        return len(picks)

    def read_on(self) -> None:
        """No link is left. Fetch again a listing of each site that had more, if what was taken was any good."""
        served = set()
        for key, site in self._facts.under("listing rest ").items():
            if site in served:
                continue
            self._facts.take(f"listing rest {key}")
            entry = self._frontier.entry(int(key))
            taken = self._frontier.standings(self._frontier.children(int(key)))
            if entry and any((known.value or 0) > 0.5 for known in taken):
                served.add(site)
                self._facts.put(f"listing taken {site}", 0)
                self._frontier.requeue(sitemap_request_again(entry), only=ENDED)

    def _root(self, entry: Entry) -> tuple[str, int]:
        """The site whose allowance a listing uses, and the number of indexes that led to it."""
        nesting = 0
        while entry.kind == Kind.SITEMAP and entry.parent is not None and nesting < _NESTING:
            entry = self._frontier.entry(entry.parent) or entry
            nesting = nesting + 1
        return site_of(entry.via[0] if entry.via else entry.url), nesting

    def _warn(self, entry: Entry, fault: str) -> None:
        if not self._facts.get(name := f"listing warned {entry.host}"):
            self._facts.put(name, 1)
            logger.warning("Sitemap or feed %s: %s. Other faults on this site won't be shown.", entry.url, fault)


def _resolve(base: str, picks: list[Pick]) -> list[Pick]:
    found = ((pick, urls.fetchable(pick.listed.href, base)) for pick in picks)
    return [pick._replace(listed=pick.listed._replace(href=url)) for pick, url in found if url]
