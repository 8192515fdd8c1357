"""Applies a data pattern to a page in a process of its own, which starts when it is first needed.

XPath runs in C and can't be interrupted, and on a hostile page even `h2 ~ p` takes hours. So the process ends
itself when a page takes too long, and another is started for the next.
"""

import atexit
import faulthandler
import functools
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from focused.errors import FocusedError
from focused.records import DataPattern, Extraction, Page

MAX_SECONDS = 5.0

_turn = threading.Lock()


def extract(page: Page, pattern: DataPattern) -> Extraction:
    sent = Page(page.url, page.title, "" if page.markup else page.text, canonical=page.canonical, markup=page.markup)
    with _turn:
        if _worker().poll() is not None:
            _stop()
        worker = _worker()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((sent, pattern, MAX_SECONDS), worker.stdin)
            worker.stdin.flush()
            return Extraction(*pickle.load(worker.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            _stop()
            return Extraction({}, "the pattern took too long on it")
        except BaseException:
            # Its answer would be taken for that of the next page.
            _stop()
            raise


@functools.cache
def _worker() -> subprocess.Popen[bytes]:
    home = str(Path(__file__).parents[2])
    program = f"import sys; sys.path.append({home!r}); from {__name__} import serve; serve()"
    # In a session of its own, it is spared the Ctrl-C after which the crawl still judges what is in flight.
    worker = subprocess.Popen(
        [sys.executable, "-P", "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    )
    if not (worker.stdout and worker.stdout.read(1)):
        worker.communicate()
        raise FocusedError("The libraries that read data patterns did not load; install focused again.")
    return worker


@atexit.register
def _stop() -> None:
    if _worker.cache_info().currsize:
        worker = _worker()
        _worker.cache_clear()
        worker.kill()
        with suppress(OSError):
            worker.communicate()


def serve() -> None:
    """Answer until the other process goes, however it does."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    from focused.parse.fields import read_fields

    with Path(os.devnull).open("w") as nowhere, suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        answers.write(b"\n")
        while True:
            answers.flush()
            page, pattern, seconds = pickle.load(sys.stdin.buffer)
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            found = read_fields(page, pattern)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(tuple(found), answers)
    # An answer that nobody is left to read would fail once more on the way out.
    os._exit(0)
