"""An index that finds texts with much wording in common.

A shingle is a run of three tokens, hashed. Texts that share most shingles share most of their smallest hashes too
(Broder's bottom-k sketch), so those few are all that the index holds.
"""

import sqlite3
from collections import Counter

import numpy as np

from focused.text import Ids

_INDEXED = 16
_PER_SHINGLE = 20
_MIX = np.int64(0x1E3779B97F4A7C15)


def shingles(tokens: Ids) -> Ids:
    """One for each position, in order."""
    return ((tokens[:-2] * _MIX + tokens[1:-1]) * _MIX + tokens[2:]) * _MIX


class ShingleIndex:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, key: int, distinct: Ids) -> None:
        """Index a page by its distinct, sorted shingles."""
        self._db.executemany(
            "INSERT OR IGNORE INTO shingles VALUES (?, ?)", [(s, key) for s in distinct[:_INDEXED].tolist()]
        )

    def similar(self, distinct: Ids, most: int) -> list[int]:
        """The keys of the pages that are most likely to be copies."""
        votes: Counter[int] = Counter()
        query = f"SELECT key FROM shingles WHERE shingle = ? LIMIT {_PER_SHINGLE}"
        for shingle in distinct[: 2 * _INDEXED].tolist():
            votes.update(key for (key,) in self._db.execute(query, (shingle,)))
        return [key for key, count in votes.most_common(most) if count >= _INDEXED // 4]
