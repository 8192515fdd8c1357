"""The spiders. They turn leases into requests and responses into pages; the frontier does the choosing."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import Any, Self

import scrapy
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from focused import urls
from focused.crawl.content import join_headers
from focused.crawl.crawl import Crawl
from focused.crawl.errand import Errand
from focused.crawl.fetcher import Ending
from focused.crawl.judge import Judgement
from focused.crawl.summary import Summary
from focused.frontier.entries import Entry
from focused.records import FetchError, Item, Outcome, Page, Response
from focused.scrapy_app.manners import leave_pacing_to_the_frontier, read_manners
from focused.scrapy_app.run import Run


class AbandonedError(Exception):
    """A download was cut short because the crawl is stopping."""


@dataclass(repr=False)
class Visit:
    """A fetched page on its way through the pipelines."""

    entry: Entry
    response: Response
    page: Page
    judgement: Judgement | None = None
    item: Item | None = None

    def __repr__(self) -> str:
        return f"<{self.entry.url}>"


class FetchingSpider(scrapy.Spider):
    run: Run

    async def start(self) -> AsyncIterator[Any]:
        """The seeds are in the frontier already."""
        return
        yield

    def request(self, entry: Entry) -> scrapy.Request:
        meta = {"verbatim_url": True, "cookiejar": urls.domain(entry.host)}
        return scrapy.Request(
            entry.url, self.parse, errback=self.failed, cb_kwargs={"entry": entry}, meta=meta, dont_filter=True
        )

    def receive(self, response: scrapy.http.Response, entry: Entry) -> Visit | None:
        pairs = (
            (name.decode("latin-1"), value.decode(errors="surrogateescape"))
            for name, values in response.headers.items()
            for value in values
        )
        received = Response(
            response.status, join_headers(pairs), response.body, response.meta.get("download_latency", 0.0)
        )
        with self.run.guarded():
            if page := self.run.job.fetcher.receive(entry, received):
                return Visit(entry, received, page)
        self.run.in_flight.discard(entry.key)
        return None

    def failed(self, failure: Failure) -> None:
        entry, error = failure.request.cb_kwargs["entry"], failure.value  # type: ignore[attr-defined]
        self.run.in_flight.discard(entry.key)
        with self.run.guarded():
            if isinstance(error, AbandonedError):
                self.run.job.fetcher.abandon(entry)
            elif isinstance(error, FetchError):
                self.run.job.fetcher.fail(entry, error)
            else:
                self.run.job.fetcher.fail(
                    entry, FetchError(Outcome.BROKEN, urls.without_credentials(f"{type(error).__name__}: {error}"))
                )


class FocusedSpider(FetchingSpider):
    name = "focused"
    crawl: Crawl
    summary: Summary | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, crawl: Crawl | None = None, **arguments: Any) -> Self:
        """Takes the `-a` arguments, or the crawl that the `crawl` command has opened with them."""
        spider = super().from_crawler(crawler)
        spider.crawl = crawl or Crawl(arguments, read_manners(crawler.settings))
        spider.run = Run(crawler, spider.crawl, spider.crawl.folder.errors)
        spider.topic = spider.crawl.topic.name  # type: ignore[attr-defined]  # For %(topic)s in a feed's name.
        leave_pacing_to_the_frontier(crawler.settings)
        return spider

    def parse(self, response: scrapy.http.Response, **kwargs: Any) -> Iterator[Visit]:
        if visit := self.receive(response, kwargs["entry"]):
            yield visit

    def closed(self, reason: str) -> None:
        run = self.run
        run.ending = run.ending or Ending.INTERRUPTED
        if run.error is None:
            with run.guarded():
                self.crawl.finish(run.ending)
                self.summary = Summary.of(self.crawl, run.ending)
        self.crawl.close()


class ErrandSpider(FetchingSpider):
    """Has no name, since only the `focused` command runs it."""

    errand: Errand

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, "errand", **kwargs)
        spider.run = Run(crawler, spider.errand)
        leave_pacing_to_the_frontier(crawler.settings)
        return spider

    def parse(self, response: scrapy.http.Response, **kwargs: Any) -> None:
        if visit := self.receive(response, kwargs["entry"]):
            self.errand.take(visit.entry, visit.response, visit.page)
            self.run.in_flight.discard(visit.entry.key)
