"""Parses and extracts pages in other processes, so that a busy crawl uses every core and a bad page fails alone."""

import asyncio
import os
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from focused.analysis import kinds
from focused.analysis.child import ChildProcess, NoAnswerError
from focused.analysis.item import Extracted
from focused.frontier.entries import Entry, Kind
from focused.records import Page, Response

TIME_FOR_A_PAGE = 90.0

_MOST_PROCESSES = 4
"""The crawl's own process does about half of the work, so more would stand idle."""
_BUSY_PAGES = 300
_BUSY_SECONDS = 15.0
_LARGE = 2**20


def usual_processes() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, _MOST_PROCESSES)


class AnalysisPool:
    """A process costs a second and much memory, so none starts until the crawl is fast or a page is large.

    A page that waits here still counts as in flight, which keeps the crawl from fetching more than it can read.
    """

    def __init__(self, processes: int | None, agent: str) -> None:
        self._always = bool(processes)
        count = usual_processes() if processes is None else processes
        self._children = [ChildProcess("focused.analysis.tasks:run", "pages") for _ in range(count)]
        self._idle = asyncio.LifoQueue[ChildProcess]()
        for child in self._children:
            self._idle.put_nowait(child)
        self._threads = ThreadPoolExecutor(max(count, 1), "analysis")
        self._agent = agent
        self._arrivals: deque[float] = deque(maxlen=_BUSY_PAGES)

    @property
    def _is_busy(self) -> bool:
        arrivals = self._arrivals
        self._always |= len(arrivals) == _BUSY_PAGES and arrivals[-1] - arrivals[0] < _BUSY_SECONDS
        return self._always

    def _is_worth_it(self, body: bytes) -> bool:
        return bool(self._children) and (self._is_busy or len(body) > _LARGE or kinds.is_pdf(body))

    async def analysed(self, entry: Entry, response: Response) -> Response:
        """With its page, or with why it has none, unless it is left to the crawl's own process."""
        if entry.kind != Kind.PAGE or response.status != 200:
            return response
        self._arrivals.append(time.monotonic())
        if not self._is_worth_it(response.body):
            return response
        found = await self._call(
            "analyse", response.body, response.headers, entry.url, self._agent, response.recognised
        )
        return replace(response, analysed=found)

    async def extracted(self, response: Response, page: Page, fast: bool) -> Extracted | str | None:
        """What the costly pass makes of a page, or why it failed; None if it is left to the crawl's own process."""
        if not (page.markup and self._is_worth_it(response.body)):
            return None
        found: Extracted | str = await self._call("extract", page, fast)
        return found

    async def _call(self, *task: Any) -> Any:
        child = await self._idle.get()
        loop = asyncio.get_running_loop()

        def call() -> Any:
            try:
                return child.call(TIME_FOR_A_PAGE, *task)
            except NoAnswerError as error:
                return f"it {error.cause(TIME_FOR_A_PAGE)}"
            finally:
                loop.call_soon_threadsafe(self._idle.put_nowait, child)

        return await loop.run_in_executor(self._threads, call)

    def close(self) -> None:
        for child in self._children:
            child.kill()
        self._threads.shutdown(cancel_futures=True)
        for child in self._children:
            child.stop()
