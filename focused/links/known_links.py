"""Makes the links that a crawl has seen before cheap. They are most of a page's links, since menus repeat."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from focused.frontier.contract import Frontier
from focused.frontier.entries import Standing, State
from focused.frontier.evidence import Evidence, Keys, parents_of

_MOST_READS = 20_000
"""The cache is emptied after so many reads, which bounds both its size and its age."""
_WORTH_POOLING = 0.25
_MOST_COUNTED = 20_000
_IN_FLIGHT = (State.LEASED, State.DEFERRED)


class StandingCache:
    """Remembers the standings of recent links. They may be out of date, so no change is built on them."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._known: dict[int, Standing] = {}
        self._reads = 0

    def standings(self, keys: Sequence[int]) -> list[Standing]:
        """Return the standing of each of these keys that is known."""
        self._reads += len(keys)
        if self._reads > _MOST_READS:
            self.clear()
        known = self._known
        found = [known[key] for key in keys if key in known]
        if len(found) < len(keys):
            found += self.read([key for key in keys if key not in known])
        return found

    def read(self, keys: Sequence[int]) -> list[Standing]:
        """Return the standings as the frontier has them now, and remember those that are not about to change."""
        found = self._frontier.standings(keys)
        for standing in found:
            if standing.state in _IN_FLIGHT:
                self.forget(standing.key)
            else:
                self._known[standing.key] = standing
        return found

    def forget(self, key: int) -> None:
        self._known.pop(key, None)

    def clear(self) -> None:
        self._known.clear()
        self._reads = 0


class Repeats:
    """Only counts the links to a URL that has many already, until they would add a quarter to those.

    The link that gets there is pooled, and stands for them all. On-topic and off-topic pages' links are counted apart.
    """

    def __init__(self) -> None:
        self._counted: dict[bool, dict[int, int]] = {False: {}, True: {}}

    def weigh(self, targets: Iterable[Standing | None], on_topic: bool, depth: int, edition: int) -> list[int]:
        """Count a page's links, and return how many each stands for. That is 0 for one that need not be pooled."""
        counted = self._counted[on_topic]
        if len(counted) > _MOST_COUNTED:
            counted.clear()
        weights = []
        for known in targets:
            weight = 1
            if known and only_adds_evidence(known, depth):
                weight += counted.pop(known.key, 0)
                if weight + 1 <= _WORTH_POOLING * parents_of(known.evidence, on_topic, edition):
                    counted[known.key] = weight
                    weight = 0
            weights.append(weight)
        return weights


def only_adds_evidence(known: Standing, depth: int) -> bool:
    """Return whether a link at this depth can wait. A shorter way, or any to a withdrawn seed, may change the scope."""
    return 0 < known.depth <= depth and bool(known.evidence)


class InLinks:
    """Collects the evidence of several pages' links, so that each target is scored and written once for them all."""

    def __init__(self) -> None:
        self.targets: list[int] = []
        """The key of each link's target, in the order in which the links were added."""
        self._evidence: list[Keys] = []

    def add(self, targets: Iterable[int], evidence: Evidence) -> None:
        self.targets += targets
        self._evidence.append(evidence.rows)

    def leading_to(self, keys: Collection[int]) -> tuple[list[int], Evidence]:
        """Return the target and the evidence of each link to one of these keys."""
        rows = [row for row, key in enumerate(self.targets) if key in keys]
        return [self.targets[row] for row in rows], Evidence(np.concatenate(self._evidence).take(rows, 0))
