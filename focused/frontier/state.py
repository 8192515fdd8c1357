"""A data folder's named facts, and its log of lessons."""

import sqlite3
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
        if (value := self.get(name)) is not None:
            self._db.execute("DELETE FROM facts WHERE name = ?", (name,))
        return value

    def count(self, name: str, amount: int = 1) -> None:
        self._db.execute(
            "INSERT INTO facts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2", (name, amount)
        )

    def under(self, prefix: str) -> dict[str, Any]:
        rows = self._db.execute(
            "SELECT name, value FROM facts WHERE name >= ?1 AND name < ?1 || char(1114111)", (prefix,)
        )
        return {name.removeprefix(prefix): value for name, value in rows}


class Lessons:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._facts = Facts(db)
        self._read = False

    def log(self, lesson: bytes) -> None:
        self._db.execute("INSERT INTO lessons (lesson) VALUES (?)", (lesson,))

    def unseen(self) -> tuple[bytes | None, list[bytes]]:
        if self._read:
            return None, []
        self._read = True
        logged = self._db.execute("SELECT lesson FROM lessons ORDER BY id")
        return self._facts.get("link model"), [lesson for (lesson,) in logged]

    def checkpoint(self, snapshot: bytes) -> None:
        self._facts.put("link model", snapshot)
        self._db.execute("DELETE FROM lessons")
