"""What a crawl may ask of a frontier. tests/crawling/test_frontier.py holds the SQLite and the Redis one to it.

A URL is leased, and then finished or put back. A page is counted against the budget at its first lease, and is
*owed* from then on, so neither a retry nor a crash counts it twice or loses it.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Protocol

from focused import urls
from focused.frontier.entries import (
    UNLEASED,
    Candidate,
    Entry,
    Host,
    RateLimits,
    Revision,
    Standing,
    State,
    redirect_target,
)
from focused.frontier.state import CrawlState
from focused.records import Outcome

Clock = Callable[[], float]

POOR = 0.6
NOTICEABLE = 0.05
"""A link waits for the host of one that is better by both this factor and this margin."""
NEARLY_AS_GOOD = 0.92
MOMENT = 1.0
"""Pages on their way will bring new links, so one that is poorer than all those just leased waits a moment."""


class Hosts(Protocol):
    """Keeps the delay, the back-off and the turn of each host."""

    def get(self, name: str) -> Host: ...

    def leading(self, count: int) -> list[str]:
        """Return the hosts with the best URLs, whether or not they are ready. Paused hosts are left out."""

    def arrived(self, name: str, cached: bool = False) -> None:
        """Start the host's delay, since its server has the request by now. An answer from a cache costs no delay."""

    def set_closed(self, name: str, closed: bool) -> None:
        """Close or open a host. A closed one hands out nothing but the request for its robots.txt."""

    def set_delay(self, name: str, delay: float) -> None:
        """Give a host a delay of its own. It also counts from now, since a request has just been made."""

    def hold(self, name: str, until: float, failures: int | None = None, paused: str | None = None) -> None:
        """Hand out none of a host's URLs until this time. The next run lifts only a pause that came of failures."""

    def answered(self, name: str, good_url: str | None = None) -> None: ...

    def good_url_elsewhere(self, name: str) -> str | None:
        """Return a URL that worked on another host: the one used last of those that are not failing."""

    def paused(self) -> list[Host]: ...

    def release(self, name: str) -> None:
        """End the back-off of a host whose URLs will now be set aside without a request."""


class Lessons(Protocol):
    """Stores what the link model has learnt: a snapshot of it, and a log of the lessons since."""

    def log(self, lesson: bytes) -> None: ...

    def unseen(self) -> tuple[bytes | None, list[bytes]]:
        """Return a snapshot to start over from, if one is needed, and the lessons that the caller then still lacks."""

    def checkpoint(self, snapshot: bytes) -> None:
        """Store a snapshot in place of the lessons. It must have learnt all that were logged or handed out here."""


class Frontier(Protocol):
    """Holds the URLs of a crawl, and hands them out best first, within each host's limits and the budget."""

    limits: RateLimits

    @property
    def hosts(self) -> Hosts: ...
    @property
    def state(self) -> CrawlState: ...
    @property
    def lessons(self) -> Lessons: ...

    @property
    def attempted(self) -> int:
        """The number of pages that have been counted against the budget."""

    def now(self) -> float:
        """Return the time on the frontier's clock, which all times that it takes or returns are on."""

    def recover(self) -> bool:
        """Take back the leases of processes that are gone. Return True if no other process is at work."""

    def settle(self) -> None:
        """Let others see what has been changed. Call before a commit."""

    def add(self, candidates: Sequence[Candidate]) -> None:
        """Add URLs. One that is known stays as it is."""

    def requeue(self, candidate: Candidate, via: Sequence[str] = (), only: Collection[State] = UNLEASED) -> None:
        """Add a URL, or make it wait again if it is in one of the states `only`.

        It takes the candidate's spelling and reason, and is at least as urgent.
        """

    def pool(self, new: Sequence[Candidate], revisions: Sequence[Revision]) -> list[Standing]:
        """Add and revise links. Return, unchanged, those that another worker has added or revised meanwhile."""

    def reprioritise(self, changes: Sequence[tuple[float, int]]) -> None:
        """Set the priorities of URLs. Each change is a priority and a key."""

    def reopen(self, outcomes: Iterable[str]) -> None:
        """Let the URLs that were set aside for these reasons wait again."""

    def entry(self, key: int) -> Entry | None: ...
    def set_outcome(self, key: int, outcome: str, reason: str) -> None: ...
    def set_value(self, key: int, value: float) -> None: ...

    def standings(self, keys: Sequence[int]) -> list[Standing]:
        """Return the standing of each of these keys that is known."""

    def head(self, count: int) -> list[Standing]:
        """Return the URLs that are next in line: `count` of the best host's, and fewer of the next hosts'."""

    def sweep(self, count: int) -> list[Standing]:
        """Return the waiting URLs among about the next `count` of an endless round over all URLs."""

    def all_waiting(self) -> Iterator[list[Standing]]: ...
    def set_children(self, key: int, children: Sequence[int]) -> None: ...

    def children(self, key: int) -> list[int]:
        """Return the keys of the URLs that were waiting when a page linked to them, in page order."""

    def lease(self) -> Entry | None:
        """Lease and return the best URL that may be fetched now. Its urgency is as it was before this lease."""

    def finish(self, entry: Entry, outcome: str, reason: str = "", value: float | None = None) -> None: ...
    def retry(self, entry: Entry, due: float, reason: str, counts: bool = True) -> None: ...

    def set_aside(self, entry: Entry, outcome: str, reason: str) -> None:
        """End a lease whose request was never sent, at no cost to the budget."""

    def give_back(self, entry: Entry, unsent: bool = True) -> None:
        """Undo a lease whose request never reached the server."""

    def charge(self, host: str, pages: int) -> None:
        """Count pages that have no lease, such as a list's further screenfuls, against the budget and their host's."""

    def next_ready(self) -> float | None:
        """Return when it is next worth asking for a lease, if nothing happens but that time passes."""

    def has_work(self, by: float = math.inf, paused: bool = False) -> bool:
        """Return whether the budget allows a URL that will be ready by that time. Paused hosts count if `paused`."""


def destination(frontier: Frontier, entry: Entry) -> Entry:
    """Return the entry at the end of an entry's redirects."""
    seen = {entry.key}
    while entry.outcome == Outcome.REDIRECT and (key := urls.key(redirect_target(entry.reason))) not in seen:
        seen.add(key)
        entry = frontier.entry(key) or entry
    return entry
