"""Defines the records that go into a frontier and come out of it. The numbers of the enums are stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from focused import urls
from focused.reasons import Reason
from focused.text import fingerprint


class State(IntEnum):
    """Where a URL is in its life."""

    WAITING = 0
    LEASED = 1
    DEFERRED = 2
    """Waiting for a retry to fall due."""
    DONE = 3
    SET_ASIDE = 4
    """Not fetched, for a reason that may be gone on a later run."""


OPEN = (State.WAITING, State.DEFERRED, State.SET_ASIDE)
ENDED = (State.DONE, State.SET_ASIDE)
UNLEASED = (*OPEN, State.DONE)


class Urgency(IntEnum):
    """The rank of a URL in the queue, which counts before any priority."""

    NORMAL = 0
    FIRST = 1
    """Seeds and probes."""
    OWED = 2
    """Already counted against the budget: a retry, a redirect's target, or a lease that ran out."""
    RULES = 3
    """robots.txt, which is free, and is all that a closed host hands out."""


class Kind(IntEnum):
    """What a URL is fetched for."""

    PAGE = 0
    ROBOTS = 1
    PROBE = 2
    """Asks again for a page that worked, to tell a site that refuses the crawler from pages that are private."""
    SITEMAP = 3
    """A sitemap or a feed."""
    CAPTIONS = 4
    RECORDING = 5


FOR_TRANSCRIPTS = (Kind.CAPTIONS, Kind.RECORDING)


class Candidate(NamedTuple):
    """A URL that is new to the frontier."""

    key: int
    url: str
    priority: float = 0.0
    depth: int = 0
    parent: int | None = None
    anchor: str = ""
    evidence: bytes = b""
    urgency: int = Urgency.NORMAL
    kind: int = Kind.PAGE
    outcome: str | None = None
    """Given for a URL that is set aside from the start."""
    reason: str = ""

    @property
    def state(self) -> State:
        return State.SET_ASIDE if self.outcome else State.WAITING


def sitemap_request(url: str, depth: int = 0) -> Candidate:
    """Return a request for a sitemap or a feed. It has a key of its own, since its URL may also be a page."""
    return Candidate(
        fingerprint(f"listing {urls.identity(url)}"), url, 0.5, depth, urgency=Urgency.FIRST, kind=Kind.SITEMAP
    )


def transcript_request(url: str, kind: int, depth: int, parent: int | None) -> Candidate:
    """Return a request for a page's captions or recording. It is owed, as the budget has paid for the page."""
    key = fingerprint(f"transcript {kind:d} {urls.identity(url)}")
    return Candidate(key, url, 0.5, depth, parent, urgency=Urgency.OWED, kind=kind)


class Standing(NamedTuple):
    """The fields of an entry that are needed to score it."""

    key: int
    state: int
    priority: float
    depth: int
    value: float | None
    evidence: bytes


class Revision(NamedTuple):
    """New evidence about a known URL, and the priority that follows from it."""

    priority: float | None
    """None leaves the URL at its place in the queue."""
    depth: int
    evidence: bytes
    key: int
    was: bytes
    """The evidence that it builds on."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A URL in the frontier, with all that is known of it."""

    key: int
    url: str
    host: str
    kind: int
    state: int
    urgency: int
    priority: float
    depth: int
    parent: int | None
    anchor: str
    evidence: bytes
    attempts: int
    via: tuple[str, ...]
    """The URLs that redirected here, oldest first."""
    outcome: str | None
    reason: str
    value: float | None
    """From 0 to 1, once fetched: how surely it was worth it."""

    @property
    def first_url(self) -> str:
        """The URL that was linked to, before any redirect."""
        return self.via[0] if self.via else self.url

    def successor(self, url: str, urgency: int) -> Candidate:
        """Return a candidate for another URL of the same page, which takes over all that is known of it."""
        if self.kind == Kind.SITEMAP:
            return sitemap_request(url, self.depth)._replace(key=self.key, urgency=urgency)
        if self.kind in FOR_TRANSCRIPTS:
            return transcript_request(url, self.kind, self.depth, self.parent)._replace(key=self.key, urgency=urgency)
        return Candidate(
            urls.key(url), url, self.priority, self.depth, self.parent, self.anchor, self.evidence, urgency
        )


def sitemap_request_again(read: Entry) -> Candidate:
    """Return a request to fetch a sitemap again, at its first address, since a redirect may not last."""
    return sitemap_request(read.via[0] if read.via and read.kind == Kind.SITEMAP else read.url, read.depth)


def redirect_target(reason: str) -> str:
    return Reason.REDIRECT.arguments_in(reason).get("url", "")


def pack_conditions(headers: Mapping[str, str]) -> str:
    return Reason.REVISIT(headers="".join(f"\n{name}: {value}" for name, value in headers.items()))


def conditions(entry: Entry) -> dict[str, str]:
    """Return the headers of a revisit's conditional request. They are in the entry, so any worker can send it."""
    lines = Reason.REVISIT.arguments_in(entry.reason).get("headers", "").split("\n")[1:]
    return {name: value for name, _, value in (line.partition(": ") for line in lines)}


class Host(NamedTuple):
    """A host's counts of pages and failures, with its delay and any pause."""

    name: str
    pages: int
    failures: int
    """In a row."""
    hold_until: float
    paused: str | None
    """Why, if it is."""
    last_good: str | None
    """A URL that last gave a page."""
    delay: float
    """From its robots.txt."""


@dataclass(frozen=True)
class RateLimits:
    """The limits within which a frontier hands out URLs."""

    delay: float = 0.0
    jitter: float = 0.0
    concurrency: int = 1
    domain_delay: float = 0.0
    domain_concurrency: int = 4
    patience: float = 0.0
    """How long a free slot waits for the host of a much better link."""
    lease_time: float = 600.0
    max_pages: int = 10**12
    max_pages_per_host: int = 10**12
    max_items: int = 10**12
    """Workers leave this to their frontier, since none knows what the others have in flight."""
    least_urgency: int = Urgency.NORMAL
    """A refresh raises this, and so leaves the links that the crawl had passed over."""

    @property
    def only_new_links(self) -> bool:
        return self.least_urgency > Urgency.NORMAL
