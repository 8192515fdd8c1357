"""The frontier of a single process; contract.py says what each method does. The caller owns the transaction."""

import json
import math
import sqlite3
import time
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import partial
from importlib.resources import files
from typing import Any

from focused import urls
from focused.frontier.contract import MOMENT, NEARLY_AS_GOOD, Clock
from focused.frontier.entries import UNLEASED, Candidate, Entry, RateLimits, Revision, Standing, State, Urgency
from focused.frontier.hosts import SqliteHosts
from focused.frontier.state import FolderState, SqliteLessons
from focused.reasons import pack_reason, unpack_reason

SCHEMA = files(__package__).joinpath("schema.sql").read_text()

ENTRY = f"SELECT {', '.join(field.name for field in fields(Entry))} FROM urls"
_STANDING = f"SELECT {', '.join(f'urls.{name}' for name in Standing._fields)} FROM"
_WITH_KEYS = "json_each(?) wanted CROSS JOIN urls ON urls.key = wanted.value"
_BEST_OF_HOST = "WHERE host = ? AND state = 0 ORDER BY urgency DESC, priority DESC, id LIMIT ?"
# This makes the tuple with no call of Python code, unlike `Standing._make`.
_to_standing = partial(tuple.__new__, Standing)


class SqliteFrontier:
    """The `Frontier` in a data folder's database."""

    def __init__(self, db: sqlite3.Connection, limits: RateLimits | None = None, clock: Clock = time.time) -> None:
        self._db = db
        self.limits = limits or RateLimits()
        self._clock = clock
        self.hosts = SqliteHosts(db, self.limits, clock)
        self.state = FolderState(db)
        self.lessons = SqliteLessons(db)
        self.attempted = self.state.attempted
        self._swept = 0

    def now(self) -> float:
        return self._clock()

    def recover(self) -> bool:
        self._db.execute("UPDATE urls SET state = 0, due = NULL WHERE due IS NOT NULL AND state = 1")
        self.hosts.recover(self.now())
        return True

    def settle(self) -> None:
        self.hosts.settle()

    def add(self, candidates: Sequence[Candidate]) -> None:
        rows = [(*new[:-1], pack_reason(new.reason), urls.split(new.url).host, new.state) for new in candidates]
        columns = ", ".join([*Candidate._fields, "host", "state"])
        self._db.executemany(f"INSERT OR IGNORE INTO urls ({columns}) VALUES (?{', ?' * 12})", rows)
        self.hosts.add(row[-2] for row in rows if row[-1] == State.WAITING)

    def requeue(self, candidate: Candidate, via: Sequence[str] = (), only: Collection[State] = UNLEASED) -> None:
        new = not self.standings([candidate.key])
        self.add([candidate])
        host = urls.split(candidate.url).host
        before, state = self._db.execute("SELECT host, state FROM urls WHERE key = ?", (candidate.key,)).fetchone()
        if not (new or state in only):
            return
        reason = pack_reason(candidate.reason)
        self._db.execute(
            """UPDATE urls SET url = ?, host = ?, via = ?, depth = min(depth, ?), outcome = NULL, reason = ?,
                   urgency = max(?, urgency * (state IN (0, 2))), attempts = attempts * (state IN (0, 2)),
                   state = 0, due = NULL
               WHERE key = ?""",
            (candidate.url, host, " ".join(via), candidate.depth, reason, candidate.urgency, candidate.key),
        )
        self.hosts.add([host, before])

    def reopen(self, outcomes: Iterable[str]) -> None:
        for outcome in outcomes:
            where = "WHERE state = 4 AND outcome = ?"
            self.hosts.add(host for (host,) in self._db.execute(f"SELECT DISTINCT host FROM urls {where}", (outcome,)))
            self._db.execute(f"UPDATE urls SET state = 0, outcome = NULL, reason = '' {where}", (outcome,))

    def entry(self, key: int) -> Entry | None:
        row = self._db.execute(f"{ENTRY} WHERE key = ?", (key,)).fetchone()
        return to_entry(row) if row else None

    def set_outcome(self, key: int, outcome: str, reason: str) -> None:
        self._db.execute(
            "UPDATE urls SET outcome = ?, reason = ? WHERE key = ? AND state = 3", (outcome, pack_reason(reason), key)
        )

    def set_value(self, key: int, value: float) -> None:
        self._db.execute("UPDATE urls SET value = ? WHERE key = ?", (value, key))

    def standings(self, keys: Sequence[int]) -> list[Standing]:
        return self._standings(f"{_STANDING} {_WITH_KEYS}", json.dumps(keys))

    def head(self, count: int) -> list[Standing]:
        query = f"{_STANDING} urls {_BEST_OF_HOST}"
        leading = enumerate(self.hosts.leading(4), 1)
        return [row for rank, host in leading for row in self._standings(query, host, count // rank**2 or 1)]

    def sweep(self, count: int) -> list[Standing]:
        (last,) = self._db.execute("SELECT max(id) FROM urls").fetchone()
        start = self._swept if self._swept < (last or 0) else 0
        self._swept = start + count
        return self._waiting_between(start, self._swept)

    def all_waiting(self, batch: int = 2_000) -> Iterator[list[Standing]]:
        (last,) = self._db.execute("SELECT max(id) FROM urls").fetchone()
        for start in range(0, last or 0, batch):
            yield self._waiting_between(start, start + batch)
            self.settle()

    def _waiting_between(self, after: int, last: int) -> list[Standing]:
        return self._standings(f"{_STANDING} urls WHERE id > ? AND id <= ? AND +state = 0", after, last)

    def _standings(self, query: str, *values: Any) -> list[Standing]:
        return list(map(_to_standing, self._db.execute(query, values)))

    def pool(self, new: Sequence[Candidate], revisions: Sequence[Revision]) -> list[Standing]:
        if new:
            self.add(new)
        if revisions:
            changes = [revision[1:4] for revision in revisions]
            self._db.executemany("UPDATE urls SET depth = ?, evidence = ? WHERE key = ?", changes)
            self.reprioritise([(each.priority, each.key) for each in revisions if each.priority is not None])
        return []

    def reprioritise(self, changes: Sequence[tuple[float, int]]) -> None:
        if changes:
            self._db.executemany("UPDATE urls SET priority = ? WHERE key = ?", changes)
            keys = json.dumps([key for _, key in changes])
            self.hosts.touch(host for (host,) in self._db.execute(f"SELECT DISTINCT host FROM {_WITH_KEYS}", (keys,)))

    def set_children(self, key: int, children: Sequence[int]) -> None:
        self._db.execute("INSERT OR REPLACE INTO children VALUES (?, ?)", (key, array("q", children).tobytes()))

    def children(self, key: int) -> list[int]:
        row = self._db.execute("SELECT keys FROM children WHERE key = ?", (key,)).fetchone()
        return array("q", row[0]).tolist() if row else []

    def lease(self) -> Entry | None:
        self._wake(now := self.now())
        if (host := self.hosts.pick(now, self._least_urgency)) is None:
            return None
        entry = to_entry(self._db.execute(f"{ENTRY} {_BEST_OF_HOST}", (host, 1)).fetchone())
        if entry.urgency == Urgency.NORMAL and entry.priority < NEARLY_AS_GOOD * self._poorest_just_leased(now):
            return None
        self._db.execute(
            "UPDATE urls SET state = 1, due = ?, urgency = max(urgency, ?) WHERE key = ?",
            (now + self.limits.lease_time, Urgency.OWED, entry.key),
        )
        charge = int(entry.urgency < Urgency.OWED)
        self._charge(charge)
        self.hosts.enter(host, now, charge)
        return entry

    def _poorest_just_leased(self, now: float) -> float:
        if not self.limits.patience:
            return -math.inf
        since = now + self.limits.lease_time - min(self.limits.patience, MOMENT)
        (poorest,) = self._db.execute(
            "SELECT min(priority) FROM urls WHERE due > ? AND +state = 1", (since,)
        ).fetchone()
        return -math.inf if poorest is None else float(poorest)

    def finish(self, entry: Entry, outcome: str, reason: str = "", value: float | None = None) -> None:
        self._end(
            entry, "state = 3, due = NULL, outcome = ?, reason = ?, value = ?", (outcome, pack_reason(reason), value)
        )

    def set_aside(self, entry: Entry, outcome: str, reason: str) -> None:
        change = "state = 4, due = NULL, urgency = min(?, 1), outcome = ?, reason = ?"
        self._end(entry, change, (entry.urgency, outcome, pack_reason(reason)), refund=True, unsent=True)

    def give_back(self, entry: Entry, unsent: bool = True) -> None:
        self._end(entry, "state = 0, due = NULL, urgency = ?", (entry.urgency,), refund=True, unsent=unsent)

    def retry(self, entry: Entry, due: float, reason: str, counts: bool = True) -> None:
        self._end(entry, "state = 2, due = ?, reason = ?, attempts = attempts + ?", (due, pack_reason(reason), counts))

    def _end(
        self, entry: Entry, change: str, values: Sequence[Any], refund: bool = False, unsent: bool = False
    ) -> None:
        if self._db.execute(f"UPDATE urls SET {change} WHERE key = ? AND state = 1", (*values, entry.key)).rowcount:
            refunded = int(refund and entry.urgency < Urgency.OWED)
            self._charge(-refunded)
            self.hosts.leave(entry.host, refunded, unsent)

    def charge(self, host: str, pages: int) -> None:
        self._charge(pages)
        self._db.execute("UPDATE hosts SET pages = pages + ? WHERE name = ?", (pages, host))
        self.hosts.touch([host])

    def next_ready(self) -> float | None:
        (due,) = self._db.execute("SELECT min(due) FROM urls WHERE due IS NOT NULL").fetchone()
        return min(filter(None, (due, self.hosts.next_ready(self.now(), self._least_urgency))), default=None)

    def has_work(self, by: float = math.inf, paused: bool = False) -> bool:
        if self._db.execute("SELECT 1 FROM urls WHERE due IS NOT NULL AND (due <= ? OR state = 1)", (by,)).fetchone():
            return True
        if not self.hosts.any_ready_by(by, self._least_urgency, paused):
            return False
        owed = f"SELECT 1 FROM urls WHERE state = 0 AND urgency = {Urgency.OWED:d} LIMIT 1"
        return self.attempted < self.limits.max_pages or self._db.execute(owed).fetchone() is not None

    def _wake(self, now: float) -> None:
        for key, host, state in self._db.execute("SELECT key, host, state FROM urls WHERE due <= ?", (now,)).fetchall():
            self._db.execute("UPDATE urls SET state = 0, due = NULL WHERE key = ?", (key,))
            self.hosts.touch([host])
            if state == State.LEASED:
                self.hosts.arrived(host)
                self.hosts.leave(host)

    @property
    def _least_urgency(self) -> int:
        return self.limits.least_urgency if self.attempted < self.limits.max_pages else Urgency.OWED

    def _charge(self, pages: int) -> None:
        if pages:
            self.attempted += pages
            self.state.attempted = self.attempted


def to_entry(row: Sequence[Any]) -> Entry:
    values = list(row)
    values[12] = tuple(values[12].split())
    values[14] = unpack_reason(values[14])
    return Entry(*values)
