"""Carries verdicts between a worker's topic folder and Redis, in both directions."""

import socket

from xxhash import xxh3_64_hexdigest

from focused.frontier.redis.connection import RedisConnection
from focused.frontier.state import FolderState
from focused.topic.folder import Topic
from focused.topic.verdicts import Verdicts

_MARKS = {True: "+", False: "-", None: "0"}
_VERDICTS = {mark: verdict for verdict, mark in _MARKS.items()}


class VerdictExchange:
    """Keeps one topic folder's verdicts in step with those of all workers."""

    def __init__(self, topic: Topic, connection: RedisConnection, state: FolderState) -> None:
        self._files = Verdicts(topic)
        self._connection = connection
        self._state = state
        self._here = xxh3_64_hexdigest(socket.gethostname().encode() + bytes(topic.path.resolve()))
        crawl, agreed = state.agreed_verdicts
        self._agreed: dict[int, bool] = dict(agreed) if crawl == connection.crawl else {}
        """What the files said after the last exchange. Any other verdict there is the user's latest word."""
        self._news: int | None = None

    def exchange(self) -> None:
        connection = self._connection
        files = self._files.all()
        if files == self._agreed and connection.news == self._news:
            return
        self._news = connection.news
        found = connection.ask("verdicts")
        shared = {int(key): value.decode() for key, value in zip(found[::2], found[1::2], strict=True)}
        for key in files.keys() | self._agreed.keys() | shared.keys():
            own = files.get(key)
            value = shared.get(key, "")
            theirs = _VERDICTS[value[:1] or "0"]
            from_here = value[1:] == self._here
            if own == theirs:
                continue
            if own != self._agreed.get(key) or from_here or not value:
                text = "" if own is None else self._files.content(key, own)
                connection.tell("put_verdict", str(key), _MARKS[own] + self._here, text)
                continue
            title, _, text = connection.ask("verdict_text", str(key)).decode().partition("\n")
            self._files.put(key, theirs, title, text)
            files.pop(key, None)
            files |= {} if theirs is None else {key: theirs}
        connection.flush()
        self._agreed = files
        self._state.agreed_verdicts = connection.crawl or "", list(files.items())
