"""An index that finds texts with much wording in common.

A shingle is a run of three tokens, hashed. Texts that share most shingles share most of their smallest hashes too
(Broder's bottom-k sketch), so those few are all that the index holds.
"""

import sqlite3
from collections import Counter

import numpy as np

from focused.text import MAX_CHARS, Ids, token_ids
from focused.text.scripts import KANA_RUN

INDEXED = 16
LOOKED_UP = 32
FEWEST_SHARED = 4
PER_SHINGLE = 20
_FEWEST_SHINGLES = 20
_SAMPLE = 500
_MIX = np.int64(0x1E3779B97F4A7C15)


def shingles(tokens: Ids) -> Ids:
    """Return the hash of each run of three tokens, in order."""
    return ((tokens[:-2] * _MIX + tokens[1:-1]) * _MIX + tokens[2:]) * _MIX


def shingle_language(text: str) -> str:
    """Return the language in which a text is cut for its shingles.

    It is not the page's, since two copies may be labelled differently, and a copy has no other endings to stem.
    """
    sample = text[:: len(text) // _SAMPLE + 1]
    return "ja" if not sample.isascii() and len("".join(KANA_RUN.findall(sample))) > len(sample) / 10 else ""


def distinct_shingles(text: str) -> Ids:
    """Return a text's distinct shingles, the smallest first."""
    text = text[:MAX_CHARS]
    return np.unique(shingles(token_ids(text, shingle_language(text))))


def sketch_of(distinct: Ids) -> list[int]:
    """Return the smallest of a text's distinct shingles. A very short text has none."""
    return list(distinct[:LOOKED_UP].tolist()) if len(distinct) >= _FEWEST_SHINGLES else []


class ShingleIndex:
    """Finds the stored pages that share some of a text's shingles."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, key: int, smallest: list[int]) -> None:
        """Index a page by its smallest shingles, in order."""
        self._db.executemany("INSERT OR IGNORE INTO shingles VALUES (?, ?)", [(s, key) for s in smallest[:INDEXED]])

    def similar(self, smallest: list[int], most: int, but: int, fewest_shared: float = FEWEST_SHARED) -> list[int]:
        """Return the keys of the pages that share the most of these shingles, and so may be copies."""
        votes: Counter[int] = Counter()
        query = f"SELECT key FROM shingles WHERE shingle = ? AND key != ? LIMIT {PER_SHINGLE}"
        for shingle in smallest:
            votes.update(key for (key,) in self._db.execute(query, (shingle, but)))
        return [key for key, count in votes.most_common(most) if count >= fewest_shared]
