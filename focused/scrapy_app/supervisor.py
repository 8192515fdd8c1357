"""`--workers N`: runs local workers on a crawl, and merges what they store into its folder as they go."""

import json
import logging
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings

from focused.engine.dispatcher import Ending
from focused.errors import FocusedError
from focused.modes.crawl import Crawl
from focused.modes.distributed.membership import Membership
from focused.modes.distributed.shared_verdicts import VerdictExchange
from focused.modes.progress import Meter
from focused.project import paths
from focused.scrapy_app.launch import settings_with
from focused.scrapy_app.private_redis import find_server, private_redis
from focused.scrapy_app.redis_settings import names_redis, read_redis_settings
from focused.storage.folder import DataFolder

logger = logging.getLogger(__name__)

_MOST_WORKERS = 256
_MERGE_EVERY = 2.0
_PRIVATE_WAIT = 5
"""Nothing would start a private server again."""


def count_workers(typed: str, settings: BaseSettings) -> int:
    """Also checks that there will be a Redis for them."""
    if not (typed.isdecimal() and 1 <= int(typed) <= _MOST_WORKERS):
        raise FocusedError(f"--workers takes a whole number from 1 to {_MOST_WORKERS}, not {typed!r}.")
    if not names_redis(settings):
        find_server()
    return int(typed)


def supervise(crawl: Crawl, count: int, arguments: Mapping[str, Any], settings: BaseSettings) -> None:
    """Scrapy then has only the feeds to write."""
    with crawl.folder.errors():
        crawl.ended = _run_workers(crawl, count, arguments, settings)
    # The workers have sent each item through the user's pipelines.
    settings.set("ITEM_PIPELINES", {}, "cmdline")


def _run_workers(crawl: Crawl, count: int, arguments: Mapping[str, Any], settings: BaseSettings) -> Ending:
    """Raises FocusedError, once all is merged, if no worker came to an end of its own."""
    orders = _given(settings)
    folders = [DataFolder(crawl.folder.workers / str(number)) for number in range(1, count + 1)]
    with ExitStack() as resources:
        if not names_redis(settings):
            private = {"REDIS_URL": resources.enter_context(private_redis()), "FOCUSED_REDIS_WAIT": _PRIVATE_WAIT}
            settings = settings_with(private)
            orders = orders | private
        _bring_along(crawl, settings)
        asked_to_stop = resources.enter_context(_noting_signals())
        workers = [resources.enter_context(_start(crawl, folder, arguments, orders)) for folder in folders]
        with closing(Meter(crawl)) as meter:
            merged = time.monotonic()
            while any(worker.poll() is None for worker in workers):
                time.sleep(0.05)
                for worker in workers * bool(asked_to_stop):
                    assert worker.stdin
                    worker.stdin.close()
                if time.monotonic() - merged >= _MERGE_EVERY:
                    for folder in folders:
                        crawl.merger.take_pages(folder)
                    merged = time.monotonic()
                    meter.show(json.loads(crawl.notes.get("team", "{}")).get("pages"))
    results = [_result(folder) for folder in folders]
    crawl.merger.take_workers()
    crawl.reload()
    endings = [Ending(result["stopped"]) for result in results if "stopped" in result]
    if not endings and not asked_to_stop:
        raise FocusedError(results[0].get("error", "The workers died; what they stored is merged, so run again."))
    for number, result in enumerate(results, 1):
        if "stopped" not in result and not asked_to_stop:
            logger.warning("Worker %d failed, and the others did its work: %s", number, result.get("error", "it died."))
    return Ending.INTERRUPTED if asked_to_stop else min(endings, key=list(Ending).index)


def _given(settings: BaseSettings) -> dict[str, Any]:
    """With `-s`. A worker reads the project's own settings for itself."""
    values = settings.copy_to_dict()
    return {str(name): values[name] for name in settings if (settings.getpriority(name) or 0) >= 40 and name != "FEEDS"}


def _bring_along(crawl: Crawl, settings: BaseSettings) -> None:
    """Put what the folder has so far into Redis, where the workers go on from it."""
    line = Membership(crawl, read_redis_settings(settings), crawl.frontier.limits).connection
    VerdictExchange(crawl.topic, line, crawl.notes).exchange()
    line.ask("resign", writes=True)
    crawl.db.commit()


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    received: list[int] = []
    numbers = signal.SIGINT, signal.SIGTERM
    before = [signal.signal(number, lambda number, _: received.append(number)) for number in numbers]
    try:
        yield received
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


def _start(
    crawl: Crawl, folder: DataFolder, arguments: Mapping[str, str], settings: dict[str, Any]
) -> subprocess.Popen[bytes]:
    try:
        folder.path.mkdir(parents=True)
        for model in (crawl.folder.path / "model", paths.refitted_model(crawl.folder)):
            if model.exists():
                shutil.copytree(model, folder.path / model.name)
    except OSError as error:
        raise FocusedError(f"Cannot write to {folder.path}: {error.strerror}.") from None
    order = {
        "arguments": {**arguments, "data": str(folder.path)},
        "settings": settings,
        "result": str(_note(folder)),
        "refreshing": crawl.refreshing,
    }
    command = [sys.executable, "-m", "focused.scrapy_app.local_worker"]
    # In a session of its own, a worker hears of Ctrl-C once, from here.
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)
    assert worker.stdin
    worker.stdin.write(f"{json.dumps(order)}\n".encode())
    return worker


def _note(folder: DataFolder) -> Path:
    return folder.path / "result.json"


def _result(folder: DataFolder) -> dict[str, str]:
    try:
        return dict(json.loads(_note(folder).read_bytes()))
    except (OSError, ValueError):
        return {}
