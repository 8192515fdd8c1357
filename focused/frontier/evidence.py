"""What is known about a URL before it is fetched, pooled over its in-links into a record of fixed size.

The record has sums, and keys. A key names something that the URL shares with others, such as a host or a list;
how those others turned out is looked up when the link is scored, so the record never goes out of date.
This layout is stored.
"""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from focused.text import fingerprint

Keys = NDArray[np.uint32]

PARENTS, ON_TOPIC_PARENTS, ANCHOR, CONTEXT, CROWDING, MEANING = range(6)
_ADDED = slice(0, 6)
BEST_PARENT, COST, ADDRESS, COMMONNESS, WORTH, EDITION = range(6, 12)
SUMS = 12

_LINKS_SIDE_BY_SIDE = 5
_RECENT = 6
GROUPS = slice(0, _RECENT)
NEIGHBOURS = slice(_RECENT, 2 * _RECENT)
BLOCKS = slice(12, 14)
HOST = slice(14, 15)
DIRECTORY = slice(15, 16)
PATTERN = slice(16, 17)
URL_WORDS = slice(17, 20)
ENDING = slice(20, 21)
SHAPE = slice(21, 22)
WORDS = slice(22, 26)
OF_ADDRESS = slice(14, 20)
OF_ANCHOR = slice(20, 26)
KEYS = 26
"""A key of 0 is an empty place."""

_RING_STARTS, _RING_SIZES = np.array([(ring.start, ring.stop - ring.start) for ring in (GROUPS, NEIGHBOURS, BLOCKS)]).T
"""Each in-link puts a key into each of these, in place of the oldest."""
_BLANK = bytes(4 * (SUMS + KEYS))
_COUNTS = struct.Struct(f"2f{4 * (EDITION - 2)}xf")
"""Reads PARENTS, ON_TOPIC_PARENTS and EDITION from a record."""
_EVEN_AND_ODD = np.arange(2, dtype=np.uint32)


def key_of(name: str) -> int:
    return fingerprint(name) & 0xFFFFFFFF or 1


def edition_of(record: bytes) -> float:
    """Return the edition of a stored record, or -1 if it is empty."""
    return float(_COUNTS.unpack_from(record)[2]) if record else -1


def parents_of(record: bytes, on_topic: bool, edition: int) -> float:
    """Return how many on-topic or off-topic pages link to a URL, as far as this edition has counted them."""
    parents, wanted, counted_by = _COUNTS.unpack_from(record or _BLANK)
    return float(wanted if on_topic else parents - wanted) if counted_by >= edition else 0


def place_keys(page_url: str, groups: Sequence[int]) -> Keys:
    """Return two keys for each link of a page: that of its list or paragraph, and that of its nearest neighbours."""
    numbers = np.empty((len(groups), 2), np.uint32)
    numbers[:, 0] = groups
    numbers[:, 1] = np.arange(len(groups)) // _LINKS_SIDE_BY_SIDE
    return np.asarray(np.uint32(key_of(page_url)) + (2 * numbers + _EVEN_AND_ODD) * np.uint32(0x9E3779B1), np.uint32)


class Evidence:
    """Holds the evidence records of several URLs, one in each row."""

    def __init__(self, rows: Keys) -> None:
        self.rows = rows
        self.sums: NDArray[np.float32] = rows[:, :SUMS].view(np.float32)
        self.keys: Keys = rows[:, SUMS:]

    @classmethod
    def blank(cls, count: int) -> "Evidence":
        return cls(np.zeros((count, SUMS + KEYS), np.uint32))

    @classmethod
    def unpack(cls, records: Sequence[bytes]) -> "Evidence":
        """Return the evidence in these stored records. An empty record stands for a URL with no evidence yet."""
        joined = bytearray().join([record or _BLANK for record in records])
        return cls(np.frombuffer(joined, np.uint32).reshape(len(records), SUMS + KEYS))

    def pack(self) -> list[bytes]:
        joined = self.rows.tobytes()
        size = len(_BLANK)
        return [joined[start : start + size] for start in range(0, len(joined), size)]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Sequence[int]) -> "Evidence":
        return Evidence(self.rows.take(rows, 0))

    def repeat(self, times: Sequence[int]) -> None:
        """Have each row, which is one in-link, count as so many like it."""
        self.sums[:, _ADDED] *= np.array(times, np.float32)[:, None]

    def pool(self, in_links: "Evidence", rows: Sequence[int]) -> None:
        """Add each of the in-links, in order, to the row that `rows` names for it. A row may get several.

        What an earlier edition of the page model put into those rows is dropped.
        """
        sums = self.sums
        keys = self.keys
        at = np.array(rows, np.intp)
        before = Evidence(self.rows.take(at, 0))
        turn = before.sums[:, PARENTS].astype(np.intp)
        if len(outdated := (before.sums[:, EDITION] < in_links.sums[:, EDITION]).nonzero()[0]):
            turn[outdated] = 0
            sums[at[outdated], _ADDED] = 0
            sums[at[outdated], BEST_PARENT] = 0
            sums[at[outdated], EDITION] = in_links.sums[outdated, EDITION]
            sums[at[outdated], ADDRESS] = in_links.sums[outdated, ADDRESS]
        if len(set(rows)) < len(rows):
            turn += _count_earlier(rows)
        keys[at[:, None], _RING_STARTS + turn[:, None] % _RING_SIZES] = in_links.keys.take(_RING_STARTS, 1)
        if len(first := ((turn | before.keys[:, HOST.start]) == 0).nonzero()[0]):
            keys[at[first], OF_ADDRESS] = in_links.keys[first, OF_ADDRESS]
            sums[at[first], COST : ADDRESS + 1] = in_links.sums[first, COST : ADDRESS + 1]
        if len(nameless := (before.keys[:, WORDS.start] == 0).nonzero()[0]):
            # Of several in-links to one row, the last one stands, so those with words are put last.
            nameless = nameless[(in_links.keys[nameless, WORDS.start] != 0).argsort(kind="stable")]
            keys[at[nameless], OF_ANCHOR] = in_links.keys[nameless, OF_ANCHOR]
            sums[at[nameless], COMMONNESS] = in_links.sums[nameless, COMMONNESS]
        np.add.at(sums[:, _ADDED], at, in_links.sums[:, _ADDED])
        np.maximum.at(sums[:, BEST_PARENT], at, in_links.sums[:, BEST_PARENT])
        np.minimum.at(sums[:, COST], at, in_links.sums[:, COST])


def _count_earlier(rows: Sequence[int]) -> list[int]:
    """Return how often each of the rows has come before."""
    seen: dict[int, int] = {}
    counts = []
    for row in rows:
        counts.append(seen.get(row, 0))
        seen[row] = counts[-1] + 1
    return counts
