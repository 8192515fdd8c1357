"""The topic and the crawl that are being served, and their retraining after verdicts."""

import logging
import shlex
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any

from focused.collection.bookmarklet import Marks
from focused.collection.collection import Collection
from focused.errors import FocusedError
from focused.project.paths import data_folder, find_crawl
from focused.storage.folder import DataFolder
from focused.topic.folder import Topic

log = logging.getLogger(__name__)


class NotYetError(FocusedError):
    """The request needs a topic or a crawl, and there is none so far."""


class Served:
    """What the server has to show: no topic, a topic, or a topic and its crawl. Either may come while it runs."""

    def __init__(self, data_or_topic: str | None) -> None:
        self.topic: Topic | None = None
        self._collection: Collection | None = None
        if data_or_topic is None:
            return
        try:
            folder = find_crawl(data_or_topic)
        except FocusedError as no_crawl:
            try:
                self.topic = Topic.find(data_or_topic)
            except FocusedError as no_topic:
                raise FocusedError(f"{no_topic} {no_crawl}") from None
        else:
            self.topic = Topic(folder.topic_path())
            self._collection = Collection(folder.path)

    def describe(self) -> dict[str, Any]:
        if not self.topic:
            return {"name": None, "crawled": False, "command": None}
        return {"name": self.topic.name, "crawled": bool(self._crawl()), "command": command("crawl", self.topic)}

    def collection(self) -> Collection:
        topic = self._chosen()
        if collection := self._crawl():
            return collection
        raise NotYetError(f"{topic.name} has no crawl yet; run `{command('crawl', topic)}`.")

    def marks(self) -> Marks:
        return Marks(self._chosen(), self._crawl())

    def catch_up(self) -> None:
        """With no crawl there is nothing to judge again, and the first one trains as it starts."""
        if collection := self._crawl():
            collection.catch_up()

    def _chosen(self) -> Topic:
        if not self.topic:
            raise NotYetError("There is no topic yet; create one, or name one to `focused serve`.")
        return self.topic

    def _crawl(self) -> Collection | None:
        if self.topic and not self._collection and (folder := data_folder(self.topic)).holds_crawl():
            # A crawl that is starting has its folder a moment before its tables.
            self._collection = Collection(folder.path) if _has_tables(folder) else None
        return self._collection


def _has_tables(folder: DataFolder) -> bool:
    if not folder.database.exists():
        return False
    with folder.errors(), closing(folder.connect()) as db:
        return db.execute("SELECT 1 FROM sqlite_master").fetchone() is not None


def command(verb: str, topic: Topic) -> str:
    return shlex.join(["focused", verb, topic.name if topic.in_project else str(topic.path.resolve())])


class Retrainer:
    """Runs `work` in one background thread, `pause` seconds after the last request, and again if more come."""

    def __init__(self, work: Callable[[], object], pause: float = 1.0) -> None:
        self._work = work
        self._pause = pause
        self._closing = threading.Event()
        self._thread = ThreadPoolExecutor(1, "retraining")
        self._requests = 0
        self._latest: Future[None] | None = None

    @property
    def busy(self) -> bool:
        return self._latest is not None and not self._latest.done()

    def ask(self) -> None:
        self._requests += 1
        self._latest = self._thread.submit(self._run, self._requests, time.monotonic() + self._pause)

    def close(self) -> None:
        """Finish what was asked for, so that the last verdicts count too."""
        self._closing.set()
        self._thread.shutdown()

    def _run(self, request: int, due: float) -> None:
        self._closing.wait(due - time.monotonic())
        try:
            if request == self._requests:
                self._work()
        except FocusedError as error:
            log.warning("Could not learn from the verdicts: %s", error)
        except Exception:
            log.exception("Could not learn from the verdicts.")
