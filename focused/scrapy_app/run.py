"""What the spider, scheduler and pipelines share: the job, the leases in flight, and how the run ended."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Protocol, TypeVar

from scrapy.crawler import Crawler

from focused.engine.dispatcher import Dispatcher, Ending
from focused.errors import FocusedError
from focused.frontier.entries import Entry
from focused.records import Item

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Job(Protocol):
    dispatcher: Dispatcher

    def next(self, in_flight: int) -> Entry | None: ...
    def between_fetches(self, seconds: float) -> None: ...
    def late_items(self) -> list[Item]: ...
    def stop_waiting(self) -> None: ...
    def commit(self) -> None: ...
    def ending(self) -> Ending | None: ...


class Run:
    """Calls the job straight away, in the reactor's thread."""

    leases_at_a_time = 1

    def __init__(
        self, crawler: Crawler, job: Job, errors: Callable[[], AbstractContextManager[None]] = nullcontext
    ) -> None:
        self._crawler = crawler
        self.job = job
        self._errors = errors
        self.in_flight: set[int] = set()
        self.ending: Ending | None = None
        self.error: FocusedError | None = None
        self._closing: asyncio.Task[None] | None = None

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Ends the run on an error, which Scrapy would only log. Nothing is committed after one."""
        try:
            with self._errors():
                yield
        except FocusedError as error:
            self.fail(error)
        except Exception as error:
            if self.error is None:
                logger.exception("The crawl met a fault of its own.")
            self.fail(FocusedError(f"The crawl stopped on an internal error, {error!r}; what is stored is whole."))

    async def do(self, work: Callable[[], T]) -> T | None:
        """Gives None if the run has failed."""
        if self.error is None:
            with self.guarded():
                return work()
        return None

    def submit(self, work: Callable[[], T], then: Callable[[T], None] = lambda _: None) -> None:
        """For callers that can't wait."""
        if self.error is None:
            with self.guarded():
                then(work())

    def answered(self) -> None:
        """The scheduler has an answer for the engine, which here is still waiting for it."""

    def fail(self, error: FocusedError) -> None:
        self.error = self.error or error
        self.stop("failed")

    def stop(self, reason: str) -> None:
        if self._closing is None and self._crawler.engine.running:
            self._closing = asyncio.create_task(self._crawler.engine.close_spider_async(reason=reason))

    def commit(self) -> None:
        self.submit(self.job.commit)

    def arrived(self, entry: Entry) -> None:
        self.submit(lambda: self.job.dispatcher.arrived(entry), lambda _: self.wake())

    def wake(self) -> None:
        """Have the engine ask for requests. It has no public way, and would otherwise sleep for five seconds."""
        if slot := self._crawler.engine._slot:
            slot.nextcall.schedule()

    @property
    def stopping(self) -> bool:
        slot = self._crawler.engine._slot
        # The engine drops its slot once the spider has closed.
        return slot is None or slot.closing is not None


class ThreadedRun(Run):
    """Calls the job in a thread of its own, one call after another, so that waiting for Redis stalls no download."""

    leases_at_a_time = 8

    def __init__(self, crawler: Crawler, job: Job, errors: Callable[[], AbstractContextManager[None]]) -> None:
        super().__init__(crawler, job, errors)
        self._thread = ThreadPoolExecutor(1, "job")
        self._fault: Exception | None = None

    async def do(self, work: Callable[[], T]) -> T | None:
        with self.guarded():
            return await self._queue(work)
        return None

    def submit(self, work: Callable[[], T], then: Callable[[T], None] = lambda _: None) -> None:
        def done(future: asyncio.Future[T]) -> None:
            with self.guarded():
                then(future.result())

        self._queue(work).add_done_callback(done)

    def answered(self) -> None:
        self.wake()

    def commit(self) -> None:
        """Each call has done that, since other workers may be waiting for what it changed."""

    def _queue(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, self._call, work)

    def _call(self, work: Callable[[], T]) -> T:
        if self._fault:
            raise self._fault
        try:
            result = work()
            self.job.commit()
        except Exception as fault:
            self._fault = fault
            raise
        return result
