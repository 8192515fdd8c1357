"""Parses and extracts pages on the other cores. A slow page then holds up no other, and a bad one fails alone."""

import os
import time
from dataclasses import replace
from typing import Any

from focused import posix
from focused.child_process import NoAnswerError
from focused.extract.item import Extracted
from focused.frontier.entries import Entry, Kind
from focused.parsing import content_types
from focused.reasons import Reason
from focused.records import ParsedPage, Response
from focused.scrapy_app.pool_process import NotReachedError, PoolProcess
from focused.text import tokeniser, words_kept_whole

TIME_FOR_A_PAGE = 90.0

_MOST_PROCESSES = 4
"""The limit on child processes. The crawl's own process does half of the work, so more would stand idle."""
_LARGE = 2**20
_SMALL_CRAWL = 1_000
_MEASURED_PAGES = 25
_BUSY = 0.8
_IDLE = 0.4
"""The shares of a core above which the crawl's own process starts to hand pages on, and below which it stops."""
_SATURATED = 0.93
_LONGEST_QUEUE = 8


def usual_processes() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores - 1, _MOST_PROCESSES)


class _Load:
    """Tells whether the CPU is what limits this process, by the share of a core that its latest pages took."""

    def __init__(self) -> None:
        self.is_high = False
        self.is_saturated = False
        """Whether it had no time to spare, so that a task had better wait for a child."""
        self._pages = 0
        self._since = time.process_time(), time.monotonic()

    def count_page(self) -> None:
        self._pages += 1
        if self._pages % _MEASURED_PAGES == 0:
            cpu, clock = self._since
            self._since = time.process_time(), time.monotonic()
            used = self._since[0] - cpu
            passed = self._since[1] - clock
            self.is_high = used > (_IDLE if self.is_high else _BUSY) * passed
            self.is_saturated = used > _SATURATED * passed


class AnalysisPool:
    """Hands pages to child processes, which start when they are needed.

    PDFs and large pages always go. Unless `processes` is given, others go only while the crawl is short of CPU, and
    it takes over from children that fall behind if it has time to spare. A page that waits here still counts as in
    flight, which keeps the crawl from fetching more than it can read.
    """

    def __init__(self, processes: int | None, agent: str, max_pages: int) -> None:
        self._always = bool(processes)
        self._most = usual_processes() if processes is None else processes
        self._agent = agent
        self._is_small = max_pages < _SMALL_CRAWL
        self._load = _Load()
        self._children: list[PoolProcess] = []
        self._forks = posix.CAN_FORK

    async def analysed(self, entry: Entry, response: Response) -> Response:
        """Return the response with its parsed page or the cause of failure, unless this process is to parse it."""
        if entry.kind != Kind.PAGE or response.status != 200:
            return response
        self._load.count_page()
        words = words_kept_whole()
        task = "read", response.body, response.headers, entry.url, self._agent, response.recognised
        found = await self._call(response, task)
        if not isinstance(found, tuple):
            return replace(response, analysed=found)
        page, lines = found
        if words is words_kept_whole():
            tokeniser(page.language).learn(lines)
        return replace(response, analysed=page)

    async def extracted(self, response: Response, page: ParsedPage, fast: bool) -> Extracted | str | None:
        """Return a page's extraction or the cause of failure, or None if the crawl's own process is to extract it."""
        found: Extracted | str | None = await self._call(response, ("extract", page, fast)) if page.markup else None
        return found

    async def _call(self, response: Response, task: tuple[Any, ...]) -> Any:
        """Return a task's result from a child, or the cause of its failure, or None if no child is to have it."""
        is_slow = len(response.body) > _LARGE or content_types.is_pdf(response.body)
        has_failed = False
        while child := self._child_for(is_slow or has_failed):
            try:
                return await child.call(TIME_FOR_A_PAGE, task, is_slow or has_failed)
            except NotReachedError:
                continue
            except NoAnswerError as error:
                if has_failed or not child.is_fork:
                    return Reason.READER_FAILED(failure=error.cause(TIME_FOR_A_PAGE))
                # A fork may hang on a lock that another thread held, so the page has a second try in a new Python.
                self._forks = False
                has_failed = True
        return None

    def _child_for(self, is_slow: bool) -> PoolProcess | None:
        """Return the child that is to have a task, or None if this process had better do it."""
        must_go = is_slow or self._always
        if not (must_go or (self._load.is_high and not self._is_small)):
            return None
        self._children = [child for child in self._children if not child.has_ended]
        best = min(self._children, key=lambda child: (child.is_held_up, child.waiting), default=None)
        if best and not best.is_held_up and best.waiting < _LONGEST_QUEUE:
            return best
        if len(self._children) < self._most:
            try:
                self._children.append(PoolProcess(self._forks))
                return self._children[-1]
            except OSError:
                # The system allows no further process, as in a container with a limit on them.
                self._most = len(self._children)
        return best if must_go or (best and not best.is_held_up and self._load.is_saturated) else None

    def close(self) -> None:
        self._most = 0
        self.stop_children()

    def stop_children(self) -> None:
        """Free their memory while no page is in flight. A later page starts one again."""
        while self._children:
            self._children.pop().stop()
