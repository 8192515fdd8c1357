"""Draws items at random, and reads their scores."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection

_PRIME = 1_000_000_007
_ITEMS = "FROM pages WHERE outcome = 'kept'"
_LISTED = "(SELECT value FROM json_each(?))"


def first_items(db: sqlite3.Connection, count: int, but: Collection[int] = ()) -> list[int]:
    """Return the keys of the first items in a random order, which no crawl or model changes."""
    query = f"SELECT key {_ITEMS} AND key NOT IN {_LISTED} ORDER BY key % {_PRIME}, key LIMIT ?"
    return [key for (key,) in db.execute(query, (json.dumps(list(but)), count))]


def mean_score(db: sqlite3.Connection) -> float | None:
    """Return the mean score of the items, or None if there are none."""
    mean: float | None = db.execute(f"SELECT avg(score) {_ITEMS}").fetchone()[0]
    return mean


def item_scores(db: sqlite3.Connection) -> list[tuple[int, float]]:
    """Return each item's key and score, best first."""
    return db.execute(f"SELECT key, score {_ITEMS} ORDER BY score DESC").fetchall()


def item_keywords(db: sqlite3.Connection, keys: Collection[int]) -> dict[int, list[str]]:
    """Return the keywords of each of these pages that is an item, by its key."""
    query = f"SELECT key, keywords FROM pages JOIN entries ON page = id WHERE key IN {_LISTED} ORDER BY key"
    return {key: keywords.split() for key, keywords in db.execute(query, (json.dumps(list(keys)),))}


def recent_languages(db: sqlite3.Connection, most: int) -> Counter[str]:
    """Return how many of the latest pages are in each language, of those whose language could be told."""
    query = "SELECT language FROM pages WHERE language != '' ORDER BY id DESC LIMIT ?"
    return Counter(language for (language,) in db.execute(query, (most,)))
