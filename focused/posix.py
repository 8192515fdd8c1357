"""Holds the calls that only POSIX systems have, each with what stands in for it on Windows."""

import faulthandler
import gc
import mmap
import os
import signal
import socket
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

IS_POSIX = os.name == "posix"
CAN_FORK = sys.platform == "linux"
"""macOS has the call too, but its own libraries may crash after it."""
OUT_OF_TIME = -signal.SIGALRM if IS_POSIX else 1

_STDIN = 0
_STDERR = 2
_LOCAL_MODES = 3
_SPECIAL_KEYS = 6
_MADV_WIPEONFORK = 18


@contextmanager
def opened_for_locking(path: Path) -> Iterator[int | None]:
    """Yield a descriptor of a file or folder, not through a link. Yield None where what is open can't be renamed."""
    if not IS_POSIX:
        yield None
        return
    # NFS locks only a file that is open for writing.
    access = os.O_WRONLY if path.is_file() and os.access(path, os.W_OK) else os.O_RDONLY
    descriptor = os.open(path, access | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def ask_self_to_stop() -> None:
    """Send SIGTERM to this process, from any thread."""
    if IS_POSIX:
        os.kill(os.getpid(), signal.SIGTERM)
    else:
        # There, os.kill ends the process without calling its handler.
        signal.raise_signal(signal.SIGTERM)


def memory_kept_from_forks(size: int) -> mmap.mmap:
    """Return so many zero bytes, which stay zero in a fork. It would otherwise keep a copy of all that changes."""
    if not CAN_FORK:
        return mmap.mmap(-1, size)
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with suppress(OSError):
        memory.madvise(_MADV_WIPEONFORK)
    return memory


class Fork:
    """A copy of this process that runs one function. Like a `Popen`, it can be killed and waited for."""

    def __init__(self, run: Callable[[], None], keeps: socket.socket) -> None:
        """The copy closes all files but the standard streams and `keeps`, so that it holds no lock or connection."""
        # A collection writes to each object that it walks, after which the two would no longer share that memory.
        gc.freeze()
        with warnings.catch_warnings():
            # Another thread may hold a lock that the copy needs. The caller must be ready for it to hang.
            warnings.simplefilter("ignore", DeprecationWarning)
            self.pid = os.fork()
        self.returncode: int | None = None
        if self.pid:
            return
        try:
            # In a session of its own, it is spared the terminal's Ctrl-C.
            os.setsid()
            signal.set_wakeup_fd(-1)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            os.closerange(_STDERR + 1, keeps.fileno())
            os.closerange(keeps.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
            run()
        finally:
            os._exit(os.EX_SOFTWARE)

    def kill(self) -> None:
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> int:
        if self.returncode is None:
            try:
                self.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
            except ChildProcessError:
                # A program that ignores SIGCHLD hands that on to those it starts, and their children leave no status.
                self.returncode = 0
        return self.returncode


def after_fork(call: Callable[[], None]) -> None:
    """Have this called in each forked copy of the process."""
    if IS_POSIX:
        os.register_at_fork(after_in_child=call)


def passing_on(connection: socket.socket) -> dict[str, Any]:
    """Return the arguments of `Popen` that give the new process this socket, under the same number."""
    if IS_POSIX:
        return {"pass_fds": [connection.fileno()]}
    connection.set_inheritable(True)
    return {"close_fds": False}


def exit_after(seconds: float) -> None:
    """Have this process end after so long, even inside C code, with the status `OUT_OF_TIME`. 0 calls that off."""
    if IS_POSIX:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True, file=_nowhere())
    else:
        faulthandler.cancel_dump_traceback_later()


@cache
def _nowhere() -> int:
    return os.open(os.devnull, os.O_WRONLY)


def limit_memory(size: int) -> None:
    """Limit this process's memory where the system can, since a small file may unpack to gigabytes."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def has_the_terminal() -> bool | None:
    """Return whether this process is its terminal's foreground job, or None if the system can't say."""
    if IS_POSIX:
        with suppress(OSError):
            return os.tcgetpgrp(_STDIN) == os.getpgrp()
    return None


@contextmanager
def _termios() -> Iterator[Any]:
    """Yield the termios module, and raise its errors and its absence as OSError."""
    if sys.platform == "win32":
        raise OSError("The terminal has no modes.")
    import termios

    try:
        yield termios
    except termios.error as error:
        raise OSError(*error.args) from None


def terminal_modes() -> list[Any]:
    with _termios() as termios:
        return list(termios.tcgetattr(_STDIN))


def restore_terminal(modes: list[Any]) -> None:
    with _termios() as termios:
        termios.tcsetattr(_STDIN, termios.TCSANOW, modes)


def drop_pressed_keys() -> None:
    with _termios() as termios:
        termios.tcflush(_STDIN, termios.TCIFLUSH)


def take_single_keys() -> bool:
    """Have the terminal pass on each key at once, with no echo. Return whether it had been passing on lines."""
    with _termios() as termios:
        modes = termios.tcgetattr(_STDIN)
        by_line = modes[_LOCAL_MODES] & (termios.ICANON | termios.ECHO)
        modes[_LOCAL_MODES] &= ~by_line
        modes[_SPECIAL_KEYS][termios.VMIN] = 0
        modes[_SPECIAL_KEYS][termios.VTIME] = 0
        termios.tcsetattr(_STDIN, termios.TCSANOW, modes)
        return bool(by_line)
