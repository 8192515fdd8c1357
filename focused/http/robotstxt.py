"""robots.txt by RFC 9309.

While a site's rules are unknown its host is closed, and hands out nothing but the request for them. That request
goes through the frontier like any other, so it and its redirects keep to each host's delay.
"""

import json
import math
import re
from dataclasses import dataclass, replace

from cachetools import LRUCache
from protego import Protego

from focused import urls
from focused.frontier.contract import Frontier
from focused.frontier.entries import ENDED, Candidate, Entry, Kind, Urgency
from focused.http.scope import Rejection
from focused.http.settings import FetchSettings
from focused.records import Outcome
from focused.text import fingerprint

MAX_SIZE = 512 * 1024
MAX_REDIRECTS = 10

_MAX_CRAWL_DELAY = 86_400.0
_UNREACHABLE_FOR = 3_600.0


@dataclass(frozen=True)
class Rules:
    expires: float
    parsed: Protego | None = None
    agent: str = "*"
    unreachable: Rejection | None = None

    @property
    def delay(self) -> float:
        return min((self.parsed and self.parsed.crawl_delay(self.agent)) or 0.0, _MAX_CRAWL_DELAY)


class Robots:
    def __init__(self, frontier: Frontier, fetch_settings: FetchSettings) -> None:
        self._frontier = frontier
        self._fetch_settings = fetch_settings
        self._cache: LRUCache[str, Rules] = LRUCache(1_000)

    def rules(self, origin: str, now: float) -> Rules | None:
        if not self._fetch_settings.obey_robots:
            return Rules(now)
        rules = self._cache.get(origin)
        # Another worker may have renewed them.
        if not (rules and rules.expires > now) and (stored := self._frontier.facts.get(f"robots {origin}")):
            fetched, text = json.loads(stored)
            rules = self._parse(text, fetched)
            rules = self._cache[origin] = replace(rules, expires=fetched + self._lifetime(rules.delay))
        return rules if rules and rules.expires > now else None

    def _lifetime(self, delay: float) -> float:
        """However short the expiry, rules last until the host's next turn."""
        return max(self._fetch_settings.robots_expiry, 2 * max(delay, self._fetch_settings.limits.delay) + 1)

    def rejection(self, rules: Rules, url: str) -> Rejection | None:
        if rules.parsed and not rules.parsed.can_fetch(url, rules.agent):
            return Outcome.FORBIDDEN, f"{urls.origin(url)}/robots.txt forbids it"
        return rules.unreachable

    def sitemaps(self, origin: str) -> list[str]:
        """As a site's latest rules name them, even if those have expired."""
        rules = self.rules(origin, -math.inf)
        return list(rules.parsed.sitemaps) if rules and rules.parsed else []

    def ask(self, origin: str, priority: float = 0.0, close: bool = True) -> None:
        """`priority` is that of the link that waits for the rules."""
        request = _request(origin)._replace(priority=priority)
        self._frontier.requeue(request, only=ENDED)
        if close:
            self._frontier.hosts.set_closed(urls.split(origin).host, True)

    def ask_again(self, entry: Entry) -> None:
        """Start over after a failure, which may have been at the end of a redirect."""
        self._frontier.finish(entry, Outcome.CHECKED)
        self._frontier.requeue(_request(origin_of(entry)))

    def redirect(self, entry: Entry, target: str) -> None:
        self._frontier.finish(entry, Outcome.REDIRECT)
        self._frontier.requeue(_request(origin_of(entry))._replace(url=target), (*entry.via, entry.url))

    def learn(self, entry: Entry, body: bytes, now: float) -> None:
        """Take a site's rules; an empty body means that it has none."""
        origin = origin_of(entry)
        if len(body) > MAX_SIZE:
            # Half a line could forbid or allow more than the whole one does.
            body = body[:MAX_SIZE].rpartition(b"\n")[0]
        text = body.decode("utf-8-sig", "replace")
        self._frontier.facts.put(f"robots {origin}", json.dumps([now, text]))
        rules = self._parse(text, now)
        host = urls.split(origin).host
        # Rules are for one scheme, but both are the same server.
        twin = self.rules(f"{'https' if origin.startswith('http:') else 'http'}://{host}", -math.inf)
        delay = max(rules.delay, twin.delay if twin else 0.0)
        self._frontier.hosts.set_delay(host, delay)
        self._open(entry, replace(rules, expires=now + self._lifetime(delay)))

    def _parse(self, text: str, expires: float) -> Rules:
        # Protego would also take the group of a robot whose name is only part of ours.
        named = re.search(
            rf"(?im)^[ \t]*user[- ]?agent[ \t]*:[ \t]*{re.escape(self._fetch_settings.agent)}(?![\w-])",
            text.replace("\r", "\n"),
        )
        return Rules(expires, Protego.parse(text) if text else None, self._fetch_settings.agent if named else "*")

    def give_up(self, entry: Entry, cause: Rejection, now: float) -> None:
        """The site can't be reached. This isn't stored, so the next run tries again."""
        self._open(entry, Rules(now + _UNREACHABLE_FOR, unreachable=cause))

    def forget_unreachable(self) -> None:
        for origin in [origin for origin, rules in self._cache.items() if rules.unreachable]:
            del self._cache[origin]

    def _open(self, entry: Entry, rules: Rules) -> None:
        origin = origin_of(entry)
        self._cache[origin] = rules
        self._frontier.finish(entry, Outcome.CHECKED)
        self._frontier.hosts.set_closed(urls.split(origin).host, False)


def origin_of(entry: Entry) -> str:
    """The site whose rules a request is for, wherever it has been redirected to."""
    return urls.origin(entry.via[0] if entry.via else entry.url)


def _request(origin: str) -> Candidate:
    return Candidate(fingerprint(f"robots {origin}"), f"{origin}/robots.txt", urgency=Urgency.RULES, kind=Kind.ROBOTS)
