"""The ways in which a lease can end. Any part of a crawl may decide on one; `Dispatcher.end` alone carries it out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from focused.frontier.entries import UNLEASED, Candidate, State


class Requeue(NamedTuple):
    """The arguments of `Frontier.requeue`, for a request that takes the place of the one that ends."""

    candidate: Candidate
    via: Sequence[str] = ()
    only: Collection[State] = UNLEASED


@dataclass(frozen=True)
class LeaseEnd:
    """What becomes of a leased URL. A shared frontier gets that and `then` as one step."""

    then: Requeue | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Done(LeaseEnd):
    """The URL was fetched, and has its outcome."""

    outcome: str
    reason: str = ""
    value: float | None = None


@dataclass(frozen=True)
class SetAside(LeaseEnd):
    """The URL is left out, at no cost to the budget, for a reason that may be gone on a later run."""

    outcome: str
    reason: str
    was_sent: bool = False
    """If so, its host's delay still runs."""


@dataclass(frozen=True)
class Retry(LeaseEnd):
    """The URL is fetched again at a later time."""

    due: float
    reason: str
    counts: bool = True


@dataclass(frozen=True)
class GiveBack(LeaseEnd):
    """The request never reached the server, so the URL waits as before."""

    unsent: bool = True
