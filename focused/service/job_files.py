"""A data folder's job, as files in its `job/`. They are all that a server knows of it, so any server can take over.

A job is wanted while there is an order, and alive while its lock is held. An order without a lock was killed.
"""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from focused.atomic import write_whole
from focused.errors import FocusedError, FolderInUseError
from focused.storage.folder import DataFolder

Record = dict[str, Any]

_TIME_TO_EXIT = 15.0


class JobFiles:
    """Reads and writes those files."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self.path = folder.path / "job"
        self.order_file = self.path / "order.json"
        self.result_file = self.path / "result.json"
        self.stop_file = self.path / "stop"
        self.log_file = self.path / "log"
        self.outbox = self.path / "outbox"

    @property
    def order(self) -> Record:
        """Its `kind`, when it was `started`, its `tries`, and for a refresh, `everything`. Empty if there is none."""
        return _read(self.order_file)

    @property
    def result(self) -> Record:
        """Of the last job that ended."""
        return _read(self.result_file)

    def put(self, file: Path, record: Record) -> None:
        try:
            write_whole(file, json.dumps(record).encode())
        except OSError as error:
            raise FocusedError(f"Cannot write {file}: {error.strerror}.") from None

    def end(self, result: Record) -> None:
        self.put(self.result_file, result)
        self.order_file.unlink(missing_ok=True)
        self.stop_file.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[int]:
        """Gives the lock's descriptor. A process that inherits it holds the lock from its first instant to its last."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self.path / "lock", os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            raise FocusedError(f"Cannot write {self.path}: {error.strerror}.") from None
        try:
            # A job that has ended holds the lock until its process is gone.
            deadline = time.monotonic() + _TIME_TO_EXIT
            while not _take(descriptor):
                if self.order or time.monotonic() > deadline:
                    raise FolderInUseError(f"A job is running in {self._folder.path}; pause it, or wait.")
                time.sleep(0.05)
            yield descriptor
        finally:
            os.close(descriptor)


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _read(file: Path) -> Record:
    with suppress(OSError, ValueError):
        if isinstance(record := json.loads(file.read_bytes()), dict):
            return record
    return {}


def result_of(order: Record) -> Record:
    """What a job's result takes over from its order."""
    return {name: order[name] for name in ("kind", "started", "crawl_paused") if name in order}
