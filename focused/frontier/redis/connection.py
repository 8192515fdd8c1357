"""A worker's connection to Redis.

Changes are held back, and go with the next question as one atomic request. So the end of a lease and the URL that
follows it arrive together or not at all. A request is repeated until the server answers, and is applied only once.

Most reads go as plain commands, which cost the server a fraction of what the Lua script does.
"""

import logging
import re
import secrets
import threading
import time
from collections.abc import Callable, Collection
from typing import Any

import msgpack
from redis import Redis, exceptions

from focused.errors import FocusedError
from focused.frontier import contract
from focused.frontier.entries import RateLimits
from focused.frontier.redis.script import Script

logger = logging.getLogger(__name__)

CRAWL_ID = "crawl id"
"""The field of the crawl's hash that each request is checked against."""
STAMP_BYTES = 6

_RULES = {name.lower(): getattr(contract, name) for name in ("POOR", "NOTICEABLE", "NEARLY_AS_GOOD", "MOMENT")}
_AWAY = (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.ReadOnlyError)
_TRY_EVERY = 0.5
_MOST_CHANGES = 2_000
_WRITTEN_BY: dict[str, dict[str, int | None]] = {
    **{step: {} for step in ("arrived", "answered", "set_closed", "set_delay", "hold", "release", "index_under")},
    **{step: {"facts": 1} for step in ("put_fact", "count_fact")},
    **{step: {"urls": 1} for step in ("finish", "retry", "give_back", "requeue", "set_outcome", "set_value")},
    "rewrite": {"urls": None},
    "note_page": {"pages": 1, "digests": 3},
    "index_page": {"pages": 1, "wordings": 1, "identities": 1},
    "set_children": {"children": 1},
    "log_lesson": {"lessons": None},
}
"""The keys that the commonest changes write to and plain commands read, each with the argument that is the field."""
_OF_A_PAGE = frozenset("finish answered log_lesson set_children note_page index_page index_under".split())
_PAGE_MAY_WAIT = 0.25


def pack(value: Any) -> bytes:
    """Pack a value for Lua, whose MessagePack has one type for text and bytes. Both come back as bytes."""
    return msgpack.packb(value, use_bin_type=False, unicode_errors="replace")  # type: ignore[no-any-return]


def unpack(packed: bytes) -> Any:
    return msgpack.unpackb(packed, raw=True, strict_map_key=False)


def as_dict(table: Any) -> dict[bytes, Any]:
    """Return a map from Lua as a dict. An empty one arrives as a list."""
    return table or {}


def escaped(text: str) -> str:
    """Return a Redis pattern that matches just this text."""
    return re.sub(r"[\\*?\[\]]", r"\\\g<0>", text)


def _may_write(step: tuple[Any, ...], table: str, fields: Collection[bytes] | None) -> bool:
    if step[0] not in _WRITTEN_BY:
        return True
    if table not in _WRITTEN_BY[step[0]]:
        return False
    argument = _WRITTEN_BY[step[0]][table]
    return argument is None or fields is None or step[argument] in fields


def new_stamp() -> bytes:
    """Return the bytes with which a write ends a URL's record."""
    return secrets.token_bytes(STAMP_BYTES)


class RedisConnection:
    """Sends a worker's changes and questions to the Lua script, and waits for a server that is away."""

    def __init__(
        self, client: Redis, name: str, limits: RateLimits, wait: float = 0.0, clock: contract.Clock | None = None
    ) -> None:
        """Prepare a connection that waits `wait` seconds for an absent server. A `clock` replaces the server's."""
        self.client = client
        self.name = name
        self.limits = limits
        self.prefix = f"{name}:frontier:"
        self.token = secrets.token_hex(6)
        self._script = Script(client, self.prefix)
        self._wait = wait
        self._clock = clock
        self._rules = pack(vars(limits) | _RULES)
        self._changes: list[tuple[Any, ...]] = []
        self._number = 0
        self._ahead = time.time() - time.monotonic()
        self.crawl: str | None = None
        """The crawl's id, once it has been joined."""
        self.attempted = self.kept = self.news = self.offered = 0
        """As of the last reply. `news` counts verdicts and pushed seeds, and `offered` the pages to fit on."""
        self._changes_of_facts = 0
        self.cached_facts: dict[bytes, bytes | None] = {}
        """Facts as they were read. One is dropped when a reply tells that it has changed."""
        self.changes_made = 0
        """The number of this worker's steps that change something."""
        self._first_queued_at = 0.0
        self.before_changes: Callable[[], None] = lambda: None
        self.on_changed: Callable[[dict[bytes, Any]], None] = lambda changed: None
        self.stop_waiting = threading.Event()

    def now(self) -> float:
        return self._clock() if self._clock else time.monotonic() + self._ahead

    def tell(self, *step: Any) -> None:
        """Queue a step of the Lua script, to be sent with the next question."""
        if not self._changes:
            self._first_queued_at = time.monotonic()
        self._changes.append(step)
        self.changes_made += 1
        # Only an upload comes to this, and would otherwise hold up the server.
        if len(self._changes) >= _MOST_CHANGES:
            self.flush()

    @property
    def can_wait_for_lease(self) -> bool:
        """Whether the queued steps are only those of a page that has just been taken in, so that a lease is next."""
        is_recent = time.monotonic() - self._first_queued_at < _PAGE_MAY_WAIT
        return is_recent and all(step[0] in _OF_A_PAGE for step in self._changes)

    def flush_changes_to(self, table: str, fields: Collection[bytes] | None = None) -> None:
        """Send the queued steps if one may write to this key, or to these fields of it."""
        if any(_may_write(step, table, fields) for step in self._changes):
            self.flush()

    def flush(self) -> None:
        if self._changes:
            self.ask()

    def ask(self, *step: Any, writes: bool = False) -> Any:
        """Send the queued steps and this one, and return its answer.

        `writes` says that the step changes something too, which must be harmless to repeat.
        """
        changes = self._changes
        self._changes = []
        if changes:
            self.before_changes()
        self._number += 1
        self.changes_made += writes
        request = {
            "worker": self.token,
            "crawl": self.crawl,
            "pace": self._rules,
            "now": self._clock and self._clock(),
            "stamp": new_stamp(),
            "number": (writes or bool(changes)) and str(self._number),
            "changes_of_facts": self._changes_of_facts,
            "changes": changes,
            "question": step or None,
        }
        reply = unpack(self.send(self._script, pack(request)))
        if b"lost" in reply:
            raise self._lost()
        self._ahead = reply[b"now"] - time.monotonic()
        self.attempted, self.kept, self.news, self.offered, self._changes_of_facts = reply[b"counts"]
        for name in list(self.cached_facts) if reply[b"stale_facts"] is False else reply[b"stale_facts"]:
            self.cached_facts.pop(name, None)
        if any(reply[b"changed"].values()):
            self.on_changed(reply[b"changed"])
        return reply[b"answer"]

    def read(self, command: str, table: str, *arguments: Any) -> Any:
        """Run a plain command on one of the crawl's hashes, after any changes that it would see. Return its answer."""
        self.flush_changes_to(table, set(arguments) if command in ("HGET", "HMGET") else None)
        return self.read_several((command, self.prefix + table, *arguments))[0]

    def read_several(self, *commands: tuple[Any, ...]) -> list[Any]:
        """Run plain commands in one round trip."""

        def ask_with_id() -> Any:
            pipeline: Any = self.client.pipeline(transaction=False)
            for command in commands:
                pipeline.execute_command(*command)
            pipeline.hget(f"{self.prefix}crawl", CRAWL_ID)
            # Its own error would no longer start with the server's code.
            replies = pipeline.execute(raise_on_error=False)
            if error := next((reply for reply in replies if isinstance(reply, Exception)), None):
                raise error
            return replies

        replies: list[Any] = self.send(ask_with_id)
        *answers, crawl = replies
        if self.crawl and crawl != self.crawl.encode():
            raise self._lost()
        return answers

    def _lost(self) -> FocusedError:
        return FocusedError(
            f"Redis at {self.address} no longer has the crawl {self.name!r}; was it restarted without appendonly? "
            "Run the workers again, and they restore it from their folders."
        )

    @property
    def address(self) -> str:
        """The server's address, without its password."""
        where = self.client.get_connection_kwargs()
        return str(where.get("path") or f"{where.get('host', 'localhost')}:{where.get('port', 6379)}")

    def send(self, command: Callable[..., Any], *arguments: Any) -> Any:
        """Call a command until the server answers, and turn its errors into FocusedError."""
        away_since = None
        while True:
            try:
                answer = command(*arguments)
            except (exceptions.AuthenticationError, exceptions.NoPermissionError) as error:
                raise FocusedError(f"Redis at {self.address} refuses this user or password: {error}") from None
            except exceptions.OutOfMemoryError:
                raise FocusedError(
                    f"Redis at {self.address} is full; nothing is lost, so raise its maxmemory and run again."
                ) from None
            except exceptions.RedisError as error:
                # BUSY means that it runs a long script of another client.
                if not (isinstance(error, _AWAY) or str(error).startswith("BUSY")):
                    raise FocusedError(f"Redis at {self.address} can't serve the crawl: {error}") from None
                if away_since is None and self._may_wait(error, 0):
                    logger.warning("Redis at %s is away (%s); waiting for it.", self.address, str(error).rstrip("."))
                away_since = away_since or time.monotonic()
                if not self._may_wait(error, time.monotonic() - away_since) or self.stop_waiting.wait(_TRY_EVERY):
                    stored = " What is stored is whole; run again when it is back." * bool(self.crawl)
                    raise FocusedError(
                        f"Cannot reach Redis at {self.address}: {str(error).rstrip('.')}.{stored}"
                    ) from None
            else:
                if away_since is not None:
                    logger.warning("Redis is back.")
                return answer

    def _may_wait(self, error: Exception, waited: float) -> bool:
        """Return whether to go on waiting. A server that has never answered is more likely a wrong address."""
        return waited < self._wait and (self.crawl is not None or isinstance(error, exceptions.BusyLoadingError))
