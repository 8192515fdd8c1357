"""A frontier in Redis; contract.py says what each method does, and the Lua files do it."""

import math
import random
import sqlite3
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

import msgpack
from cachetools import LRUCache

from focused.frontier.entries import UNLEASED, Candidate, Entry, Revision, Standing, State
from focused.frontier.records import FrontierRecords
from focused.frontier.redis.connection import RedisConnection, as_dict
from focused.frontier.redis.hosts import RedisHosts
from focused.frontier.redis.records import (
    Rewrite,
    evidence_in,
    new_link,
    or_false,
    rewrite,
    to_bytes,
    to_entry,
    to_host,
    to_standing,
)
from focused.frontier.redis.state import RedisLessons, RedisStateStore, scanned
from focused.frontier.state import CrawlState, SqliteLessons, SqliteStateStore
from focused.reasons import pack_reason

_POLL = 0.05
"""Other workers add links and free hosts, and nothing tells this one of it."""
_AT_A_TIME = 500
_MOST_READ = 20_000
_LISTS_OF_CHILDREN = 200


class RedisFrontier:
    """The `Frontier` that workers share."""

    def __init__(
        self,
        connection: RedisConnection,
        db: sqlite3.Connection,
        begins: bool = True,
        on_lease: Callable[[], None] = lambda: None,
    ) -> None:
        """Open the frontier, and copy this worker's changes to `db`. `begins` says that no other is at work."""
        self._connection = connection
        self.limits = connection.limits
        self._begins = begins
        self.hosts = RedisHosts(connection)
        self.state = CrawlState(RedisStateStore(connection))
        self.lessons = RedisLessons(connection, SqliteLessons(db))
        self._records = FrontierRecords(db)
        self._kept_state = SqliteStateStore(db)
        self._held: set[int] = set()
        # Any number is a cursor, and workers that start at the same one would sweep the same URLs.
        self._swept = random.getrandbits(32)
        self._on_lease = on_lease
        self._just_read: dict[bytes, bytes] = {}
        """The records that have been read since the last commit or lease, for `entry` and for changes to build on."""
        self._seen_at_head: set[bytes] = set()
        self._children: LRUCache[int, bytes] = LRUCache(_LISTS_OF_CHILDREN)
        self._no_lease = 0, -math.inf
        """Unless this worker makes more changes than so many, there is no lease to be had until this time."""
        self._wants_more_leases = False
        connection.on_changed = self._keep

    def _keep(self, changed: dict[bytes, Any]) -> None:
        hosts = {name.decode(): host for name, host in as_dict(changed[b"hosts"]).items()}
        self.hosts.note(hosts)
        self._records.put_hosts([to_host(*host) for host in hosts.items()])
        records = as_dict(changed[b"urls"])
        self._records.put([to_entry(*link) for link in records.items()])
        for key in records:
            self._just_read.pop(key, None)
        for name, packed in as_dict(changed[b"facts"]).items():
            if packed:
                self._kept_state.put(name.decode(), msgpack.unpackb(packed))
            else:
                self._kept_state.take(name.decode())
        self._kept_state.put("attempted", self.attempted)

    @property
    def attempted(self) -> int:
        return self._connection.attempted

    @property
    def held(self) -> int:
        """The number of this worker's leases."""
        return len(self._held)

    def now(self) -> float:
        return self._connection.now()

    def recover(self) -> bool:
        self._connection.ask("recover", writes=True)
        self._held.clear()
        cursor = None
        while self._begins and cursor != b"0":
            cursor = self._connection.ask("reset_hosts", cursor or b"0", writes=True)
        return self._begins

    def renew(self) -> None:
        """Keep this worker's leases from running out."""
        self._connection.tell("renew", list(map(to_bytes, self._held)))

    def settle(self) -> None:
        self._connection.flush()
        self._just_read.clear()

    def add(self, candidates: Sequence[Candidate]) -> None:
        self._connection.tell("pool", list(map(new_link, candidates)))

    def requeue(self, candidate: Candidate, via: Sequence[str] = (), only: Collection[State] = UNLEASED) -> None:
        self._connection.tell("requeue", *new_link(candidate, tuple(via)), "".join(f"{state:d}" for state in only))

    def pool(self, new: Sequence[Candidate], revisions: Sequence[Revision]) -> list[Standing]:
        overtaken = {}
        by_key = {to_bytes(revision.key): revision for revision in revisions}
        records = self._recent(list(by_key))
        while new or records:
            changes = []
            for key, packed in records.items():
                if evidence_in(packed) == (revision := by_key[key]).was:
                    changes.append(rewrite(key, packed, revision.priority, revision))
                else:
                    overtaken[key] = packed
            others = as_dict(self._connection.ask("pool", list(map(new_link, new)), *_columns(changes), writes=True))
            made = {change.key: change.after for change in changes if change.key not in others}
            self._records.put([to_entry(*link) for link in made.items()])
            self._just_read |= made | others
            # A record that differs in more than its evidence is tried again.
            records = {key: packed for key, packed in others.items() if key in by_key}
            overtaken |= {key: packed for key, packed in others.items() if key not in by_key}
            new = []
        return _standings(overtaken)

    def reprioritise(self, changes: Sequence[tuple[float, int]]) -> None:
        """Set priorities. A URL that another worker has changed since this one read it keeps what that one left."""
        priorities = {to_bytes(key): priority for priority, key in changes}
        records = self._recent(list(priorities))
        if rewrites := [rewrite(key, packed, priorities[key]) for key, packed in records.items()]:
            self._connection.tell("rewrite", *_columns(rewrites))
            self._just_read |= {change.key: change.after for change in rewrites}

    def reopen(self, outcomes: Iterable[str]) -> None:
        for outcome in outcomes:
            while self._connection.ask("reopen", outcome, writes=True):
                pass

    def entry(self, key: int) -> Entry | None:
        return _entry(self._recent([to_bytes(key)]))

    def _recent(self, keys: list[bytes]) -> dict[bytes, bytes]:
        """Return the records of those keys that are known, reading only those that have not just been read."""
        self._connection.flush_changes_to("urls", set(keys))
        found = {key: self._just_read[key] for key in keys if key in self._just_read}
        return found | self._read([key for key in keys if key not in found])

    def _read(self, keys: list[bytes]) -> dict[bytes, bytes]:
        found = self._connection.read("HMGET", "urls", *keys) if keys else []
        return self._remember(zip(keys, found, strict=True))

    def _remember(self, links: Iterable[tuple[bytes, bytes | None]]) -> dict[bytes, bytes]:
        records = {key: packed for key, packed in links if packed}
        if len(self._just_read) > _MOST_READ:
            self._just_read.clear()
        self._just_read |= records
        return records

    def set_outcome(self, key: int, outcome: str, reason: str) -> None:
        self._connection.tell("set_outcome", to_bytes(key), outcome, pack_reason(reason))

    def set_value(self, key: int, value: float) -> None:
        self._connection.tell("set_value", to_bytes(key), value)

    def standings(self, keys: Sequence[int]) -> list[Standing]:
        return _standings(self._read(list(map(to_bytes, keys))))

    def head(self, count: int) -> list[Standing]:
        # A review asks several times, and gets mostly the same URLs.
        self._seen_at_head &= self._just_read.keys()
        keys, unknown, records = self._connection.ask("head", count, b"".join(self._seen_at_head))
        self._seen_at_head.update(keys)
        self._remember(zip(unknown, records, strict=True))
        return _standings(self._recent(keys))

    def sweep(self, count: int) -> list[Standing]:
        self._swept, found = self._connection.read("HSCAN", "urls", self._swept, "COUNT", count)
        return _waiting(self._remember(found.items()))

    def all_waiting(self) -> Iterator[list[Standing]]:
        return map(_waiting, map(self._remember, scanned(self._connection, "urls", "COUNT", _AT_A_TIME)))

    def set_children(self, key: int, children: Sequence[int]) -> None:
        self._children.pop(key, None)
        self._connection.tell("set_children", to_bytes(key), array("q", children).tobytes())

    def children(self, key: int) -> list[int]:
        # A page's children change only when it is visited again, and an older list still names its siblings.
        if (packed := self._children.get(key)) is None:
            packed = self._connection.read("HGET", "children", to_bytes(key)) or b""
            if packed:
                self._children[key] = packed
        return array("q", packed).tolist()

    def lease(self) -> Entry | None:
        self._just_read.clear()
        if self._is_without_lease():
            self._wants_more_leases = True
            return None
        leased, until = self._connection.ask("lease", self._wants_more_leases, writes=True)
        self._no_lease = self._connection.changes_made, min(until or -math.inf, self.now() + _POLL)
        self._wants_more_leases = not leased
        if entry := _entry(leased):
            self._held.add(entry.key)
            self._on_lease()
        return entry

    def _is_without_lease(self) -> bool:
        changes, until = self._no_lease
        return changes == self._connection.changes_made and self.now() < until

    def finish(self, entry: Entry, outcome: str, reason: str = "", value: float | None = None) -> None:
        self._end("finish", entry, outcome, pack_reason(reason), or_false(value))

    def retry(self, entry: Entry, due: float, reason: str, counts: bool = True) -> None:
        self._end("retry", entry, due, pack_reason(reason), int(counts))

    def set_aside(self, entry: Entry, outcome: str, reason: str) -> None:
        self._end("set_aside", entry, entry.urgency, outcome, pack_reason(reason))

    def give_back(self, entry: Entry, unsent: bool = True) -> None:
        self._end("give_back", entry, entry.urgency, unsent)

    def _end(self, step: str, entry: Entry, *arguments: Any) -> None:
        self._held.discard(entry.key)
        self._connection.tell(step, to_bytes(entry.key), *arguments)

    def charge(self, host: str, pages: int) -> None:
        self._connection.tell("charge", host, pages)

    def next_ready(self) -> float | None:
        if self._is_without_lease():
            return self._no_lease[1]
        return float(min(self._connection.ask("next_ready") or math.inf, self.now() + _POLL))

    def has_work(self, by: float = math.inf, paused: bool = False) -> bool:
        return bool(self._held or self._connection.ask("has_work", by, paused))


def _entry(records: Any) -> Entry | None:
    return next((to_entry(*link) for link in as_dict(records).items()), None)


def _standings(records: Any) -> list[Standing]:
    return [to_standing(*link) for link in as_dict(records).items()]


def _waiting(records: dict[bytes, bytes]) -> list[Standing]:
    return [standing for standing in _standings(records) if standing.state == State.WAITING]


def _columns(changes: list[Rewrite]) -> Iterable[tuple[Any, ...]]:
    """Return a list for each field. Lua unpacks those faster than a list for each change."""
    return zip(*changes, strict=True)
