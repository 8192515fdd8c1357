"""Each category's own topic-sensitive PageRank: the surfer jumps only to the items at or below it."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator

import numpy as np

from focused.storage.details import lineage
from focused.text import Floats, Ids

MOST_CATEGORIES = 64
"""The largest are ranked. Any other uses the ranks of the nearest category above it that has some."""
_MOST_ITEMS = 20_000


def rank_categories(
    db: sqlite3.Connection, ids: Ids, scores: Floats, pagerank: Callable[[Floats], Generator[None, None, Floats]]
) -> Iterator[None]:
    """`ids` and `scores` are those of the graph's pages, and `pagerank` takes the jumps."""
    members = defaultdict(list)
    for category, pages in db.execute("SELECT category, group_concat(page) FROM item_categories GROUP BY 1").fetchall():
        for path in lineage(category):
            members[path].append(np.fromstring(pages, np.int64, sep=","))
    largest = sorted(members, key=lambda path: (-sum(map(len, members[path])), path))[:MOST_CATEGORIES]
    items = np.flatnonzero(scores)
    rows = []
    for path in largest:
        jumps = scores * np.isin(ids, np.concatenate(members[path]))
        if jumps.any():
            # Scaled by the category's share of the jumps, these are its part of the whole topic's ranks.
            ranks = (yield from pagerank(jumps)) * len(ids) * jumps.sum() / scores.sum()
            best = items[np.argsort(-ranks[items])[:_MOST_ITEMS]]
            rows.append((path, ids[best].astype(np.int64).tobytes(), ranks[best].astype(np.float32).tobytes()))
    db.execute("DELETE FROM category_ranks")
    db.executemany("INSERT INTO category_ranks VALUES (?, ?, ?)", rows)


def ranks_in(db: sqlite3.Connection, category: str, ids: Ids) -> Floats | None:
    """The ranks of items, given by their sorted ids. None before the category has been analysed."""
    for path in lineage(category):
        if row := db.execute("SELECT pages, ranks FROM category_ranks WHERE category = ?", (path,)).fetchone():
            pages = np.frombuffer(row[0], np.int64)
            ranks = np.zeros(len(ids))
            position = np.minimum(np.searchsorted(ids, pages), len(ids) - 1)
            present = ids[position] == pages
            ranks[position[present]] = np.frombuffer(row[1], np.float32)[present]
            return ranks
    return None
