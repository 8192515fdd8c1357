"""Retrains in the background once verdicts pause."""

import logging
import threading
from collections.abc import Callable

from focused.errors import FocusedError

log = logging.getLogger(__name__)


class Learning:
    """Runs `work` in one thread, `pause` seconds after the last request, and again if more come meanwhile."""

    def __init__(self, work: Callable[[], object], pause: float = 1.0) -> None:
        self._work = work
        self._pause = pause
        self._changed = threading.Condition()
        self._asked = self._done = 0
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="learning", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        with self._changed:
            return self._asked > self._done

    def ask(self) -> None:
        with self._changed:
            self._asked += 1
            self._changed.notify()

    def close(self) -> None:
        """Finish what was asked for, so that the last verdicts count too."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while asked := self._next():
            try:
                self._work()
            except FocusedError as error:
                log.warning("Could not learn from the verdicts: %s", error)
            except Exception:
                # The thread has to outlive it, or no later verdict would be learnt.
                log.exception("Could not learn from the verdicts.")
            with self._changed:
                self._done = asked

    def _next(self) -> int | None:
        """Wait for requests and then for a pause in them. Returns how many there have been, or None to stop."""
        with self._changed:
            self._changed.wait_for(lambda: self.busy or self._closing)
            while not self._closing and self._changed.wait(self._pause):
                pass
            return self._asked if self.busy else None
