"""Joining a crawl in Redis: the checks that come first, what a data folder brings along, and who else is there."""

import json
import logging
import os
import secrets
import socket
import sqlite3
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from redis import Redis, exceptions
from xxhash import xxh3_64_hexdigest

from focused import urls
from focused.engine.config import CrawlConfig
from focused.errors import FocusedError
from focused.extract.copies import Compared
from focused.frontier.entries import RateLimits
from focused.frontier.records import FrontierRecords, at_rest
from focused.frontier.redis.connection import RedisConnection
from focused.frontier.redis.records import link_of, or_false
from focused.frontier.redis.state import RedisStateStore
from focused.frontier.state import FolderState, SqliteLessons
from focused.modes.distributed.migration import FORMAT, migrate_crawl, share_again
from focused.modes.distributed.shared_copies import SharedOriginals
from focused.project.stored_crawl import open_if_begun
from focused.reasons import pack_reason
from focused.records import Outcome
from focused.storage.folder import DataFolder
from focused.storage.history import timestamp
from focused.storage.pages import PageStore
from focused.topic.files import read_lines
from focused.topic.options import read_options
from focused.topic.pattern import read_pattern

logger = logging.getLogger(__name__)

_EACH_WORKER_S_OWN = {"max_pages", "max_items", "max_time", "until", "processes"}
_SAMPLES = "samples"
_AT_A_TIME = 500


@dataclass(frozen=True)
class RedisSettings:
    """Where workers meet. The Scrapy settings fill this in."""

    client: Redis
    start_urls_key: str = "%(name)s:start_urls"
    timeout: float = 30.0
    """The seconds of silence after which a worker counts as dead."""
    wait: float = 3_600.0
    """The seconds to wait for a server that is away."""
    idle: float = 0.0
    """How long to wait for start URLs when no link is left."""


class Membership:
    """A data folder's place among the workers of a crawl."""

    def __init__(self, config: CrawlConfig, db: sqlite3.Connection, redis_settings: RedisSettings) -> None:
        """Join the crawl, or start it. Raises FocusedError if the server or the topic won't do."""
        self._config = config
        state = FolderState(db)
        limits = replace(config.limits, lease_time=redis_settings.timeout)
        self.connection = connection = RedisConnection(redis_settings.client, config.name, limits, redis_settings.wait)
        self._check_server()
        migrate_crawl(connection, db)
        topic = json.dumps(_topic_parts(config), sort_keys=True)
        new = {"format": FORMAT, "id": secrets.token_hex(8), "topic": topic}
        answer = connection.ask("join", self.card(), new, state.member_of, state.worker_token, writes=True)
        if b"at_odds" in answer:
            raise self._refusal_for_settings(answer[b"at_odds"])
        if b"joined" not in answer:
            raise self._refusal(answer[b"about"], json.loads(topic))
        connection.crawl = answer[b"about"][b"id"].decode()
        self.edition = xxh3_64_hexdigest(f"{connection.crawl} {topic}".encode())
        """A hash that changes with the crawl, and with its topic."""
        self.alone = answer[b"alone"]
        if state.collecting_anew and connection.attempted and state.member_of != connection.crawl:
            connection.ask("resign", writes=True)
            raise FocusedError(
                f"Redis at {connection.address} holds an earlier crawl named {connection.name!r}, whose pages "
                "would not be fetched again; give --fresh another with -a name=NAME."
            )
        state.worker_token = connection.token
        state.member_of = connection.crawl
        share_again(connection, db)
        if state.in_step_with != connection.crawl:
            _upload(db, connection)
            state.in_step_with = connection.crawl
        db.commit()

    def card(self, **figures: Any) -> dict[str, Any]:
        """Return what others are told of this worker."""
        name = f"{socket.gethostname()}:{self._config.folder.path.resolve()}"
        return {
            "name": name,
            "pid": os.getpid(),
            "timeout": self.connection.limits.lease_time,
            "settings": json.dumps(self._config.settings.by_name),
            "pages": 0,
            "items": 0,
            "leases": 0,
        } | figures

    def _check_server(self) -> None:
        connection = self.connection
        info = connection.send(_info, connection.client)
        if (policy := str(info.get("maxmemory_policy", ""))).startswith("allkeys"):
            raise FocusedError(
                f"Redis at {connection.address} has maxmemory-policy {policy}, so it could drop the frontier; "
                "set that to noeviction."
            )
        if info.get("aof_enabled") == 0 and "path" not in connection.client.get_connection_kwargs():
            logger.warning(
                "Redis at %s has appendonly off, so a restart of it would stop the crawl.", connection.address
            )

    def _refusal(self, about: dict[bytes, Any], own: dict[str, str]) -> FocusedError:
        crawl = f"The crawl {self.connection.name!r} in Redis at {self.connection.address}"
        if about[b"format"] > FORMAT:
            return FocusedError(f"{crawl} has a newer format than this release reads; upgrade focused.")
        if about[b"format"] < FORMAT:
            return FocusedError(f"{crawl} has just been started by an earlier release; upgrade all its workers.")
        theirs = json.loads(about[b"topic"])
        differing = [part for part in {**own, **theirs} if own.get(part) != theirs.get(part)]
        # The samples' digest covers the files that go into the model.
        if {"keywords.txt", "pattern.toml"} & set(differing):
            differing = [part for part in differing if part != _SAMPLES]
        return FocusedError(
            f"{crawl} runs on another topic than {self._config.topic.path}: they differ in {', '.join(differing)}. "
            "Copy the topic's folder from one of its workers and give the same options, or start another crawl with "
            "-a name=NAME. To change the topic, stop all workers, and start one of them first with the new files."
        )

    def _refusal_for_settings(self, other: dict[bytes, Any]) -> FocusedError:
        theirs = json.loads(other[b"settings"])
        differing = [
            f"{name} is {value!r} here and {theirs.get(name)!r} there"
            for name, value in self._config.settings.by_name.items()
            if value != theirs.get(name)
        ]
        return FocusedError(
            f"The worker {other[b'name'].decode()} runs the crawl {self.connection.name!r} with other settings: "
            f"{'; '.join(differing)}. Give all workers the same. To change a setting, stop them all first."
        )


def _info(client: Redis) -> Any:
    try:
        return client.info()
    except exceptions.NoPermissionError:
        logger.warning("This Redis user may not run INFO, so check yourself that its maxmemory-policy is noeviction.")
        return {}


def _topic_parts(config: CrawlConfig) -> dict[str, str]:
    """Return a digest of each thing that workers must agree on. It is of what a file says, however that was saved."""
    topic = config.topic
    keywords = topic.keywords_file
    written = read_options(topic.options_file, {}).model_dump(exclude_defaults=True)
    given = config.options.model_dump(exclude=_EACH_WORKER_S_OWN, exclude_defaults=True)
    parts = {
        _SAMPLES: topic.fingerprint(verdicts=False),
        "seeds.txt": topic.seeds(),
        "topic.toml": written,
        "keywords.txt": [line for _, line in read_lines(keywords)] if keywords.exists() else [],
        "pattern.toml": read_pattern(topic.pattern_file),
        **{f"the option {name}": value for name, value in given.items()},
    }
    return {name: xxh3_64_hexdigest(json.dumps(value).encode()) for name, value in parts.items()}


def _upload(db: sqlite3.Connection, connection: RedisConnection) -> None:
    """Add what a folder has crawled on its own, or with a Redis that is gone."""
    _records = FrontierRecords(db)
    own = FolderState(db)
    connection.tell("restore_attempted", own.attempted)
    snapshot, lessons = SqliteLessons(db).unseen()
    connection.tell("restore_lessons", snapshot or False, lessons)
    entries = _records.entries()
    while links := list(map(link_of, islice(entries, _AT_A_TIME))):
        for _, record, _ in links:
            record[3] = at_rest(record[3])
        connection.ask("restore", links, writes=True)
    for host in _records.hosts():
        paused = host.paused and pack_reason(host.paused)
        known = host.pages, host.delay, host.hold_until, or_false(paused), or_false(host.last_good)
        connection.tell("restore_host", host.name, urls.domain(host.name), *known)
    for name, value in own.shared().items():
        RedisStateStore(connection).put(name, value, only_if_new=True)
    store = PageStore(db)
    originals = SharedOriginals(db, connection)
    for row in store.pages():
        originals.note(row)
        if row.outcome == Outcome.KEPT and row.copy_of is None:
            originals.share(row, Compared.of_item(store, row))
    connection.flush()


def crawl_name(given: str) -> str:
    """Return the name of the crawl that a worker's folder is in. Anything else is a name, or a topic's path."""
    with open_if_begun(DataFolder(Path(given))) as stored:
        team = stored and stored.state.overview
    return str(team["name"]) if team else Path(given).name if Path(given).is_dir() else given


def ask_about(client: Redis, name: str) -> dict[str, Any]:
    """Return the overview of a crawl in Redis, without joining it."""
    connection = RedisConnection(client, name, RateLimits())
    if not (found := overview(connection))["workers"] and not found["pages"]:
        raise FocusedError(f"Redis at {connection.address} has no crawl named {name!r}.")
    return found


def overview(connection: RedisConnection) -> dict[str, Any]:
    answer = connection.ask("overview")
    counts = zip(answer[b"counts"][::2], map(int, answer[b"counts"][1::2]), strict=True)
    outcomes = {name[8:].decode(): count for name, count in counts if name.startswith(b"outcome ") and count}
    workers = [
        {
            "name": worker[b"name"].decode(),
            "state": "running" if worker.get(b"alive") else "left" if worker.get(b"left") else "dead",
            **{name: worker[name.encode()] for name in ("pid", "pages", "items", "leases")},
            "seen_at": timestamp(worker[b"seen"]),
        }
        for worker in answer[b"workers"]
    ]
    return {
        "as_of": timestamp(connection.now()),
        "name": connection.name,
        "pages": connection.attempted,
        "items": connection.kept,
        "waiting": outcomes.pop("waiting", 0),
        "outcomes": dict(sorted(outcomes.items(), key=lambda pair: -pair[1])),
        "workers": sorted(workers, key=lambda worker: worker["name"]),
    }
