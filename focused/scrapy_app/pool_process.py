"""One process of the analysis pool. Tasks queue up in its socket, so it never waits for the busy event loop."""

import asyncio
import pickle
import socket
import subprocess
from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any

from focused import posix
from focused.child_process import SIZE, NoAnswerError, failure_to_load, serve, spawn
from focused.extract import pool_tasks
from focused.text import Dictionary, words_kept_whole

_FUNCTION = f"{pool_tasks.__name__}:{pool_tasks.run.__name__}"
_BUFFER = 2**20


class NotReachedError(Exception):
    """The process ended before it came to this task."""


class PoolProcess(asyncio.Protocol):
    """Has another process run tasks in the order that they are given, until one of them ends it."""

    def __init__(self, fork: bool) -> None:
        """A `fork` starts at once, and shares the dictionaries that this process has loaded."""
        ours, theirs = socket.socketpair()
        with theirs:
            for end in (ours, theirs):
                with suppress(OSError):
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER)
            try:
                self._process = (
                    posix.Fork(partial(serve, _FUNCTION, theirs.fileno()), keeps=theirs)
                    if fork
                    else spawn(_FUNCTION, theirs, stdin=subprocess.DEVNULL)
                )
            except OSError:
                ours.close()
                raise
        self.is_fork = fork
        self.has_ended = False
        self._answers: deque[asyncio.Future[Any]] = deque()
        self._last_slow: asyncio.Future[Any] | None = None
        self._words: Dictionary | None = None
        self._has_loaded = False
        self._received = bytearray()
        self._unsent: list[bytes] = []
        self._transport: Any = None
        self._connecting = asyncio.create_task(asyncio.get_running_loop().create_connection(lambda: self, sock=ours))

    @property
    def waiting(self) -> int:
        """The number of its tasks that are not done."""
        return len(self._answers)

    @property
    def is_held_up(self) -> bool:
        """Whether a slow task is among them."""
        return self._last_slow in self._answers

    def call(self, seconds: float, task: tuple[Any, ...], is_slow: bool) -> asyncio.Future[Any]:
        """Return the task's result to come. It fails with NoAnswerError if the task ends the process."""
        words = words_kept_whole()
        self._unsent.append(pickle.dumps((seconds, (None if words is self._words else words, *task))))
        self._words = words
        answer = asyncio.get_running_loop().create_future()
        self._answers.append(answer)
        if is_slow:
            self._last_slow = answer
        self._send()
        return answer

    def _send(self) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(b"".join(self._unsent))
            self._unsent.clear()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport
        self._send()

    def data_received(self, data: bytes) -> None:
        received = self._received
        # Its first byte says that it has loaded its libraries.
        received += data if self._has_loaded else data[1:]
        self._has_loaded = True
        while len(received) >= SIZE.size and len(received) >= (end := SIZE.size + SIZE.unpack_from(received)[0]):
            # If this raises, the connection is lost, and the task must still be in line to be told so.
            result = pickle.loads(received[SIZE.size : end])
            answer = self._answers.popleft()
            if not answer.cancelled():
                answer.set_result(result)
            del received[:end]

    def connection_lost(self, error: Exception | None) -> None:
        status = self.stop()
        cause: Exception = NoAnswerError(status) if self._has_loaded or self.is_fork else failure_to_load("pages")
        while self._answers:
            answer = self._answers.popleft()
            if not answer.cancelled():
                answer.set_exception(cause)
            cause = NotReachedError()

    def stop(self) -> int:
        """End the process, and return its exit status."""
        self.has_ended = True
        self._process.kill()
        return self._process.wait()
