"""What is known about a URL before it is fetched, pooled over its in-links into a record of fixed size.

The record has sums, and keys. A key names something that the URL shares with others, such as a host or a list;
how those others turned out is looked up when the link is scored, so the record never goes out of date.
This layout is stored.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint32]

PARENTS, ON_TOPIC_PARENTS, ANCHOR, CONTEXT, CROWDING, MEANING = range(6)
_ADDED = slice(0, 6)
BEST_PARENT, COST, ADDRESS, COMMONNESS, WORTH, EDITION = range(6, 12)
SUMS = 12

_RECENT = 6
GROUPS, NEIGHBOURS, BLOCKS = slice(0, _RECENT), slice(_RECENT, 2 * _RECENT), slice(12, 14)
HOST, DIRECTORY, PATTERN, URL_WORDS = slice(14, 15), slice(15, 16), slice(16, 17), slice(17, 20)
ENDING, SHAPE, WORDS = slice(20, 21), slice(21, 22), slice(22, 26)
OF_ADDRESS, OF_ANCHOR = slice(14, 20), slice(20, 26)
KEYS = 26
"""A key of 0 is an empty place."""


class Evidence:
    """The records of several URLs, one a row."""

    def __init__(self, rows: Keys) -> None:
        self.rows = rows
        self.sums: NDArray[np.float32] = rows[:, :SUMS].view(np.float32)
        self.keys: Keys = rows[:, SUMS:]

    @classmethod
    def blank(cls, count: int) -> "Evidence":
        return cls(np.zeros((count, SUMS + KEYS), np.uint32))

    @classmethod
    def unpack(cls, records: Sequence[bytes]) -> "Evidence":
        """An empty record stands for a URL with no evidence yet."""
        blank = bytes(4 * (SUMS + KEYS))
        joined = bytearray().join([record or blank for record in records])
        return cls(np.frombuffer(joined, np.uint32).reshape(len(records), SUMS + KEYS))

    def pack(self) -> list[bytes]:
        joined, size = self.rows.tobytes(), 4 * (SUMS + KEYS)
        return [joined[start : start + size] for start in range(0, len(joined), size)]

    def __len__(self) -> int:
        return len(self.rows)

    def pool(self, sighting: "Evidence") -> None:
        """Add one more in-link to each row. What an earlier edition of the page model put there is dropped."""
        outdated = self.sums[:, EDITION] < sighting.sums[:, EDITION]
        self.sums[outdated, _ADDED] = self.sums[outdated, BEST_PARENT] = 0
        self.sums[outdated, EDITION] = sighting.sums[outdated, EDITION]
        sums, keys, rows = self.sums, self.keys, np.arange(len(self))
        turn = sums[:, PARENTS].astype(np.intp)
        for ring in (GROUPS, NEIGHBOURS, BLOCKS):
            keys[rows, ring.start + turn % (ring.stop - ring.start)] = sighting.keys[:, ring.start]
        first = (turn == 0) & (keys[:, HOST.start] == 0)
        keys[first, OF_ADDRESS] = sighting.keys[first, OF_ADDRESS]
        sums[first | outdated, ADDRESS] = sighting.sums[first | outdated, ADDRESS]
        nameless = keys[:, WORDS.start] == 0
        keys[nameless, OF_ANCHOR] = sighting.keys[nameless, OF_ANCHOR]
        sums[nameless, COMMONNESS] = sighting.sums[nameless, COMMONNESS]
        sums[:, _ADDED] += sighting.sums[:, _ADDED]
        sums[:, BEST_PARENT] = np.maximum(sums[:, BEST_PARENT], sighting.sums[:, BEST_PARENT])
        sums[:, COST] = np.where(first, sighting.sums[:, COST], np.minimum(sums[:, COST], sighting.sums[:, COST]))
