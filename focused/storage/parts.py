"""Which stored page goes on where another ends. The caller owns the transaction."""

import sqlite3

from focused.records import Outcome


class Parts:
    """The links between the parts of articles."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def link(self, number: int, next_key: int, headline: str) -> None:
        """The page with this id is continued by the one with that key, provided that has the same headline."""
        self._db.execute("REPLACE INTO next_parts VALUES (?, ?, ?)", (number, next_key, headline))

    def after(self, key: int) -> int | None:
        row = self._db.execute("SELECT next FROM pages JOIN next_parts ON page = id WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def before(self, key: int) -> dict[str, tuple[int, str]]:
        """The key and URL of each item or part that the page may continue, by its headline."""
        query = (
            "SELECT headline, key, url FROM next_parts JOIN pages ON id = page WHERE next = ? AND outcome IN (?, ?, ?)"
        )
        rows = self._db.execute(query, (key, Outcome.KEPT, Outcome.PART, Outcome.OFF_TOPIC))
        return {headline: (earlier, url) for headline, earlier, url in rows}

    def first(self, key: int, headline: str) -> int:
        """The page at the start of the chain. In a circle, that is the page itself."""
        seen = {key}
        current = key
        while earlier := self.before(current).get(headline):
            if (current := earlier[0]) in seen:
                return key
            seen.add(current)
        return current
