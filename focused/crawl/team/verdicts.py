"""Carries verdicts between a worker's topic folder and Redis, in both directions."""

import json
import socket

from xxhash import xxh3_64_hexdigest

from focused.frontier.facts import Facts
from focused.frontier.redis.line import Line
from focused.topic.folder import Topic
from focused.topic.verdicts import Verdicts

_MARKS = {True: "+", False: "-", None: "0"}
_VERDICTS = {mark: verdict for verdict, mark in _MARKS.items()}


class VerdictExchange:
    def __init__(self, topic: Topic, line: Line, notes: Facts) -> None:
        self._files, self._line, self._notes = Verdicts(topic), line, notes
        self._here = xxh3_64_hexdigest(socket.gethostname().encode() + bytes(topic.path.resolve()))
        crawl, agreed = json.loads(notes.get("verdicts agreed", '["", []]'))
        self._agreed: dict[int, bool] = dict(agreed) if crawl == line.crawl else {}
        """What the files said after the last exchange. Any other verdict there is the user's latest word."""
        self._news: int | None = None

    def exchange(self) -> None:
        line, files = self._line, self._files.all()
        if files == self._agreed and line.news == self._news:
            return
        self._news, found = line.news, line.ask("verdicts")
        shared = {int(key): value.decode() for key, value in zip(found[::2], found[1::2], strict=True)}
        for key in files.keys() | self._agreed.keys() | shared.keys():
            own, value = files.get(key), shared.get(key, "")
            theirs, from_here = _VERDICTS[value[:1] or "0"], value[1:] == self._here
            if own == theirs:
                continue
            if own != self._agreed.get(key) or from_here or not value:
                text = "" if own is None else self._files.content(key, own)
                line.tell("put_verdict", str(key), _MARKS[own] + self._here, text)
                continue
            title, _, text = line.ask("verdict_text", str(key)).decode().partition("\n")
            self._files.put(key, theirs, title, text)
            files.pop(key, None)
            files |= {} if theirs is None else {key: theirs}
        line.flush()
        self._agreed = files
        self._notes.put("verdicts agreed", json.dumps([line.crawl, list(files.items())]))
