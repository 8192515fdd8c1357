"""The state and lessons of a shared frontier; lua/5-knowledge.lua does the work."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgpack

from focused.frontier.contract import Lessons
from focused.frontier.redis.connection import RedisConnection, escaped, pack, unpack

_BETWEEN_SNAPSHOTS = 1_500
_LESSONS_AT_A_TIME = 100
_CACHED_FOR = 60.0
"""The seconds after which the cache of facts is emptied in any case, which bounds its size."""


def scanned(connection: RedisConnection, table: str, *options: Any) -> Iterator[Iterable[tuple[bytes, bytes]]]:
    """Yield the fields and values of a whole hash, some at a time."""
    cursor = None
    while cursor != 0:
        cursor, found = connection.read("HSCAN", table, cursor or 0, *options)
        yield found.items()


class RedisStateStore:
    """The `StateStore` that workers share."""

    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection
        self._cached_since = time.monotonic()

    def get(self, name: str, default: Any = None) -> Any:
        packed = self._packed(name)
        return msgpack.unpackb(packed) if packed else default

    def _packed(self, name: str) -> bytes | None:
        connection = self._connection
        field = name.encode()
        connection.flush_changes_to("facts", [field])
        if time.monotonic() - self._cached_since > _CACHED_FOR:
            self._cached_since = time.monotonic()
            connection.cached_facts.clear()
        if field not in connection.cached_facts:
            connection.cached_facts[field] = connection.read("HGET", "facts", field)
        return connection.cached_facts[field]

    def put(self, name: str, value: str | bytes | float, only_if_new: bool = False) -> None:
        self._connection.tell("put_fact", name.encode(), msgpack.packb(value), only_if_new)

    def count(self, name: str, amount: int = 1) -> None:
        self._connection.tell("count_fact", name.encode(), amount)

    def take(self, name: str) -> Any:
        packed = self._packed(name) and self._connection.ask("take_fact", name)
        return msgpack.unpackb(packed) if packed else None

    def under(self, prefix: str) -> dict[str, Any]:
        found = chain.from_iterable(scanned(self._connection, "facts", "MATCH", f"{escaped(prefix)}*", "COUNT", 1_000))
        return {name.decode().removeprefix(prefix): msgpack.unpackb(packed) for name, packed in found}


class RedisLessons:
    """The `Lessons` that workers share."""

    def __init__(self, connection: RedisConnection, kept: Lessons) -> None:
        """Share lessons, and also log them in `kept`, so that a merge has the link model without Redis."""
        self._connection = connection
        self._kept = kept
        self._position = -1
        self._dropped = 0
        """The number of lessons that had left the start of the log when it was last read."""

    def log(self, lesson: bytes) -> None:
        self._connection.tell("log_lesson", pack([self._connection.token, lesson]))
        self._kept.log(lesson)

    def unseen(self) -> tuple[bytes | None, list[bytes]]:
        if (lessons := self._read_on()) is None:
            snapshot, lessons = self._catch_up()
        else:
            snapshot = None
        for lesson in lessons:
            self._kept.log(lesson)
        return snapshot, lessons

    def _read_on(self) -> list[bytes] | None:
        """Return the other workers' latest lessons with no script, or None if this one is too far behind for that."""
        connection = self._connection
        start = self._position - self._dropped
        if start < 0:
            return None
        connection.flush_changes_to("lessons")
        # The count is read second, so it shows any cut that has moved the log's entries.
        found, dropped = connection.read_several(
            ("LRANGE", f"{connection.prefix}lessons", start, start + _LESSONS_AT_A_TIME - 1),
            ("HGET", f"{connection.prefix}counts", "lessons dropped"),
        )
        has_moved = self._dropped != int(dropped or 0)
        self._dropped = int(dropped or 0)
        if has_moved or len(found) == _LESSONS_AT_A_TIME:
            return None
        self._position += len(found)
        return [lesson for worker, lesson in map(unpack, found) if worker.decode() != connection.token]

    def _catch_up(self) -> tuple[bytes | None, list[bytes]]:
        snapshot = None
        lessons = list[bytes]()
        more = True
        starting = self._position < 0
        while more:
            self._position, newer, some, more = self._connection.ask("lessons", self._position, starting)
            if newer:
                snapshot = newer
                lessons = []
                starting = True
            lessons += some
        if starting:
            self._kept.checkpoint(snapshot or b"")
        return snapshot, lessons

    def checkpoint(self, snapshot: bytes) -> None:
        self._kept.checkpoint(snapshot)
        if self._connection.ask("claim_checkpoint", self._position, _BETWEEN_SNAPSHOTS, writes=True):
            self._connection.tell("checkpoint", self._position, snapshot)
