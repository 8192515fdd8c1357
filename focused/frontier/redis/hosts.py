"""The hosts of a shared frontier; lua/2-hosts.lua does the work."""

import random

from focused.frontier.entries import Host
from focused.frontier.redis.line import Line
from focused.frontier.redis.records import or_false, text_or_none, to_host


class RedisHosts:
    def __init__(self, line: Line) -> None:
        self._line = line

    def get(self, name: str) -> Host:
        return to_host(name, self._line.ask("host", name))

    def leading(self, count: int) -> list[str]:
        return [name.decode() for name in self._line.ask("leading", count)]

    def arrived(self, name: str) -> None:
        self._line.tell("arrived", name, 1 + random.random() * self._line.pace.jitter)

    def set_closed(self, name: str, closed: bool) -> None:
        self._line.tell("set_closed", name, closed)

    def set_delay(self, name: str, delay: float) -> None:
        self._line.tell("set_delay", name, delay)

    def hold(self, name: str, until: float, failures: int | None = None, paused: str | None = None) -> None:
        self._line.tell("hold", name, until, or_false(failures), or_false(paused))

    def answered(self, name: str, good_url: str | None = None) -> None:
        self._line.tell("answered", name, or_false(good_url))

    def good_url_elsewhere(self, name: str) -> str | None:
        return text_or_none(self._line.ask("good_url_elsewhere", name))

    def paused(self) -> list[Host]:
        return sorted(to_host(name.decode(), record) for name, record in self._line.ask("paused"))

    def release(self, name: str) -> None:
        self._line.tell("release", name)
