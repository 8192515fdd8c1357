"""One topic that is being served: its crawl, its state, and its retraining after verdicts."""

import logging
import shlex
import threading
import time
from collections.abc import Callable, Set
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from focused.collection.bookmarklet import Marks
from focused.collection.collection import Collection
from focused.collection.pending_verdicts import has_pending_verdicts
from focused.engine.dispatcher import Ending
from focused.errors import FocusedError
from focused.jobs import Job
from focused.project.paths import data_folder
from focused.project.stored_crawl import open_if_begun, open_stored
from focused.service.job_files import JobFiles
from focused.storage.folder import DataFolder
from focused.storage.history import timestamp
from focused.topic.folder import Topic
from focused.topic.options import Options, read_options
from focused.topic.schedule import trigger_of
from focused.topic.verdicts import Verdicts

log = logging.getLogger(__name__)

T = TypeVar("T")
_NEVER = float("inf")
_JOB_FIELDS = ("kind", "error", "added", "changed", "removed", "checked", "failed", "failing_hosts", "expired_logins")


class NotYetError(FocusedError):
    """The request needs a topic or a crawl, and there is none so far."""


class Served:
    """A topic, and its crawl, which may come while the server runs."""

    def __init__(self, topic: Topic, folder: DataFolder | None = None) -> None:
        self.topic = topic
        self._folder = folder
        self._collection: Collection | None = None
        self._options: tuple[object, Options] | None = None
        self._verdicts_checked: dict[int, bool] | None = None
        self._checking = threading.Lock()
        self.edited_options: set[str] = set()
        """The options that were changed through the server since it last caught up."""
        self.retrainer = Retrainer(self._catch_up)

    @property
    def folder(self) -> DataFolder:
        return self._folder or data_folder(self.topic)

    def options(self) -> Options:
        """Return the topic's options. They are cached until the file changes, since the server asks twice a second."""
        file = self.topic.options_file
        edition = (stat := file.stat()).st_mtime_ns + stat.st_size + stat.st_ino if file.exists() else None
        if self._options is None or self._options[0] != edition:
            self._options = edition, read_options(file, {})
        return self._options[1]

    def command(self, verb: str) -> str:
        topic = self.topic
        return shlex.join(["focused", verb, topic.name if topic.in_project else str(topic.path.resolve())])

    def describe(self) -> dict[str, Any]:
        return {"name": self.topic.name, "crawled": bool(self._crawl()), "command": self.command("crawl")}

    def collection(self) -> Collection:
        if collection := self._crawl():
            return collection
        raise NotYetError(
            "{name} has no crawl yet; start one, or run `{command}`.",
            name=self.topic.name,
            command=self.command("crawl"),
        )

    def categories(self) -> dict[str, int]:
        with open_stored(self.collection().path) as crawl:
            return crawl.store.details.categories()

    def marks(self) -> Marks:
        return Marks(self.topic, self._crawl())

    def take_up_verdicts(self) -> None:
        """Start learning from any verdicts that a killed server, command or crawl has left unapplied.

        The check reads the whole topic, so it is made once for each set of verdicts, when nothing holds the crawl.
        """
        with self._checking:
            verdicts = Verdicts(self.topic).all()
            if verdicts == self._verdicts_checked or self.retrainer.busy or self.folder.in_use():
                return
            self._verdicts_checked = verdicts
            # Whatever reads a damaged crawl or topic says what is wrong with it.
            with suppress(FocusedError):
                if self._crawl() and has_pending_verdicts(self.folder.path):
                    self.retrainer.ask()

    def is_learning(self) -> bool:
        self.take_up_verdicts()
        return self.retrainer.busy

    def last_run_at(self) -> float:
        """Return when the last crawl or refresh began, or was ordered."""
        with open_if_begun(folder := self.folder) as crawl:
            began: float = crawl.state.run.get("started", 0.0) if crawl else 0.0
        files = JobFiles(folder)
        return max(began, files.result.get("started", 0.0), files.order.get("started", 0.0))

    def is_idle(self) -> bool:
        """Return whether the topic has finished or failed. A paused one is not idle: it waits for its user."""
        return self.summary()["state"] in ("finished", "failed")

    def has_paused_crawl(self) -> bool:
        """Return whether the user has paused the crawl. It stays paused through a refresh, however that ends."""
        summary = self.summary()
        if summary["last_job"] and JobFiles(self.folder).result.get("crawl_paused"):
            return True
        return (summary["state"], summary["job"]) == ("paused", "crawl")

    def summary(self) -> dict[str, Any]:
        """Return what the list of topics shows. A topic that can't be read is shown as failed, and raises nothing."""
        summary: dict[str, Any] = {"name": self.topic.name, "about": "", "state": "failed", "job": None, "error": None}
        summary |= {"crawled": False, "items": 0, "pages": 0, "max_pages": None, "stopped": None, "disk_bytes": 0}
        summary |= {"refreshed_at": None, "schedule": "", "next_refresh_at": None, "stale": False, "last_job": None}
        try:
            self._fill(summary)
        except FocusedError as error:
            summary |= {"state": "failed", "error": str(error)}
        return summary

    def _fill(self, summary: dict[str, Any]) -> None:
        folder = self.folder
        files = JobFiles(folder)
        # In this order, a job that ends meanwhile is never shown as ended with figures from before.
        order = files.order
        running = bool(order) or folder.is_being_crawled()
        result = files.result
        run: dict[str, Any] = {}
        fresh_at = 0.0
        with open_if_begun(folder) as crawl:
            if crawl:
                state = crawl.state
                run = state.run
                fresh_at = state.refreshed_at or state.first_run_at
                summary |= {"crawled": True, "items": crawl.store.count_items(), "pages": state.attempted}
                summary |= {"max_pages": state.max_pages, "stopped": state.ending or None}
                summary |= {"refreshed_at": timestamp(state.refreshed_at) if state.refreshed_at else None}
                summary["disk_bytes"] = folder.database.stat().st_size
            elif folder.holds_crawl() and not (running or folder.in_use()):
                folder.check_begun()
        # A run from a terminal may have come after the last job.
        result = result if result.get("ended", 0) >= run.get("started", 0) else {}
        if result:
            times = {f"{name}_at": timestamp(result[name]) for name in ("started", "ended")}
            summary["last_job"] = {name: result[name] for name in _JOB_FIELDS if name in result} | times
        options = self.options()
        summary |= {"about": options.about, "schedule": options.schedule}
        summary["max_pages"] = (
            options.max_pages if "max_pages" in options.model_fields_set else summary["max_pages"] or options.max_pages
        )
        if options.schedule and summary["crawled"]:
            summary |= _by_schedule(options.schedule, self.last_run_at(), fresh_at)
        if running:
            summary["state"] = "pausing" if order and files.stop_file.exists() else "running"
            summary["job"] = order.get("kind") or run.get("kind", "crawl")
        elif "error" in result:
            summary["error"] = result["error"]
        elif result.get("paused") or (summary["crawled"] and summary["stopped"] in (None, Ending.INTERRUPTED)):
            summary |= {
                "state": "paused",
                "job": result.get("kind") or run.get("kind", "crawl"),
                "next_refresh_at": None,
            }
        elif result.get("crawl_paused"):
            summary |= {"state": "paused", "job": "crawl", "stopped": Ending.INTERRUPTED, "next_refresh_at": None}
        else:
            summary["state"] = "finished" if summary["crawled"] else "new"

    def _catch_up(self) -> None:
        """Retrain and judge the stored pages again, if there is a crawl. A first crawl trains as it starts."""
        if collection := self._crawl():
            # Training changes how its whole process cuts Chinese into words, and the server has other topics.
            edited = set(self.edited_options)
            with Job(f"{__name__}:catch_up_job", collection.path, edited) as job:
                self.edited_options -= edited if job.result() else set()

    def _crawl(self) -> Collection | None:
        folder = self.folder
        if not folder.holds_crawl():
            self._collection = None
        elif not self._collection:
            # A crawl that is starting has its folder a moment before its tables.
            with open_if_begun(folder) as begun:
                self._collection = Collection(folder.path) if begun else None
        return self._collection


def catch_up_job(data: Path, edited: Set[str] = frozenset()) -> bool:
    """Catch a crawl up, and return whether it was free. Edited options win over those that it was given with `-a`."""
    with open_stored(data) as crawl:
        arguments = crawl.state.arguments
        if not (arguments.keys().isdisjoint(edited) or crawl.folder.in_use()):
            with crawl.folder.errors(), crawl.db:
                crawl.state.arguments = {name: value for name, value in arguments.items() if name not in edited}
    return Collection(data).catch_up()


def _by_schedule(schedule: str, last_run: float, fresh_at: float) -> dict[str, Any]:
    """Return the next refresh's time, and whether two have fallen due since the last that worked (`stale`)."""

    def after(moment: float) -> float:
        due = trigger_of(schedule, moment).get_next_fire_time(None, datetime.fromtimestamp(moment + 1e-3, UTC))
        return float(due.timestamp()) if due else _NEVER

    due = max(after(last_run), time.time())
    stale = bool(fresh_at) and after(min(after(fresh_at), time.time())) < time.time()
    return {"next_refresh_at": timestamp(due) if due < _NEVER else None, "stale": stale}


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

    def run_in_turn(self, work: Callable[[], T]) -> T:
        """Do other work on the crawl in the same thread, so that neither finds the folder held by the other."""
        return self._thread.submit(work).result()

    def wait(self) -> None:
        wait(filter(None, [self._latest]))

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
