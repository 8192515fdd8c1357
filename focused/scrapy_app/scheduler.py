"""Hands Scrapy the frontier's best link, and never more requests than can start now."""

import asyncio
from collections import deque
from typing import Self, cast

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from focused.crawl.fetcher import Ending
from focused.scrapy_app.spiders import FetchingSpider

_TICK = 0.25
_UPKEEP = 0.08


class FrontierScheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._spider = cast(FetchingSpider, crawler.spider)
        self._run = self._spider.run
        self._most = crawler.settings.getint("CONCURRENT_REQUESTS") or 2**20
        self._handed_back: deque[Request] = deque()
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
        if run.error or len(run.in_flight) >= self._most:
            return None
        with run.guarded():
            if entry := run.job.next(len(run.in_flight)):
                run.in_flight.add(entry.key)
                return self._spider.request(entry)
            if (wait := run.job.fetcher.wait()) is not None and wait < _TICK:
                if self._alarm:
                    self._alarm.cancel()
                self._alarm = asyncio.get_running_loop().call_later(wait, run.wake)
        return None

    def has_pending_requests(self) -> bool:
        run = self._run
        with run.guarded():
            run.ending = None if run.in_flight or self._handed_back else run.job.ending()
        return run.error is None and run.ending is None

    def _tick(self) -> None:
        run = self._run
        self.open(self._spider)
        with run.guarded():
            if not (run.error or run.stopping):
                run.job.between_fetches(_UPKEEP)
            # These don't wait for the requests in flight.
            if run.in_flight and (ending := run.job.ending()) in (Ending.TIME, Ending.OUTAGE):
                run.ending = ending
                run.stop("finished")
        run.commit()
        run.wake()
