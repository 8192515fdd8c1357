"""Decides what each response or failure means for its URL and its host."""

import logging
from dataclasses import dataclass, replace

from focused import urls
from focused.documents.response import analyse
from focused.frontier.contract import Frontier
from focused.frontier.entries import FOR_TRANSCRIPTS, OPEN, Candidate, Entry, Kind, Urgency
from focused.frontier.leases import Done, GiveBack, LeaseEnd, Requeue, Retry, SetAside
from focused.http import robotstxt
from focused.http.backoff import Backoff, Outage, retry_after
from focused.http.guard import Guard
from focused.http.refusals import Refusals, is_login_url
from focused.http.settings import FetchSettings
from focused.parsing.actions import leads_to_action
from focused.parsing.directives import robots_directives
from focused.parsing.sitemaps.reading import is_sitemap
from focused.reasons import Reason
from focused.records import FetchError, Outcome, ParsedPage, Response

logger = logging.getLogger(__name__)

UNREACHABLE = (Outcome.DNS, Outcome.CONNECTION, Outcome.CERTIFICATE, Outcome.PRIVATE)
"""Failures in which no request was sent."""
WORTH_ANOTHER_TRY = (
    Outcome.TIMEOUT,
    Outcome.BROKEN,
    Outcome.HTTP_ERROR,
    Outcome.REFUSED,
    Outcome.CHALLENGE,
    Outcome.REDIRECT_LOOP,
    Outcome.DROPPED,
)
KEEPS_METHOD = (307, 308)
"""The redirects after which a POST is sent again. The others turn it into a GET."""

_REDIRECTS = frozenset([301, 302, 303, *KEEPS_METHOD])
_REFUSALS = frozenset([401, 403, 407, 418, 451, 999])
_WAITS_FOR_ONE_URL = 8
_TRIES_TO_CONNECT = 3
_FAILURES_TO_PAUSE = 10
_ROBOTS_FAILURES_TO_PAUSE = 6


@dataclass(frozen=True)
class Miss(Done):
    """A fetch that gave no page."""

    value: float | None = 0.0
    status: int | None = None
    content_type: str = ""
    """The response's type, if that is why it gave no page."""


@dataclass(frozen=True, kw_only=True)
class Redirect(Done):
    """A redirect to another page."""

    target: str
    permanent: bool


@dataclass(frozen=True)
class SitemapFound(LeaseEnd):
    """A sitemap or a feed. How its lease ends depends on what it lists."""

    body: bytes


@dataclass(frozen=True)
class Downloaded(LeaseEnd):
    """Captions or a recording."""

    response: Response


class ResponsePolicy:
    """Turns a response or a failure into a page to judge, or else into the end of its lease."""

    def __init__(self, frontier: Frontier, settings: FetchSettings, guard: Guard, finds_sitemaps: bool = True) -> None:
        self._frontier = frontier
        self._guard = guard
        self._finds_sitemaps = finds_sitemaps
        self.settings = settings
        self.robots = robotstxt.Robots(frontier, settings)
        self.outage = Outage()
        self.backoff = Backoff(frontier.hosts, settings)
        self.refusals = Refusals(frontier, self.backoff)

    def receive(self, entry: Entry, response: Response, now: float) -> ParsedPage | LeaseEnd:
        if self.outage.answered():
            self.robots.forget_unreachable()
            self._frontier.reopen([Outcome.DNS, Outcome.CONNECTION])
        status = response.status
        target = redirect_location(entry.url, response)
        asked = retry_after(response.headers, now)
        if is_temporary(status):
            return self._try_later(entry, _miss(Outcome.HTTP_ERROR, status), now, asked)
        if asked and not entry.attempts and self._is_put_off(entry, status, target, asked):
            return Retry(now, Reason.RETRY_AFTER(status=status))
        if status in _REFUSALS and entry.kind != Kind.ROBOTS:
            # Many a site keeps its sitemap for the big search engines, and its pages for all.
            if entry.kind in (Kind.PAGE, Kind.PROBE):
                self.refusals.refused(entry, Reason.HTTP(status=status), now)
            return _miss(Outcome.REFUSED, status)
        # A redirect says nothing yet of the robots.txt that it leads to, which may be what keeps failing.
        if not (target and entry.kind == Kind.ROBOTS):
            self.backoff.answered(entry.host, now, response)
        if entry.kind == Kind.ROBOTS:
            return self._receive_robots(entry, response, target, now)
        if target:
            return self._redirect(entry, target, now, permanent=status in (301, 308))
        if not 200 <= status < 300 or status in (204, 205):
            return _miss(Outcome.GONE if status in (404, 410) else Outcome.HTTP_ERROR, status)
        if entry.kind in FOR_TRANSCRIPTS:
            return Downloaded(response)
        if entry.kind == Kind.SITEMAP or (
            self._finds_sitemaps and entry.kind == Kind.PAGE and is_sitemap(response.body)
        ):
            if "nofollow" in robots_directives(response.headers, self.settings.agent):
                return Done(Outcome.CHECKED, Reason.SITEMAP_NOFOLLOW(), 0.0)
            return SitemapFound(response.body)
        return self._read(entry, response, now)

    def _is_put_off(self, entry: Entry, status: int, target: str | None, asked: float) -> bool:
        """Return whether to request the URL again once its Retry-After is over."""
        if target:
            return asked > self.settings.max_wait and urls.split(target).host != entry.host
        # Some sites limit their rate with these.
        return (status in _REFUSALS or status == 413) and (self.settings.retries > 0 or entry.kind == Kind.ROBOTS)

    def wait_as_asked(self, entry: Entry, response: Response, now: float) -> None:
        """Heed Retry-After, whatever the status."""
        if not response.cached and (asked := retry_after(response.headers, now)):
            self.backoff.asked_to_wait(entry.host, now, asked)

    def delay_redirect(self, then: Requeue, response: Response, now: float) -> None:
        """Apply a redirect's Retry-After to its target's host, but briefly enough that no site can pause another."""
        if not response.cached and (asked := retry_after(response.headers, now)):
            self._frontier.hosts.hold(urls.split(then.candidate.url).host, now + min(asked, self.settings.max_wait))

    def fail(self, entry: Entry, error: FetchError, now: float) -> LeaseEnd:
        miss = Miss(error.outcome, error.reason, content_type=error.content_type)
        if error.outcome in UNREACHABLE:
            return self._unreachable(entry, error, now)
        if error.outcome == Outcome.DROPPED and entry.kind == Kind.ROBOTS:
            return self.robots.give_up(entry, SetAside(error.outcome, Reason.ROBOTS_FAILED(cause=error.reason)), now)
        if error.outcome in (Outcome.TIMEOUT, Outcome.BROKEN) or entry.kind == Kind.ROBOTS:
            return self._try_later(entry, miss, now)
        return miss

    def _read(self, entry: Entry, response: Response, now: float) -> ParsedPage | LeaseEnd:
        try:
            agent = self.settings.agent
            page = response.analysed or analyse(response.body, response.headers, entry.url, agent, response.recognised)
        except Exception as error:  # No page, however odd, may end the crawl.
            page = repr(error)
        if isinstance(page, str):
            logger.warning("Could not read %s: %s", entry.url, page)
            return Miss(Outcome.UNREADABLE, page)
        if entry.via and is_login_url(entry.url):
            page = replace(page, challenge=True)
        if page.refresh and page.refresh != entry.url and not page.nofollow:
            return self._redirect(entry, page.refresh, now)
        if entry.kind == Kind.PAGE:
            return page
        if page.challenge:
            self.refusals.refused(entry, Outcome.CHALLENGE, now)
        else:
            self.refusals.served(entry.host)
        return Done(Outcome.CHECKED)

    def _receive_robots(self, entry: Entry, response: Response, target: str | None, now: float) -> Done:
        if target and not self._guard.allows(urls.hostname(urls.split(target).host)):
            cause = SetAside(Outcome.PRIVATE, Reason.ROBOTS_PRIVATE())
            return self.robots.give_up(entry, cause, now)
        if target and len(entry.via) < robotstxt.MAX_REDIRECTS:
            return self.robots.redirect(entry, target)
        return self.robots.learn(entry, response, now)

    def _redirect(self, entry: Entry, target: str, now: float, permanent: bool = False) -> Done:
        via = (*entry.via, entry.url)
        successor = entry.successor(target, Urgency.OWED)
        # A site may send us back once, with a cookie.
        if len(via) > self.settings.max_redirects or via.count(target) > 1:
            return Miss(Outcome.REDIRECT_LOOP, Reason.REDIRECT_LOOP(count=len(via), url=via[0]))
        known = None if successor.key == entry.key else self._frontier.entry(successor.key)
        then = None
        if entry.kind == Kind.PROBE:
            then = Requeue(Candidate(entry.key, target, urgency=Urgency.OWED), via)
        elif successor.key == entry.key or (known and known.outcome == Outcome.REDIRECT):
            # A URL that redirected is asked again, since where it leads can depend on a cookie.
            then = Requeue(successor, via)
        elif known is None or known.state in OPEN:
            then = Requeue(successor, via, OPEN)
        elif known.outcome in (Outcome.CHALLENGE, Outcome.REFUSED) or is_login_url(target):
            self.refusals.refused(entry, Reason.REDIRECTS_TO_LOGIN(), now)
        if successor.key == entry.key:
            return Done(Outcome.REDIRECT, Reason.REDIRECT(url=target), entry.value, then=then)
        permanent = permanent and not is_login_url(target)
        return Redirect(
            Outcome.REDIRECT, Reason.REDIRECT(url=target), entry.value, then=then, target=target, permanent=permanent
        )

    def _try_later(self, entry: Entry, miss: Miss, now: float, asked: float | None = None) -> LeaseEnd:
        is_robots = entry.kind == Kind.ROBOTS
        host = urls.split(entry.first_url).host if is_robots else entry.host
        of_the_host = is_robots or miss.status in (429, 503)
        # One broken page says little of its host, and its retries say nothing more.
        if of_the_host or not entry.attempts:
            failures = self.backoff.failed(host, now, grace=0 if of_the_host else 3)
            last_good = None if is_robots else self._frontier.hosts.get(host).last_good
            if failures == _FAILURES_TO_PAUSE and last_good:
                # One broken script can fail many links in a row.
                self.refusals.probe(last_good)
            elif failures >= (_ROBOTS_FAILURES_TO_PAUSE if is_robots else _FAILURES_TO_PAUSE):
                reason = Reason.ROBOTS_KEEPS_FAILING if is_robots else Reason.KEEPS_FAILING
                self.backoff.pause(host, now, reason(cause=miss.reason))
        if is_robots:
            return self.robots.ask_again(entry)
        if entry.attempts < (_WAITS_FOR_ONE_URL if asked and self.settings.retries else self.settings.retries):
            return Retry(now + (0 if asked else min(2 * 3**entry.attempts, 300)), miss.reason)
        return miss

    def _unreachable(self, entry: Entry, error: FetchError, now: float) -> LeaseEnd:
        """Handle a failure in which no request was sent, without using up the URL or the budget."""
        if error.outcome in (Outcome.DNS, Outcome.CONNECTION):
            knew_it = self._frontier.hosts.get(entry.host).last_good is not None
            failures = self.backoff.failed(entry.host, now)
            # A host that went on failing after another had answered is down on its own.
            doubtful = self.outage.unreachable(entry.url, error.reason, now, knew_it and failures == 1)
            if doubtful and (test_url := self._frontier.hosts.good_url_elsewhere(entry.host)):
                self.robots.ask(urls.origin(test_url), close=False)
            if self.outage.since is not None or failures < _TRIES_TO_CONNECT:
                return GiveBack(unsent=False)
            if knew_it and entry.kind != Kind.ROBOTS:
                if failures >= _FAILURES_TO_PAUSE // 2:
                    self.backoff.pause(entry.host, now, Reason.UNREACHABLE(cause=error.reason))
                return GiveBack(unsent=False)
        self._frontier.hosts.release(entry.host)
        cause = SetAside(error.outcome, error.reason)
        return self.robots.give_up(entry, cause, now) if entry.kind == Kind.ROBOTS else cause


def is_temporary(status: int) -> bool:
    """Return whether a status is temporary, so that the same request may well succeed later."""
    return status in (408, 429) or 500 <= status < 600


def is_deleted(entry: Entry) -> bool:
    """Return whether a URL answered 410, its owner's word that it is gone. The status is stored only as the reason."""
    return entry.outcome == Outcome.GONE and Reason.HTTP.arguments_in(entry.reason).get("status") == "410"


def redirect_location(url: str, response: Response) -> str | None:
    href = response.headers.get("location", "").partition("\n")[0]
    if not href or response.status not in _REDIRECTS:
        return None
    # A browser carries the fragment over, unless the target has its own (RFC 9110, 10.2.2).
    fragment = "" if "#" in href else url.removeprefix(urls.without_fragment(url))
    target = urls.fetchable(urls.escape_raw_bytes(href) + fragment, url)
    fields = urls.posted_fields(url)
    if target and fields and response.status in KEEPS_METHOD and _is_same_search(url, target):
        return urls.posting(target, fields)
    return target


def _is_same_search(url: str, target: str) -> bool:
    return urls.domain(urls.split(url).host) == urls.domain(urls.split(target).host) and not leads_to_action(target)


def _miss(outcome: Outcome, status: int) -> Miss:
    return Miss(outcome, Reason.HTTP(status=status), status=status)
