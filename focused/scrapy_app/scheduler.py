"""Hands Scrapy the frontier's best link, and never more requests than can start now."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Self, TypeVar, cast

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from focused import urls
from focused.engine.dispatcher import Ending
from focused.frontier.entries import Candidate, Entry, Urgency
from focused.reasons import Reason
from focused.scrapy_app import private_api
from focused.scrapy_app.run import Lease, lease_of
from focused.scrapy_app.spiders import FetchingSpider, describe

logger = logging.getLogger(__name__)

T = TypeVar("T")

_TICK = 0.25
_MAINTENANCE = 0.08
_MOMENT = 0.002


class FrontierScheduler(BaseScheduler):
    """Scrapy's scheduler over the frontier. It never blocks: a shared frontier's late answer wakes the engine."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast(FetchingSpider, crawler.spider)
        self._run = self._spider.focused_run
        self._most = crawler.settings.getint("CONCURRENT_REQUESTS") or 2**20
        self._handed_back: deque[Request] = deque()
        self._leased: deque[Lease] = deque()
        self._asked: set[str] = set()
        self._ask_again = False
        self._warned = False
        self._alarm: asyncio.TimerHandle | None = None
        self._ticker: asyncio.TimerHandle | None = None
        # One commit covers all the pages and leases since the last request went out.
        crawler.signals.connect(self._run.commit, signals.request_reached_downloader)
        for signal in (signals.item_dropped, signals.item_error, signals.spider_error):
            crawler.signals.connect(self._note_cause, signal)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._ticker = asyncio.get_running_loop().call_later(_TICK, self._tick)

    def close(self, reason: str) -> None:
        for timer in filter(None, (self._alarm, self._ticker)):
            timer.cancel()

    def enqueue_request(self, request: Request) -> bool:
        """Accept a request from the user's own code. The crawl's links go straight to the frontier instead."""
        if lease := lease_of(request):
            lease.request = None
        elif request.method == "GET" and request.callback in (None, self._spider.parse):
            if url := urls.fetchable(request.url):
                self._run.submit(
                    lambda: self._run.dispatcher.add_seed(Candidate(urls.key(url), url, urgency=Urgency.FIRST))
                )
            return url is not None
        elif not self._warned:
            self._warned = True
            logger.warning(
                "A request with a callback or a method of its own skips the scope, the delay and robots.txt."
            )
        self._handed_back.append(request)
        return True

    def next_request(self) -> Request | None:
        run = self._run
        self._end_dropped()
        if not (self._leased or run.error or run.ending or run.workers) and len(run.in_flight) < self._most:
            self._ask_again = "lease" in self._asked
            self._ask("lease", partial(self._lease, len(run.in_flight)), self._take_leases)
        if not (self._handed_back or self._leased):
            return None
        request = self._handed_back.popleft() if self._handed_back else self._spider.request_for(self._leased.popleft())
        if lease := lease_of(request):
            lease.request = request
        return request

    def _note_cause(self, response: Any, exception: Exception | None = None, failure: Failure | None = None) -> None:
        if (lease := lease_of(getattr(response, "request", None))) and (
            cause := failure.value if failure else exception
        ):
            lease.why_dropped = Reason.DROPPED_BY_COMPONENT(error=describe(cause))

    def _end_dropped(self) -> None:
        """End the open leases of requests that Scrapy is done with. They were dropped, which it tells nobody."""
        in_progress = private_api.requests_in_progress(self._crawler)
        for lease in [lease for lease in self._run.in_flight if lease.request and lease.request not in in_progress]:
            self._run.in_flight.remove(lease)
            self._run.submit(partial(self._spider.end_dropped, lease))

    def has_pending_requests(self) -> bool:
        run = self._run
        if not (run.error or run.ending or run.in_flight or self._handed_back):
            self._ask("ending", (run.workers or run.mode).ending, self._take_ending)
        return run.error is None and (run.ending is None or bool(run.in_flight or self._handed_back))

    def _ask(self, name: str, question: Callable[[], T], then: Callable[[T], None]) -> None:
        """Submit a question to the run, unless the same question is still unanswered."""

        def answered(answer: T) -> None:
            self._asked.remove(name)
            then(answer)

        if name not in self._asked:
            self._asked.add(name)
            self._run.submit(question, answered)

    def _lease(self, busy: int) -> tuple[list[Entry], float | None]:
        mode = self._run.mode
        entries = list[Entry]()
        while len(entries) < min(self._run.leases_at_a_time, self._most - busy):
            if (entry := mode.next(busy + len(entries))) is None:
                return entries, mode.dispatcher.wait()
            entries.append(entry)
        return entries, None

    def _take_leases(self, answer: tuple[list[Entry], float | None]) -> None:
        run = self._run
        (entries, wait) = answer
        self._leased += map(Lease, entries)
        run.in_flight.update(self._leased)
        if entries or self._ask_again:
            run.answered()
        if wait is not None and wait < _TICK:
            self._wake_in(wait)

    def _wake_in(self, seconds: float) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = asyncio.get_running_loop().call_later(seconds, self._run.wake)

    def _take_ending(self, ending: Ending | None) -> None:
        if ending in (Ending.TIME, Ending.OUTAGE) and self._run.in_flight:
            # These don't wait for the requests in flight.
            self._run.ending = ending
            self._run.stop("finished")
        elif ending and not self._run.in_flight:
            self._run.ending = ending
            self._run.answered()
        elif self._run.mode.winds_up and not self._run.in_flight:
            self._spider.focused_pool.stop_children()
            self._wake_in(_MOMENT)

    def _tick(self) -> None:
        run = self._run
        self.open(self._spider)
        if run.stopping:
            if run.ending in (None, Ending.TIME, Ending.OUTAGE):
                run.mode.stop_waiting()
        elif run.workers:
            run.submit(run.workers.merge_now_and_then)
        elif not run.error:
            self._ask("maintenance", partial(run.mode.between_fetches, _MAINTENANCE), lambda _: None)
            if run.in_flight:
                self._ask("ending", run.mode.ending, self._take_ending)
        run.commit()
        run.wake()
