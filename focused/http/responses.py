"""What each response or failure means for its URL and its host. Every lease ends here, or as a page to judge."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from focused import urls
from focused.analysis.page import analyse
from focused.analysis.sitemaps import is_sitemap
from focused.frontier.contract import Frontier
from focused.frontier.entries import OPEN, Candidate, Entry, Kind, Urgency
from focused.http import robotstxt
from focused.http.backoff import Backoff, Outage, retry_after
from focused.http.guard import Guard
from focused.http.refusals import Refusals, looks_like_a_gate
from focused.http.settings import FetchSettings
from focused.records import FetchError, Outcome, Page, Response

logger = logging.getLogger(__name__)

UNREACHABLE = (Outcome.DNS, Outcome.CONNECTION, Outcome.CERTIFICATE, Outcome.PRIVATE)
"""Failures in which no request was sent."""

_REDIRECTS = frozenset([301, 302, 303, 307, 308])
_REFUSALS = frozenset([401, 403, 407, 418, 451, 999])
_WAITS_FOR_ONE_URL = 8
_TRIES_TO_CONNECT = 3
_FAILURES_TO_PAUSE = 10
_ROBOTS_FAILURES_TO_PAUSE = 6


class ListingReader(Protocol):
    def take(self, entry: Entry, body: bytes) -> None: ...
    def missed(self, entry: Entry, outcome: Outcome, reason: str) -> bool: ...


class Revisitor(Protocol):
    def missed(self, entry: Entry, outcome: Outcome, reason: str) -> bool: ...
    def redirected(self, entry: Entry, target: str, for_good: bool) -> None: ...


class ResponsePolicy:
    def __init__(self, frontier: Frontier, fetch_settings: FetchSettings, guard: Guard) -> None:
        self._frontier = frontier
        self._fetch_settings = fetch_settings
        self._guard = guard
        self.robots = robotstxt.Robots(frontier, fetch_settings)
        self.outage = Outage()
        self.backoff = Backoff(frontier.hosts, fetch_settings.max_wait)
        self.refusals = Refusals(frontier, self.backoff)
        self.on_miss: Callable[[Entry, Outcome], None] = lambda entry, outcome: None
        """Told of each URL that cost a fetch and gave no page."""
        self.listings: ListingReader | None = None
        self.revisits: Revisitor | None = None

    def receive(self, entry: Entry, response: Response, now: float) -> Page | None:
        """The page, if there is one to judge. The entry is then still leased."""
        if self.outage.answered():
            self.robots.forget_unreachable()
            self._frontier.reopen([Outcome.DNS, Outcome.CONNECTION])
        status = response.status
        target = _location(entry.url, response)
        if status in (408, 429) or 500 <= status < 600:
            self._try_later(
                entry,
                Outcome.HTTP_ERROR,
                f"HTTP {status}",
                now,
                retry_after(response.headers, now),
                status in (429, 503),
            )
            return None
        if status in _REFUSALS and entry.kind != Kind.ROBOTS:
            self._miss(entry, Outcome.REFUSED, f"HTTP {status}")
            # Many a site keeps its sitemap for the big search engines, and its pages for all.
            if entry.kind != Kind.SITEMAP:
                self.refusals.refused(entry, f"HTTP {status}", now)
            return None
        # A redirect says nothing yet of the robots.txt that it leads to, which may be what keeps failing.
        if not (target and entry.kind == Kind.ROBOTS):
            self.backoff.answered(entry.host, now, response.latency)
        if entry.kind == Kind.ROBOTS:
            self._receive_robots(entry, response, target, now)
        elif target:
            self._redirect(entry, target, now, for_good=status in (301, 308))
        elif not 200 <= status < 300 or status in (204, 205):
            self._miss(entry, Outcome.GONE if status in (404, 410) else Outcome.HTTP_ERROR, f"HTTP {status}")
        elif self.listings and (entry.kind == Kind.SITEMAP or (entry.kind == Kind.PAGE and is_sitemap(response.body))):
            self.listings.take(entry, response.body)
        else:
            return self._read(entry, response, now)
        return None

    def fail(self, entry: Entry, error: FetchError, now: float) -> None:
        if error.outcome in UNREACHABLE:
            self._unreachable(entry, error, now)
        elif error.outcome in (Outcome.TIMEOUT, Outcome.BROKEN) or entry.kind == Kind.ROBOTS:
            self._try_later(entry, error.outcome, error.reason, now)
        else:
            self._miss(entry, error.outcome, error.reason)

    def _read(self, entry: Entry, response: Response, now: float) -> Page | None:
        try:
            page = analyse(response.body, response.headers, entry.url, self._fetch_settings.agent)
        except Exception as error:  # No page, however odd, may end the crawl.
            logger.warning("Could not read %s: %r", entry.url, error)
            self._miss(entry, Outcome.UNREADABLE, repr(error))
            return None
        if entry.via and looks_like_a_gate(entry.url):
            page = replace(page, challenge=True)
        if page.refresh and page.refresh != entry.url:
            self._redirect(entry, page.refresh, now)
        elif entry.kind == Kind.PAGE:
            return page
        else:
            self._frontier.finish(entry, Outcome.CHECKED)
            if page.challenge:
                self.refusals.refused(entry, Outcome.CHALLENGE, now)
            else:
                self.refusals.served(entry.host)
        return None

    def _receive_robots(self, entry: Entry, response: Response, target: str | None, now: float) -> None:
        if target and not self._guard.allows(urls.hostname(urls.split(target).host)):
            self.robots.give_up(entry, (Outcome.PRIVATE, "its robots.txt redirects to a private address"), now)
        elif target and len(entry.via) < robotstxt.MAX_REDIRECTS:
            self.robots.redirect(entry, target)
        else:
            self.robots.learn(entry, response.body if 200 <= response.status < 300 else b"", now)

    def _redirect(self, entry: Entry, target: str, now: float, for_good: bool = False) -> None:
        via = (*entry.via, entry.url)
        key = entry.heir(target, Urgency.OWED).key
        # A site may send us back once, with a cookie.
        if len(via) > self._fetch_settings.max_redirects or via.count(target) > 1:
            self._miss(entry, Outcome.REDIRECT_LOOP, f"after {len(via)} redirects from {via[0]}")
            return
        # Read first: the end of a lease and its heir must reach a shared frontier as one step.
        known = None if key == entry.key else self._frontier.entry(key)
        if self.revisits and key != entry.key:
            self.revisits.redirected(entry, target, for_good and not looks_like_a_gate(target))
        self._frontier.finish(entry, Outcome.REDIRECT, f"to {target}", entry.value)
        if entry.kind == Kind.PROBE:
            self._frontier.requeue(Candidate(entry.key, target, urgency=Urgency.OWED), via)
        elif key == entry.key or (known and known.outcome == Outcome.REDIRECT):
            # A URL that redirected is asked again, since where it leads can depend on a cookie.
            self._frontier.requeue(entry.heir(target, Urgency.OWED), via)
        elif known is None or known.state in OPEN:
            self._frontier.requeue(entry.heir(target, Urgency.OWED), via, only=OPEN)
        elif known.outcome in (Outcome.CHALLENGE, Outcome.REFUSED) or looks_like_a_gate(target):
            self.refusals.refused(entry, "it redirects to a login or a captcha", now)

    def _try_later(
        self, entry: Entry, outcome: Outcome, reason: str, now: float, asked: float | None = None, busy: bool = False
    ) -> None:
        is_robots = entry.kind == Kind.ROBOTS
        host = urls.split(robotstxt.origin_of(entry)).host if is_robots else entry.host
        # One broken page says little of its host, and its retries say nothing more.
        if is_robots or busy or not entry.attempts:
            failures = self.backoff.failed(host, now, grace=0 if is_robots or busy else 3)
            last_good = None if is_robots else self._frontier.hosts.get(host).last_good
            if failures == _FAILURES_TO_PAUSE and last_good:
                # One broken script can fail many links in a row.
                self.refusals.probe(last_good)
            elif failures >= (_ROBOTS_FAILURES_TO_PAUSE if is_robots else _FAILURES_TO_PAUSE):
                self.backoff.pause(host, now, f"{'its robots.txt' if is_robots else 'it'} keeps failing ({reason})")
        if asked is not None:
            self.backoff.asked_to_wait(entry.host, now, asked)
        if is_robots:
            self.robots.ask_again(entry)
        elif entry.attempts < (
            _WAITS_FOR_ONE_URL if asked and self._fetch_settings.retries else self._fetch_settings.retries
        ):
            self._frontier.retry(entry, now + (0 if asked else min(2 * 3**entry.attempts, 300)), reason)
        else:
            self._miss(entry, outcome, reason)

    def _unreachable(self, entry: Entry, error: FetchError, now: float) -> None:
        """No request was sent, so neither the URL nor the budget is used up."""
        passing = error.outcome in (Outcome.DNS, Outcome.CONNECTION)
        failures = 0
        knew_it = self._frontier.hosts.get(entry.host).last_good is not None
        if passing:
            failures = self.backoff.failed(entry.host, now)
            # A host that went on failing after another had answered is down on its own.
            doubtful = self.outage.unreachable(entry.url, error.reason, now, knew_it and failures == 1)
            if doubtful and (canary := self._frontier.hosts.good_url_elsewhere(entry.host)):
                self.robots.ask(urls.origin(canary), close=False)
        if passing and (self.outage.since is not None or failures < _TRIES_TO_CONNECT):
            self._frontier.give_back(entry, unsent=False)
        elif entry.kind == Kind.ROBOTS:
            self.robots.give_up(entry, (error.outcome, error.reason), now)
            self._frontier.hosts.release(entry.host)
        elif passing and knew_it:
            self._frontier.give_back(entry, unsent=False)
            if failures >= _FAILURES_TO_PAUSE // 2:
                self.backoff.pause(entry.host, now, f"it can't be reached ({error.reason})")
        else:
            self._frontier.set_aside(entry, error.outcome, error.reason)
            self._frontier.hosts.release(entry.host)

    def _miss(self, entry: Entry, outcome: Outcome, reason: str) -> None:
        if any(part and part.missed(entry, outcome, reason) for part in (self.revisits, self.listings)):
            return
        self._frontier.finish(entry, outcome, reason, 0.0)
        if entry.kind == Kind.PAGE:
            self.on_miss(entry, outcome)


def _location(url: str, response: Response) -> str | None:
    href = response.headers.get("location", "").partition("\n")[0]
    if response.status not in _REDIRECTS or not href:
        return None
    try:
        target = urls.resolve(urls.escape_raw_bytes(href), url)
    except ValueError:
        return None
    return target if target and len(target) <= urls.MAX_URL_LENGTH else None
