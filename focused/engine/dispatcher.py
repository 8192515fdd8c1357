"""Hands out the next URL that scope and robots.txt allow, takes what came of it, and says when there is no more.

It does no input or output of its own, so Scrapy and a WARC replay drive it alike.
"""

import re
from collections.abc import Callable, Sequence
from enum import StrEnum

from focused import urls
from focused.engine import mirrors
from focused.frontier.contract import Frontier, destination
from focused.frontier.entries import OPEN, Candidate, Entry, Kind, Urgency, sitemap_request
from focused.http.responses import UNREACHABLE, ResponsePolicy
from focused.http.scope import Rejection, Scope
from focused.http.settings import FetchSettings
from focused.records import FetchError, Outcome, Page, Response

MAY_PASS = (
    Outcome.TIMEOUT,
    Outcome.BROKEN,
    Outcome.HTTP_ERROR,
    Outcome.REFUSED,
    Outcome.CHALLENGE,
    Outcome.REDIRECT_LOOP,
)
# Lets the reactor run while a long run of URLs is set aside.
_SKIPS_AT_A_TIME = 200
_SURELY_A_LISTING = re.compile(r"(?i)\.(?:xml|txt)\.gz$|sitemap[^/]*\.(?:xml|txt|gz)$")
_MAYBE_A_LISTING = re.compile(r"(?i)feed|rss|atom|xml|sitemap")


class Ending(StrEnum):
    BUDGET = "the page budget is spent"
    ITEMS = "max_items was reached"
    TIME = "max_time has passed"
    NO_LINKS = "no link is left"
    HOSTS_PAUSED = "every link left is on a paused host"
    OUTAGE = "the network seems to be down"
    INTERRUPTED = "it was interrupted"


class Dispatcher:
    def __init__(self, frontier: Frontier, scope: Scope, fetch_settings: FetchSettings) -> None:
        self.frontier = frontier
        self.scope = scope
        self.fetch_settings = fetch_settings
        self.clock = frontier.now
        self.responses = ResponsePolicy(frontier, fetch_settings, scope.guard)
        self._on_the_way: set[int] = set()
        self.wants_listings = False
        self.is_unwanted_search: Callable[[str], bool] | None = None
        self.call_again = False
        """`next` gave nothing only to let the reactor run."""

    def start(self, seeds: Sequence[Candidate]) -> None:
        frontier = self.frontier
        if begins := frontier.recover():
            frontier.reopen([*UNREACHABLE, Outcome.FORBIDDEN, Outcome.NOT_RECORDED])
            self.responses.refusals.start()
        signature = self.scope.signature + " without listings" * (not self.wants_listings)
        signature += " without searches" * bool(self.is_unwanted_search)
        if frontier.facts.get("scope") != signature:
            frontier.facts.put("scope", signature)
            frontier.reopen([Outcome.OUT_OF_SCOPE])
        for seed in seeds:
            self.sow(seed, retry=begins)

    def sow(self, seed: Candidate, retry: bool = False) -> None:
        """With `retry`, a seed that failed is asked for again. Or a bad first run would end the crawl for good."""
        if self.wants_listings and _SURELY_A_LISTING.search(urls.split(seed.url).path):
            seed = sitemap_request(seed.url)
        known = self.frontier.entry(seed.key)
        if retry and known and (end := destination(self.frontier, known)).outcome in MAY_PASS:
            # With a login, the seed may no longer lead to the form.
            again = known if end.outcome == Outcome.CHALLENGE else end
            self.frontier.requeue(again.heir(again.url, Urgency.OWED))
        elif known and known.outcome is None and known.value is not None:
            return  # It waits for a revisit, whose conditions would be lost.
        elif known is None or known.outcome in (None, Outcome.OUT_OF_SCOPE, Outcome.PRIVATE):
            self.frontier.requeue(seed, known.via if known else (), only=OPEN)

    def next(self) -> Entry | None:
        now = self.clock()
        self.call_again = False
        if now < self.responses.outage.quiet_until:
            return None
        for _ in range(_SKIPS_AT_A_TIME):
            entry = self.frontier.lease()
            if entry is None:
                return None
            if entry.kind == Kind.ROBOTS or self._clear(entry, now):
                self._on_the_way.add(entry.key)
                return entry
        self.call_again = True
        return None

    def _clear(self, entry: Entry, now: float) -> bool:
        """Whether an entry may be fetched. If not, its lease is ended."""
        robots = self.responses.robots
        origin = urls.origin(entry.url)
        rejection = self._rejection(entry)
        if not rejection and entry.urgency == Urgency.NORMAL:
            rejection = mirrors.divert(self.frontier, entry)
        if not rejection:
            if (rules := robots.rules(origin, now)) is None:
                self.frontier.give_back(entry)
                robots.ask(origin, entry.priority)
                return False
            rejection = robots.rejection(rules, entry.url)
        if rejection:
            self.frontier.set_aside(entry, *rejection)
        elif entry.kind == Kind.SITEMAP and entry.urgency < Urgency.OWED:
            # It has waited like a page, so that a spent budget stops it. As one that is owed, it costs nothing.
            self.frontier.give_back(entry)
            self.frontier.requeue(entry.heir(entry.url, Urgency.OWED), entry.via, only=OPEN)
            return False
        return not rejection

    def _rejection(self, entry: Entry) -> Rejection | None:
        if entry.kind == Kind.SITEMAP:
            # Like a seed, it is a way in, even where it isn't among the pages wanted.
            return (
                self.scope.rejection(entry.url, 0) if self.wants_listings else (Outcome.OUT_OF_SCOPE, "sitemaps is off")
            )
        if entry.kind == Kind.PAGE and entry.depth and _MAYBE_A_LISTING.search(entry.url):
            read = self.frontier.entry(sitemap_request(entry.url).key)
            if read and read.outcome == Outcome.CHECKED:
                return Outcome.CHECKED, "it was read as a sitemap or a feed"
        if entry.depth and self.is_unwanted_search and self.is_unwanted_search(entry.url):
            return Outcome.OUT_OF_SCOPE, "search_forms is off"
        return self.scope.rejection(entry.url, entry.depth)

    def arrived(self, entry: Entry) -> None:
        """The server has the request by now. Its answer says so too, but later."""
        if entry.key in self._on_the_way:
            self._on_the_way.remove(entry.key)
            self.frontier.hosts.arrived(entry.host)

    def receive(self, entry: Entry, response: Response) -> Page | None:
        self.arrived(entry)
        return self.responses.receive(entry, response, self.clock())

    def fail(self, entry: Entry, error: FetchError) -> None:
        self.arrived(entry)
        self.responses.fail(entry, error, self.clock())

    def abandon(self, entry: Entry) -> None:
        """The crawl is stopping, so the next run makes this request again."""
        self.arrived(entry)
        self.frontier.retry(entry, self.clock(), "interrupted", counts=False)

    def wait(self) -> float | None:
        """The seconds until `next` may have something, if only time passes."""
        now = self.clock()
        quiet_until = self.responses.outage.quiet_until
        if self.call_again:
            return 0.0
        ready = quiet_until if quiet_until > now else self.frontier.next_ready()
        return None if ready is None else max(ready - now, 0.0)

    def ending(self) -> Ending | None:
        now = self.clock()
        down_since = self.responses.outage.since
        if down_since is not None and now - down_since > self.fetch_settings.outage_wait:
            return Ending.OUTAGE
        if self.frontier.has_work(by=now + self.fetch_settings.max_wait):
            return None
        if self.frontier.attempted >= self.frontier.limits.max_pages:
            return Ending.BUDGET
        return Ending.HOSTS_PAUSED if self.frontier.has_work(paused=True) else Ending.NO_LINKS

    def upcoming_hosts(self, count: int) -> list[str]:
        spent = self.frontier.attempted >= self.frontier.limits.max_pages
        return [] if spent else [host for host in self.frontier.hosts.leading(count) if self.scope.allows_host(host)]

    def why_no_page(self, url: str) -> str:
        entry = self.frontier.entry(sitemap_request(url).key) or self.frontier.entry(urls.key(url))
        assert entry is not None
        entry = destination(self.frontier, entry)
        where = "" if entry.url == url else f"it redirects to {entry.url}: "
        if entry.outcome:
            return f"{where}{entry.outcome}, {entry.reason}"
        paused = self.frontier.hosts.get(entry.host).paused
        return where + (f"its host is paused, as {paused}" if paused else "it was not fetched")
