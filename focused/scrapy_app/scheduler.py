"""Hands Scrapy the frontier's best link, and never more requests than can start now."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Self, TypeVar, cast

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from focused.engine.dispatcher import Ending
from focused.frontier.entries import Entry
from focused.records import Item
from focused.scrapy_app.spiders import FetchingSpider

T = TypeVar("T")

_TICK = 0.25
_UPKEEP = 0.08


class FrontierScheduler(BaseScheduler):
    """Scrapy's calls can't wait. With a shared frontier they get what is at hand, and an answer wakes the engine."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast(FetchingSpider, crawler.spider)
        self._run = self._spider.run
        self._most = crawler.settings.getint("CONCURRENT_REQUESTS") or 2**20
        self._handed_back: deque[Request] = deque()
        self._leased: deque[Entry] = deque()
        self._asked: set[str] = set()
        self._ask_again = False
        self._deliveries: set[asyncio.Task[None]] = set()
        self._alarm: asyncio.TimerHandle | None = None
        self._ticker: asyncio.TimerHandle | None = None
        # One commit covers all the pages and leases since the last request went out.
        crawler.signals.connect(self._run.commit, signals.request_reached_downloader)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._ticker = asyncio.get_running_loop().call_later(_TICK, self._tick)

    def close(self, reason: str) -> None:
        for timer in filter(None, (self._alarm, self._ticker)):
            timer.cancel()

    def enqueue_request(self, request: Request) -> bool:
        """Links go to the frontier as evidence. Only a user's own middleware sends a request this way."""
        self._handed_back.append(request)
        return True

    def next_request(self) -> Request | None:
        run = self._run
        if self._handed_back:
            return self._handed_back.popleft()
        if not (self._leased or run.error or run.ending) and len(run.in_flight) < self._most:
            self._ask_again = "lease" in self._asked
            self._ask("lease", partial(self._lease, len(run.in_flight)), self._take_leases)
        return self._spider.request(self._leased.popleft()) if self._leased else None

    def has_pending_requests(self) -> bool:
        run = self._run
        if not (run.error or run.ending or run.in_flight or self._handed_back):
            self._ask("ending", run.job.ending, self._take_ending)
            self._ask("items", run.job.late_items, self._deliver)
        return run.error is None and (run.ending is None or bool(self._deliveries or run.in_flight))

    def _ask(self, name: str, question: Callable[[], T], then: Callable[[T], None]) -> None:
        """Unless the same question is still open."""

        def answered(answer: T) -> None:
            self._asked.remove(name)
            then(answer)

        if name not in self._asked:
            self._asked.add(name)
            self._run.submit(question, answered)

    def _lease(self, busy: int) -> tuple[list[Entry], float | None]:
        job = self._run.job
        entries = list[Entry]()
        while len(entries) < min(self._run.leases_at_a_time, self._most - busy):
            if (entry := job.next(busy + len(entries))) is None:
                return entries, job.dispatcher.wait()
            entries.append(entry)
        return entries, None

    def _take_leases(self, answer: tuple[list[Entry], float | None]) -> None:
        run = self._run
        (entries, wait) = answer
        self._leased += entries
        run.in_flight.update(entry.key for entry in entries)
        if entries or self._ask_again:
            run.answered()
        if wait is not None and wait < _TICK:
            if self._alarm:
                self._alarm.cancel()
            self._alarm = asyncio.get_running_loop().call_later(wait, run.wake)

    def _take_ending(self, ending: Ending | None) -> None:
        if ending:
            self._run.ending = ending
            self._run.answered()

    def _deliver(self, items: list[Item]) -> None:
        for item in items:
            task = asyncio.create_task(self._crawler.engine.scraper.start_itemproc_async(asdict(item), response=None))
            self._deliveries.add(task)
            task.add_done_callback(self._deliveries.discard)
            task.add_done_callback(lambda _: self._run.wake())

    def _tick(self) -> None:
        run = self._run
        self.open(self._spider)
        if run.stopping:
            run.job.stop_waiting()
        elif not run.error:
            self._ask("upkeep", partial(run.job.between_fetches, _UPKEEP), lambda _: None)
            self._ask("items", run.job.late_items, self._deliver)
            if run.in_flight:
                self._ask("limit", run.job.ending, self._cut_short)
        run.commit()
        run.wake()

    def _cut_short(self, ending: Ending | None) -> None:
        """These don't wait for the requests in flight."""
        if ending in (Ending.TIME, Ending.OUTAGE):
            self._run.ending = ending
            self._run.stop("finished")
