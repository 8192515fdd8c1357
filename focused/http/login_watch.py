"""Stands before the fetcher on hosts with a login: avoids logout links, and makes failures of what it gets when out.

A page that was once served is held to more than a new one, since a wrong answer would replace or remove it.
"""

import logging
import time
from dataclasses import dataclass, field

from cachetools import LRUCache

from focused import urls
from focused.engine.dispatcher import Dispatcher
from focused.frontier.contract import Facts
from focused.frontier.entries import Entry, Kind
from focused.http.login_signs import leads_to, offers_login, offers_logout, says_log_out
from focused.http.refusals import looks_like_a_gate
from focused.http.scope import LOGOUT
from focused.records import FetchError, Outcome, Page, Response

logger = logging.getLogger(__name__)

ADVICE = "log in with a browser, save the cookies or headers anew, and run again with them"

_EXPIRED = "login expired on "
_USED_ON = "login used on "
_LOOKED = "login page looked "
_ENDS_AT = "login ends at "
# A merge keeps the greater, and a page only ever goes from the first to the second.
_AS_FOR_ANYONE = 1
_AS_FOR_A_MEMBER = 2
_LOGIN_PAGE = "a login page"
_FORBIDDEN = "HTTP 403"
_ENOUGH = 3
_REMEMBERED = 1_000


@dataclass
class _Doubts:
    """Of one host's login, in this run."""

    refused: dict[str, bool] = field(default_factory=dict)
    """The URLs that it cost, and whether each is a seed."""
    in_a_row: int = 0
    asked_to_log_in: int = 0
    """Since a page last showed that the login holds."""


class LoginWatch:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._facts = dispatcher.frontier.facts
        self._logins = dispatcher.fetch_settings.logins
        self._doubts: LRUCache[str, _Doubts] = LRUCache(1_000)
        self._expired: set[str] = set()
        self._expired_before = self._facts.under(_EXPIRED)
        # To leave the login out of a later command must not cost the pages that it gave.
        self._used_on = set(self._facts.under(_USED_ON))
        dispatcher.scope.logins = self._logins

    def watches(self, host: str) -> bool:
        return host in self._used_on or self._logins.covers(host)

    def check_dates(self) -> None:
        for host in self._logins.expired(time.time()):
            self._declare(host, "the date of its cookies has passed")

    def turns_back(self, entry: Entry) -> bool:
        """Whether some page has called this a logout link. If so, its lease is ended."""
        if leaves := says_log_out(entry.anchor) or self._facts.get(f"{_ENDS_AT}{entry.key}"):
            self._dispatcher.arrived(entry)
            self._dispatcher.frontier.set_aside(entry, *LOGOUT)
        return bool(leaves)

    def receive(self, entry: Entry, response: Response) -> Page | None:
        """In place of the fetcher's. A page from a watched host must then pass `vet`."""
        dispatcher = self._dispatcher
        status = response.status
        if status == 304 or entry.kind not in (Kind.PAGE, Kind.PROBE) or not self._concerns(entry):
            return dispatcher.receive(entry, response)
        target = leads_to(entry.url, response)
        how = f"HTTP {status}" if status in (401, 403) else _LOGIN_PAGE * looks_like_a_gate(target)
        # A new page's redirect is followed, since a site may renew a session that way.
        if (target or status in (404, 410)) and (looked := self._facts.get(f"{_LOOKED}{entry.key}")):
            # Some sites deny that a member's page exists.
            hidden = looked == _AS_FOR_A_MEMBER and not target and offers_login(response.body.decode(errors="replace"))
            if how or hidden or self._has_expired(entry.host):
                self._fail(entry, how or f"HTTP {status} for a member's page")
                return None
        page = dispatcher.receive(entry, response)
        # The fetcher gives no page for a probe, but has paused the host if it was a login form.
        if entry.kind == Kind.PROBE and status == 200 and dispatcher.frontier.hosts.get(entry.host).paused:
            how = _LOGIN_PAGE
        if how:
            self._doubt(entry, how)
        return page

    def vet(self, entry: Entry, page: Page) -> Page | None:
        """The page, unless it is what the site shows to someone who is logged out. The lease is then ended."""
        for link in page.links:
            # An icon may lead to the same URL, and the frontier keeps only one anchor.
            if says_log_out(link.anchor) and self._logins.covers(urls.split(link.url).host):
                self._facts.put(f"{_ENDS_AT}{urls.key(link.url)}", True)
        if entry.via and looks_like_a_gate(entry.url):
            # The redirect that led here has been counted.
            self._fail(entry, _LOGIN_PAGE, counts=False)
            return None
        if not self._concerns(entry):
            return page
        looked = self._facts.get(f"{_LOOKED}{entry.key}")
        for_anyone = offers_login(page.markup)
        holds = offers_logout(page.markup)
        if not holds and (page.challenge or (looked == _AS_FOR_A_MEMBER and for_anyone)):
            self._fail(entry, _LOGIN_PAGE if page.challenge else "pages that ask to log in")
            return None
        if not holds and looked and self._has_expired(entry.host):
            self._fail(entry, "a page that may lack what members see")
            return None
        self._served(entry, _AS_FOR_ANYONE if for_anyone else _AS_FOR_A_MEMBER, holds)
        return page

    def _concerns(self, entry: Entry) -> bool:
        """A login page that was asked for says nothing."""
        if not self.watches(entry.host) or looks_like_a_gate(entry.url):
            return False
        return self._logins.covers(entry.host) or self._facts.get(f"{_LOOKED}{entry.key}") == _AS_FOR_A_MEMBER

    def _served(self, entry: Entry, look: int, holds: bool) -> None:
        self._facts.put(f"{_LOOKED}{entry.key}", look)
        if entry.host not in self._used_on:
            self._used_on.add(entry.host)
            self._facts.put(_USED_ON + entry.host, True)
        if doubts := self._doubts.get(entry.host):
            renewed = doubts.refused.pop(_first_url(entry), None) is not None
            doubts.in_a_row = 0
            if holds or renewed:
                doubts.asked_to_log_in = 0

    def _fail(self, entry: Entry, how: str, counts: bool = True) -> None:
        dispatcher = self._dispatcher
        dispatcher.fail(entry, FetchError(Outcome.CHALLENGE, f"the login seems to have expired, as it gave {how}"))
        dispatcher.responses.refusals.refused(entry, Outcome.CHALLENGE, dispatcher.clock())
        if counts:
            self._doubt(entry, how)

    def _doubt(self, entry: Entry, how: str) -> None:
        doubts = self._doubts.setdefault(entry.host, _Doubts())
        if entry.kind == Kind.PAGE and len(doubts.refused) < _REMEMBERED:
            doubts.refused[_first_url(entry)] = not entry.depth
        doubts.in_a_row += 1
        # A few 403s may only be an area that this user has no right to.
        doubts.asked_to_log_in += how != _FORBIDDEN
        # A probe's redirect may still come back with a new session.
        paused = entry.kind == Kind.PROBE and self._dispatcher.frontier.hosts.get(entry.host).paused
        if paused or min(doubts.in_a_row, doubts.asked_to_log_in) >= _ENOUGH:
            self._declare(entry.host, f"it answers with {how}")

    def _has_expired(self, host: str) -> bool:
        """As this or another worker has found in this run."""
        elsewhere: bool = self._facts.get(_EXPIRED + host, 0) > self._expired_before.get(host, 0)
        return elsewhere or urls.within(host, self._expired)

    def _declare(self, host: str, sign: str) -> None:
        if host not in self._expired:
            self._expired.add(host)
            self._facts.count(_EXPIRED + host)
            sign = sign if self._logins.covers(host) else "an earlier run had one and this run was given none"
            logger.warning("The login to %s seems to have expired, as %s; %s.", host, sign, ADVICE)

    def finish(self) -> None:
        """Leave the pages that an expired login cost for `Refusals` to ask for on the next run."""
        for host, doubts in self._doubts.items():
            if any(doubts.refused.values()):
                self._declare(host, "it refused a seed")
            elif doubts.asked_to_log_in >= _ENOUGH:
                self._declare(host, "it keeps asking to log in")
            if doubts.refused and self._has_expired(host):
                refused = dict.fromkeys([*self._facts.get(f"refused {host}", "").split(), *doubts.refused])
                self._facts.put(f"refused {host}", " ".join(list(refused)[:_REMEMBERED]))

    def news(self, told: Facts) -> list[str]:
        """The hosts whose login any worker has found expired since this was last asked with these facts."""
        counts = self._facts.under(_EXPIRED)
        hosts = [host for host, count in counts.items() if count > told.get(f"told of {host}", 0)]
        for host in hosts:
            told.put(f"told of {host}", counts[host])
        return hosts


def _first_url(entry: Entry) -> str:
    return entry.via[0] if entry.via else entry.url
