"""What the spider, scheduler and pipelines share: the job, the leases in flight, and how the run ended."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Protocol

from scrapy.crawler import Crawler

from focused.crawl.fetcher import Ending, Fetcher
from focused.errors import FocusedError
from focused.frontier.entries import Entry

logger = logging.getLogger(__name__)


class Job(Protocol):
    fetcher: Fetcher

    def next(self, in_flight: int) -> Entry | None: ...
    def between_fetches(self, seconds: float) -> None: ...
    def commit(self) -> None: ...
    def ending(self) -> Ending | None: ...


class Run:
    def __init__(
        self, crawler: Crawler, job: Job, errors: Callable[[], AbstractContextManager[None]] = nullcontext
    ) -> None:
        self._crawler, self.job, self._errors = crawler, job, errors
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

    def fail(self, error: FocusedError) -> None:
        self.error = self.error or error
        self.stop("failed")

    def stop(self, reason: str) -> None:
        if self._closing is None and self._crawler.engine.running:
            self._closing = asyncio.create_task(self._crawler.engine.close_spider_async(reason=reason))

    def commit(self) -> None:
        if self.error is None:
            with self.guarded():
                self.job.commit()

    def arrived(self, entry: Entry) -> None:
        with self.guarded():
            self.job.fetcher.arrived(entry)
        self.wake()

    def wake(self) -> None:
        """Have the engine ask for requests. It has no public way, and would otherwise sleep for five seconds."""
        if slot := self._crawler.engine._slot:
            slot.nextcall.schedule()

    @property
    def stopping(self) -> bool:
        slot = self._crawler.engine._slot
        # The engine drops its slot once the spider has closed.
        return slot is None or slot.closing is not None
