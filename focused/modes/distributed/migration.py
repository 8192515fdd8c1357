"""Migrates a crawl in Redis from an earlier format, before the first worker of this release joins it."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgpack

from focused.errors import FocusedError
from focused.extract.copies import Compared
from focused.frontier.redis.connection import CRAWL_ID, RedisConnection, pack, unpack
from focused.frontier.redis.records import to_bytes
from focused.frontier.state import FolderState
from focused.modes.distributed.shared_copies import SharedOriginals
from focused.records import Outcome
from focused.storage.migration import migrated_lesson, migrated_snapshot, seed_facts
from focused.storage.pages import PageStore
from focused.storage.reason_migration import coded
from focused.storage.token_migration import is_cut_otherwise

FORMAT = 3
"""Stored in the field `about` of the crawl's hash. A worker joins only a crawl of its own format."""

_REASON_OF_A_URL = 13
_SHARED_IN_FORMAT = "shared in format"
"""The name under which a worker's folder notes the format in which Redis has its items."""


def migrate_crawl(connection: RedisConnection, db: sqlite3.Connection) -> None:
    """Migrate the crawl in one transaction, if it has an older format. Raise FocusedError if workers still use it."""
    if _is_outdated(connection.read("HGET", "crawl", "about")):
        watched = (f"{connection.prefix}crawl", f"{connection.prefix}workers")
        connection.send(connection.client.transaction, partial(_migrate, connection, db), *watched)


def _is_outdated(about: bytes | None) -> bool:
    return about is not None and unpack(about)[b"format"] < FORMAT


def _migrate(connection: RedisConnection, db: sqlite3.Connection, transaction: Any) -> None:
    """Read the crawl, and queue its changes. The client calls this again if another worker writes meanwhile."""
    crawl = f"{connection.prefix}crawl"
    packed = transaction.hget(crawl, "about")
    if not _is_outdated(packed):
        return
    about = unpack(packed)
    _check_workers_stopped(connection, FolderState(db).worker_token, transaction)
    changes = list(_from_format_1(connection.prefix, transaction, db, about[b"id"])) if about[b"format"] == 1 else []
    transaction.multi()
    for change in changes:
        transaction.execute_command(*change)
    # The pages that workers shared for their rounds have features of an older layout or with older tokens.
    transaction.delete(*(connection.prefix + name for name in ("features", "drawn", "best", "round")))
    transaction.hset(crawl, mapping={"about": pack(about | {b"format": FORMAT}), CRAWL_ID: about[b"id"]})
    # A worker of format 1 checks this field with each request. So one that was only silent stops, and writes nothing.
    transaction.hdel(crawl, "id")


def _from_format_1(prefix: str, client: Any, db: sqlite3.Connection, crawl_id: bytes) -> Iterator[tuple[Any, ...]]:
    """Yield the commands that bring the link model, the seeds and the reasons of format 1 up to date."""
    if snapshot := client.hget(f"{prefix}crawl", "link model"):
        yield "HSET", f"{prefix}crawl", "link model", migrated_snapshot(snapshot)
    for position, (worker, lesson) in enumerate(map(unpack, client.lrange(f"{prefix}lessons", 0, -1))):
        yield "LSET", f"{prefix}lessons", position, pack([worker, migrated_lesson(lesson)])
    state = FolderState(db)
    if state.member_of == crawl_id.decode():
        stored = client.hgetall(f"{prefix}facts")
        facts = state.store.under("") | {name.decode(): msgpack.unpackb(value) for name, value in stored.items()}
        for name, source in seed_facts(db, facts).items():
            yield "HSET", f"{prefix}facts", name, msgpack.packb(source)
    yield from _coded_reasons(prefix, client)


def _coded_reasons(prefix: str, client: Any) -> Iterator[tuple[Any, ...]]:
    """Yield the commands that store a code for each sentence in the URLs, the paused hosts and the notes."""
    for table, field in (("urls", _REASON_OF_A_URL), ("hosts", b"paused")):
        for name, packed in client.hscan_iter(prefix + table, count=1_000):
            record = unpack(packed)
            if record[field]:
                record[field] = coded(record[field].decode())
                yield "HSET", prefix + table, name, pack(record)
    for name, count in client.hscan_iter(f"{prefix}facts", "note *", 1_000):
        yield "HDEL", f"{prefix}facts", name
        yield "HSET", f"{prefix}facts", f"note {coded(name.decode().removeprefix('note '))}", count


def _check_workers_stopped(connection: RedisConnection, last_token: str, transaction: Any) -> None:
    """Raise FocusedError if a worker is running. This folder's last run is over, since this one holds its lock."""
    seconds, microseconds = transaction.time()
    for token, packed in transaction.hgetall(f"{connection.prefix}workers").items():
        worker = unpack(packed)
        is_alive = not worker.get(b"left") and worker[b"seen"] + worker[b"timeout"] > seconds + microseconds / 1e6
        if is_alive and token.decode() != last_token:
            raise FocusedError(
                f"The worker {worker[b'name'].decode()} runs the crawl {connection.name!r} with an earlier release of "
                "focused. Stop all its workers, upgrade them, and start them again. "
                f"One that was killed counts as running for {worker[b'timeout']:g} seconds."
            )


def share_again(connection: RedisConnection, db: sqlite3.Connection) -> None:
    """Give Redis what earlier formats lacked of this folder's pages, or had in older tokens. A folder does so once."""
    state = FolderState(db)
    # A folder that is new to the crawl uploads all that it has in any case.
    if state.in_step_with == connection.crawl and state.store.get(_SHARED_IN_FORMAT) != FORMAT:
        store = PageStore(db)
        originals = SharedOriginals(db, connection)
        for row in (row for row in store.pages() if row.outcome == Outcome.KEPT):
            own = Compared.of_item(store, row)
            connection.tell("restore_identity", to_bytes(row.key), own.identity.packed())
            shared = originals.get(row.key) if row.copy_of is None and is_cut_otherwise(own.text) else None
            # Another worker may have fetched the page since.
            if shared and shared.digest == row.digest:
                originals.share(shared, own)
        connection.flush()
        # Its pages are then offered for the rounds again.
        state.shared_pages_of = ""
    state.store.put(_SHARED_IN_FORMAT, FORMAT)
