"""Where every lease begins and ends. It does no input or output of its own, so Scrapy and a replay drive it alike."""

from collections import Counter
from collections.abc import Callable
from enum import StrEnum

from focused import urls
from focused.frontier.contract import Frontier, destination
from focused.frontier.entries import FOR_TRANSCRIPTS, OPEN, Candidate, Entry, Kind, Urgency, sitemap_request
from focused.frontier.leases import Done, GiveBack, LeaseEnd, Requeue, Retry, SetAside
from focused.frontier.state import SeedSource
from focused.http.login_watch import LoginWatch
from focused.http.responses import UNREACHABLE, WORTH_ANOTHER_TRY, ResponsePolicy
from focused.http.scope import LOGOUT, Scope
from focused.messages import Message, joined
from focused.reasons import Reason
from focused.records import FetchError, Outcome, ParsedPage, Response

# Lets the reactor run while a long run of URLs is set aside.
_SKIPS_AT_A_TIME = 200


class Ending(StrEnum):
    """Why a run stopped. These values are stored."""

    BUDGET = "the page budget is spent"
    ITEMS = "max_items was reached"
    TIME = "max_time has passed"
    DRY = "more fetches are unlikely to pay"
    MORE_TO_LOAD = "the links that are left have to be loaded by script"
    NO_LINKS = "no link is left"
    HOSTS_PAUSED = "every link left is on a paused host"
    OUTAGE = "the network seems to be down"
    INTERRUPTED = "it was interrupted"


class Dispatcher:
    """Hands out the next URL that may be fetched, takes what came of it, and says when there is no more."""

    def __init__(
        self,
        frontier: Frontier,
        scope: Scope,
        responses: ResponsePolicy,
        reject: Callable[[Entry], SetAside | None],
        review: Callable[[Entry, LeaseEnd], LeaseEnd] = lambda entry, end: end,
    ) -> None:
        """`reject` sees each URL before robots.txt does. `review` has the last word on how a lease ends."""
        self.frontier = frontier
        self.scope = scope
        self.responses = responses
        self.settings = responses.settings
        self.logins = LoginWatch(frontier, responses)
        self._reject = reject
        self._review = review
        self._on_the_way: set[int] = set()
        self.outcomes = Counter[str]()
        """The number of pages with each outcome, among those whose leases this run has ended."""
        self.call_again = False
        """`next` gave nothing only to let the reactor run."""

    def start(self, seeds: list[Candidate], scope_signature: str) -> None:
        if begins := self.frontier.recover():
            self.frontier.reopen([*UNREACHABLE, Outcome.FORBIDDEN, Outcome.NOT_RECORDED, Outcome.DROPPED])
            self.responses.refusals.start()
        if self.frontier.state.scope != scope_signature:
            self.frontier.state.scope = scope_signature
            self.frontier.reopen([Outcome.OUT_OF_SCOPE])
        for seed in seeds:
            self._queue_seed(seed, retry=begins)

    def add_seed(self, seed: Candidate, retry: bool = False) -> None:
        """Queue a seed that a spider or Redis gave. No change to the topic's seeds withdraws it."""
        self.frontier.state.seed_sources[urls.key(seed.url)] = SeedSource.GIVEN
        self._queue_seed(seed, retry)

    def _queue_seed(self, seed: Candidate, retry: bool) -> None:
        """Queue a seed. With `retry`, also one that failed, or a bad first run would end the crawl for good."""
        known = self.frontier.entry(seed.key)
        if retry and known and (last := destination(self.frontier, known)).outcome in WORTH_ANOTHER_TRY:
            # With a login, the seed may no longer lead to the form.
            again = known if last.outcome == Outcome.CHALLENGE else last
            self.frontier.requeue(again.successor(again.url, Urgency.OWED))
        elif known and known.outcome is None and known.value is not None:
            return  # It waits for a revisit, whose conditions would be lost.
        elif known is None or known.outcome in (None, Outcome.OUT_OF_SCOPE, Outcome.PRIVATE):
            self.frontier.requeue(seed, known.via if known else (), only=OPEN)

    def next(self) -> Entry | None:
        now = self.frontier.now()
        self.call_again = False
        if now < self.responses.outage.quiet_until:
            return None
        for _ in range(_SKIPS_AT_A_TIME):
            if (entry := self.frontier.lease()) is None:
                return None
            if entry.kind == Kind.ROBOTS or (obstacle := self._obstacle(entry, now)) is None:
                self._on_the_way.add(entry.key)
                return entry
            self.end(entry, obstacle)
        self.call_again = True
        return None

    def _obstacle(self, entry: Entry, now: float) -> LeaseEnd | None:
        """Return how an entry's lease ends if it may not be fetched now, or None if it may."""
        if rejection := self._reject(entry) or (LOGOUT if self.logins.logs_out(entry) else None):
            return rejection
        origin = urls.origin(entry.url)
        if (rules := self.responses.robots.rules(origin, now)) is None:
            self.responses.robots.ask(origin, entry.priority)
            return GiveBack()
        if rejection := rules.rejection(entry.url):
            return rejection
        if entry.kind in (Kind.SITEMAP, *FOR_TRANSCRIPTS) and entry.urgency < Urgency.OWED:
            # It has waited like a page, so that a spent budget stops it. As one that is owed, it costs nothing.
            return GiveBack(then=Requeue(entry.successor(entry.url, Urgency.OWED), entry.via, OPEN))
        return None

    def arrived(self, entry: Entry, cached: bool = False) -> None:
        """Record that a request has reached its server, which starts the host's delay. Only the first call counts."""
        if entry.key in self._on_the_way:
            self._on_the_way.remove(entry.key)
            self.frontier.hosts.arrived(entry.host, cached)

    def receive(self, entry: Entry, response: Response) -> ParsedPage | None:
        """Return the response's page if there is one to judge. Otherwise end the lease, and return None."""
        self.arrived(entry, response.cached)
        now = self.frontier.now()
        result = self.logins.receive(entry, response, now)
        self.responses.wait_as_asked(entry, response, now)
        page = self._page_or_end(entry, result)
        # Only now does the frontier know the host that it leads to.
        if isinstance(result, LeaseEnd) and result.then:
            self.responses.delay_redirect(result.then, response, now)
        return page

    def vet(self, entry: Entry, page: ParsedPage) -> ParsedPage | None:
        """Return a page from a host with a login, after any rendering, or end its lease if the login has expired."""
        return self._page_or_end(entry, self.logins.vet(entry, page))

    def _page_or_end(self, entry: Entry, result: ParsedPage | LeaseEnd) -> ParsedPage | None:
        if isinstance(result, ParsedPage):
            return result
        self.end(entry, result)
        return None

    def fail(self, entry: Entry, error: FetchError) -> None:
        self.arrived(entry)
        self.end(entry, self.responses.fail(entry, error, self.frontier.now()))

    def abandon(self, entry: Entry) -> None:
        """Put back a request that is cut short because the crawl is stopping, for the next run to make again."""
        self.arrived(entry)
        self.end(entry, Retry(self.frontier.now(), Reason.INTERRUPTED(), counts=False))

    def end(self, entry: Entry, proposed: LeaseEnd) -> None:
        """End a lease. No other code does."""
        frontier = self.frontier
        self._on_the_way.discard(entry.key)
        match end := self._review(entry, proposed):
            case Done():
                frontier.finish(entry, end.outcome, end.reason, end.value)
            case SetAside():
                frontier.set_aside(entry, end.outcome, end.reason)
                if end.was_sent:
                    frontier.hosts.arrived(entry.host)
            case Retry():
                frontier.retry(entry, end.due, end.reason, end.counts)
            case GiveBack():
                frontier.give_back(entry, end.unsent)
        if end.then:
            frontier.requeue(*end.then)
        if isinstance(end, Done | SetAside) and entry.kind == Kind.PAGE:
            self.outcomes[end.outcome] += 1

    def wait(self) -> float | None:
        """Return the seconds until `next` may have something, if only time passes."""
        if self.call_again:
            return 0.0
        now = self.frontier.now()
        quiet_until = self.responses.outage.quiet_until
        ready = quiet_until if quiet_until > now else self.frontier.next_ready()
        return None if ready is None else max(ready - now, 0.0)

    def ending(self) -> Ending | None:
        now = self.frontier.now()
        down_since = self.responses.outage.since
        if down_since is not None and now - down_since > self.settings.outage_wait:
            return Ending.OUTAGE
        if self.frontier.has_work(by=now + self.settings.max_wait):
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
        if entry.outcome:
            why = joined(", ", [Message(entry.outcome), entry.reason])
        else:
            paused = self.frontier.hosts.get(entry.host).paused
            why = Message("its host is paused, as {paused}", paused=paused) if paused else Message("it was not fetched")
        return why if entry.url == url else joined(": ", [Reason.REDIRECTS(url=entry.url), why])
