"""Runs a function in a process of its own, for C code that can't be interrupted and may crash.

The process starts when it is first needed and serves call after call. It ends itself when a call takes too long or
its parent has gone, and another is started for the next.
"""

import atexit
import os
import pickle
import pkgutil
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from focused import posix
from focused.errors import FocusedError
from focused.reasons import Reason

T = TypeVar("T")

SIZE = struct.Struct("<Q")
"""What comes before each pickled answer."""


class NoAnswerError(Exception):
    """The child process ended without an answer."""

    def __init__(self, status: int | None) -> None:
        self.crashed = status != posix.OUT_OF_TIME
        """False if it ran out of time instead."""

    def cause(self, seconds: float) -> str:
        """Return what the file did to the reader, worded for a message."""
        return Reason.READER_CRASHED() if self.crashed else Reason.READER_TOO_SLOW(seconds=seconds)


class ChildProcess:
    """Calls one function in another process, with a time limit."""

    def __init__(self, function: str, reads: str) -> None:
        """`function` is named as "module:name". `reads` says what it is for, in messages."""
        self._function = function
        self._reads = reads
        self._start_anew()
        atexit.register(self.stop)
        posix.after_fork(self._start_anew)

    def _start_anew(self) -> None:
        self._turn = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def call(self, seconds: float, *arguments: Any) -> Any:
        """Call the function and return its result, or raise NoAnswerError. Threads take turns."""
        with self._turn:
            if self.process is None or self.process.poll() is not None:
                self.stop()
                self.process = self._start()
            process = self.process
            assert process.stdin and process.stdout
            try:
                pickle.dump((seconds, arguments), process.stdin)
                process.stdin.flush()
                process.stdout.read(SIZE.size)
                return pickle.load(process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                self.stop()
                raise NoAnswerError(process.returncode) from None
            except BaseException:
                # Its answer would be taken for that of the next call.
                self.stop()
                raise

    def _start(self) -> subprocess.Popen[bytes]:
        process = spawn(self._function, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not (process.stdout and process.stdout.read(1)):
            process.communicate()
            raise failure_to_load(self._reads)
        return process

    def kill(self) -> None:
        """Kill the process, which ends the call that another thread is waiting for."""
        if process := self.process:
            process.kill()

    def stop(self) -> None:
        process = self.process
        self.process = None
        if process:
            process.kill()
            with suppress(OSError):
                process.communicate()


def spawn(function: str, connection: socket.socket | None = None, **streams: Any) -> subprocess.Popen[bytes]:
    """Start a new Python that serves a function, over this connection or else over its standard streams."""
    home = str(Path(__file__).parents[1])
    call = f"serve({function!r}, {connection and connection.fileno()})"
    program = f"import sys; sys.path.append({home!r}); from {__name__} import serve; {call}"
    inherited = posix.passing_on(connection) if connection else {}
    # In a session of its own, it is spared the Ctrl-C after which the crawl still judges what is in flight.
    return subprocess.Popen([sys.executable, "-P", "-c", program], start_new_session=True, **streams, **inherited)


def failure_to_load(reads: str) -> FocusedError:
    return FocusedError("The libraries that read {reads} did not load; install focused again.", reads=reads)


def in_fork(function: Callable[[], T]) -> T:
    """Call a function in a short-lived fork where that is safe, so that the libraries it loads take no memory after.

    It must change nothing. If it fails there it is called here, which raises the error as usual.
    """
    if not posix.CAN_FORK or threading.active_count() > 1:
        return function()
    ours, theirs = socket.socketpair()
    with ours, suppress(OSError, EOFError, pickle.UnpicklingError):
        with theirs:
            fork = posix.Fork(lambda: theirs.sendall(pickle.dumps(function())), keeps=theirs)
        try:
            with ours.makefile("rb") as answer:
                result: T = pickle.load(answer)
                return result
        finally:
            fork.kill()
            fork.wait()
    return function()


def in_background(function: Callable[..., T], *arguments: Any) -> Future[T]:
    """Call a function in a daemon thread, which unlike an executor's doesn't keep the program from ending."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def serve(name: str, descriptor: int | None = None) -> None:
    """Answer calls in the child process until its parent exits or is killed. They come over this socket, if given."""
    connection = socket.socket(fileno=descriptor) if descriptor else None
    calls = connection.makefile("rb") if connection else sys.stdin.buffer
    answers = connection.makefile("wb") if connection else sys.stdout.buffer
    sys.stdout = sys.stderr
    function = pkgutil.resolve_name(name)
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError):
        answers.write(b"\n")
        while True:
            answers.flush()
            seconds, arguments = pickle.load(calls)
            posix.exit_after(seconds)
            answer = function(*arguments)
            posix.exit_after(0)
            pickled = pickle.dumps(answer)
            answers.write(SIZE.pack(len(pickled)) + pickled)
    # An answer that nobody is left to read would fail once more on the way out.
    os._exit(0)
