"""Pauses a site that has begun to refuse the crawler.

A few refusals in a row may only be a members' area. So a page that worked before is asked for again, and the host
is paused if that is refused too, or if none ever worked. The refused URLs then wait for a later try.
"""

from cachetools import LRUCache

from focused import urls
from focused.crawl.backoff import Backoff
from focused.frontier.entries import Candidate, Entry, Kind, Urgency
from focused.frontier.sqlite import SqliteFrontier
from focused.text import fingerprint

_IN_A_ROW = 5
_REMEMBERED = 200


class Refusals:
    def __init__(self, frontier: SqliteFrontier, backoff: Backoff) -> None:
        self._frontier, self._backoff = frontier, backoff
        self._refused: LRUCache[str, list[str]] = LRUCache(10_000)

    def served(self, host: str) -> None:
        self._refused.pop(host, None)

    def refused(self, entry: Entry, how: str, now: float) -> None:
        """Call once the entry is finished."""
        url = entry.via[0] if entry.via else entry.url
        host = self._frontier.hosts.get(urls.split(url).host)
        refused = self._refused.setdefault(host.name, [])
        if entry.kind == Kind.PAGE:
            refused[:] = [*refused[-_REMEMBERED:], url]
        enough = len(refused) >= _IN_A_ROW
        if entry.kind == Kind.PROBE or (enough and not host.last_good) or (host.paused and host.failures):
            self._backoff.pause(host.name, now, f"it refuses the crawler ({how})")
            for url in self._refused.pop(host.name):
                self._frontier.requeue(Candidate(urls.key(url), url, depth=2**31, urgency=Urgency.OWED))
        elif len(refused) == _IN_A_ROW and host.last_good:
            probe = Candidate(fingerprint(f"probe {host.name}"), host.last_good, urgency=Urgency.FIRST, kind=Kind.PROBE)
            self._frontier.requeue(probe)
