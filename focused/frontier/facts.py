"""What a crawl knows besides URLs: named facts, such as a site's robots rules, and the log of lessons."""

import sqlite3
from collections.abc import Iterator
from typing import Any


class Facts:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, name: str, default: Any = None) -> Any:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return row[0] if row else default

    def put(self, name: str, value: str | bytes | float) -> None:
        self._db.execute("INSERT INTO facts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", (name, value))

    def take(self, name: str) -> Any:
        """Get a fact, and forget it."""
        if (value := self.get(name)) is not None:
            self._db.execute("DELETE FROM facts WHERE name = ?", (name,))
        return value

    def count(self, name: str, amount: int = 1) -> None:
        self._db.execute(
            "INSERT INTO facts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2", (name, amount)
        )

    def under(self, prefix: str) -> dict[str, Any]:
        """The facts whose names start with a prefix, by the rest of their names."""
        rows = self._db.execute(
            "SELECT name, value FROM facts WHERE name >= ?1 AND name < ?1 || char(1114111)", (prefix,)
        )
        return {name.removeprefix(prefix): value for name, value in rows}

    def log_lesson(self, lesson: bytes) -> None:
        self._db.execute("INSERT INTO lessons (lesson) VALUES (?)", (lesson,))

    def lessons(self) -> Iterator[bytes]:
        """Those since the last checkpoint."""
        return (lesson for (lesson,) in self._db.execute("SELECT lesson FROM lessons ORDER BY id"))

    def checkpoint(self, snapshot: bytes) -> None:
        """Keep a link model that has learnt every logged lesson, in place of them."""
        self.put("link model", snapshot)
        self._db.execute("DELETE FROM lessons")
