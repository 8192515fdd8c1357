"""Each page's stored features, and what the last round made of the page. The caller owns the transaction."""

import sqlite3
from collections.abc import Iterable


class FeatureStore:
    """Pages are known by their keys."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, key: int, lexicon: int) -> bytes | None:
        """Features hold for one set of keywords, which also decide how text is cut into words."""
        query = "SELECT features FROM pages JOIN page_features ON page = id WHERE key = ? AND lexicon = ?"
        row = self._db.execute(query, (key, lexicon)).fetchone()
        return row[0] if row else None

    def put(self, key: int, lexicon: int, features: bytes) -> None:
        """For a page that has a body, and so can be judged again."""
        query = "REPLACE INTO page_features SELECT id, ?, ? FROM pages JOIN bodies ON page = id WHERE key = ?"
        self._db.execute(query, (lexicon, features, key))

    def adjustment(self, key: int) -> float:
        row = self._db.execute("SELECT adjustment FROM page_rounds WHERE key = ?", (key,)).fetchone()
        return row[0] if row else 0.0

    def relevance(self, key: int) -> float | None:
        row = self._db.execute("SELECT relevance FROM page_rounds WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def forget_relevance(self, key: int) -> None:
        """The page's text has changed, but its neighbours have not."""
        self._db.execute("UPDATE page_rounds SET relevance = NULL WHERE key = ?", (key,))

    def put_round(self, keys: Iterable[int], adjustments: Iterable[float], relevances: Iterable[float]) -> None:
        rows = zip(keys, map(float, adjustments), map(float, relevances), strict=True)
        self._db.executemany("REPLACE INTO page_rounds VALUES (?, ?, ?)", rows)

    def forget_rounds(self) -> None:
        self._db.execute("DELETE FROM page_rounds")
