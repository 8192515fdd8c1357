"""The hosts of a frontier in Redis."""

import random
from typing import Any

from cachetools import LRUCache

from focused.frontier.entries import Host
from focused.frontier.redis.connection import RedisConnection
from focused.frontier.redis.records import or_false, text_or_none, to_host
from focused.reasons import pack_reason


class RedisHosts:
    """The `Hosts` that workers share; lua/2-hosts.lua does the work."""

    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection
        self._without_delay: LRUCache[str, bool] = LRUCache(1_000)
        """Whether a host had no delay at its last lease, so that Redis need not hear when the request arrives."""

    def note(self, records: dict[str, dict[bytes, Any]]) -> None:
        """Take note of the hosts that a request has changed, such as that of a new lease."""
        limits = self._connection.limits
        for name, record in records.items():
            has_own_delay = record[b"delay"] or record[b"starting"]
            self._without_delay[name] = not (limits.delay or limits.domain_delay or has_own_delay)

    def get(self, name: str) -> Host:
        return to_host(name, self._connection.ask("host", name))

    def leading(self, count: int) -> list[str]:
        return [name.decode() for name in self._connection.ask("leading", count)]

    def arrived(self, name: str, cached: bool = False) -> None:
        if not self._without_delay.get(name):
            stretch = 0 if cached else 1 + random.random() * self._connection.limits.jitter
            self._connection.tell("arrived", name, stretch)

    def set_closed(self, name: str, closed: bool) -> None:
        self._connection.tell("set_closed", name, closed)

    def set_delay(self, name: str, delay: float) -> None:
        self._connection.tell("set_delay", name, delay)

    def hold(self, name: str, until: float, failures: int | None = None, paused: str | None = None) -> None:
        self._connection.tell("hold", name, until, or_false(failures), or_false(paused and pack_reason(paused)))

    def answered(self, name: str, good_url: str | None = None) -> None:
        self._connection.tell("answered", name, or_false(good_url))

    def good_url_elsewhere(self, name: str) -> str | None:
        return text_or_none(self._connection.ask("good_url_elsewhere", name))

    def paused(self) -> list[Host]:
        return sorted(to_host(name.decode(), record) for name, record in self._connection.ask("paused"))

    def release(self, name: str) -> None:
        self._connection.tell("release", name)
