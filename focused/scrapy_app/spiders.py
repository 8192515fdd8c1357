"""The spiders. They turn leases into requests and responses into pages; the frontier does the choosing."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import scrapy
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from focused import urls
from focused.engine.dispatcher import Ending
from focused.engine.judge import Judgement
from focused.engine.revisits import conditions
from focused.frontier.entries import Entry
from focused.http.login_watch import LoginWatch
from focused.http.settings import FetchSettings
from focused.modes.crawl import Crawl
from focused.modes.summary import Summary
from focused.modes.url_batch import UrlBatch
from focused.records import FetchError, Item, Outcome, Page, Response
from focused.scrapy_app.fetch_settings import leave_pacing_to_the_frontier, read_fetch_settings
from focused.scrapy_app.redis_settings import names_redis, read_redis_settings
from focused.scrapy_app.rendering import Renderer, check_crawl_renderable, headers_beyond_the_shell
from focused.scrapy_app.responses import plain_response
from focused.scrapy_app.run import Run, ThreadedRun
from focused.topic.options import Options


class AbandonedError(Exception):
    """A download was cut short because the crawl is stopping."""


class SetAsideError(Exception):
    """A request was not sent after all, and its lease has been ended."""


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
    logins: LoginWatch
    renderer: Renderer

    def equip(self, run: Run, options: Options) -> None:
        self.run = run
        self.logins = LoginWatch(run.job.dispatcher)
        self.renderer = Renderer(self.crawler, run, options)
        leave_pacing_to_the_frontier(self.crawler.settings)

    async def start(self) -> AsyncIterator[Any]:
        """The seeds are in the frontier already."""
        return
        yield

    def request(self, entry: Entry) -> scrapy.Request:
        meta = {"verbatim_url": True, "cookiejar": urls.domain(entry.host)}
        return scrapy.Request(
            entry.url,
            self.parse,
            headers=conditions(entry),
            errback=self.failed,
            cb_kwargs={"entry": entry},
            meta=meta,
            dont_filter=True,
        )

    async def receive(self, response: scrapy.http.Response, entry: Entry) -> Visit | None:
        received = plain_response(response)
        logins = self.logins
        page = await self.run.do(lambda: logins.receive(entry, received))
        if page and self.renderer.wants(entry, page):
            received, page = await self._render(entry, received, page)
        if (seen := page) and logins.watches(entry.host):
            page = await self.run.do(lambda: logins.vet(entry, seen))
        if page:
            return Visit(entry, received, page)
        self.run.in_flight.discard(entry.key)
        return None

    async def _render(self, entry: Entry, served: Response, page: Page) -> tuple[Response, Page | None]:
        """Without a page, the lease has been ended."""
        rendered, note = await self.renderer.render(entry, served, page)
        if not rendered and self.run.stopping:
            await self.run.do(lambda: self.run.job.dispatcher.abandon(entry))
            return served, None
        shown = await self.run.do(lambda: self.logins.receive(entry, rendered)) if rendered else page
        stored = rendered or replace(served, headers=headers_beyond_the_shell(served))
        return stored, shown and replace(shown, notes={**shown.notes, note: 1})

    async def failed(self, failure: Failure) -> None:
        entry = failure.request.cb_kwargs["entry"]  # type: ignore[attr-defined]
        error = failure.value
        dispatcher = self.run.job.dispatcher
        if isinstance(error, SetAsideError):
            return self.run.in_flight.discard(entry.key)
        if not isinstance(error, AbandonedError | FetchError):
            error = FetchError(Outcome.BROKEN, urls.without_credentials(f"{type(error).__name__}: {error}"))
        await self.run.do(
            lambda: dispatcher.fail(entry, error) if isinstance(error, FetchError) else dispatcher.abandon(entry)
        )
        self.run.in_flight.discard(entry.key)


def crawl_of(arguments: Mapping[str, Any], fetch_settings: FetchSettings, settings: BaseSettings) -> Crawl:
    """A worker, if the settings name a Redis server."""
    check_crawl_renderable(arguments)
    if not names_redis(settings):
        return Crawl(arguments, fetch_settings)
    from focused.modes.distributed.worker import open_worker

    return open_worker(arguments, fetch_settings, read_redis_settings(settings))


class FocusedSpider(FetchingSpider):
    name = "focused"
    crawl: Crawl
    finished: asyncio.Event
    summary: Summary | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, crawl: Crawl | None = None, **arguments: Any) -> Self:
        """Takes the `-a` arguments, or the crawl that the `crawl` command has opened with them."""
        spider = super().from_crawler(crawler)
        spider.crawl = crawl = crawl or crawl_of(arguments, read_fetch_settings(crawler.settings), crawler.settings)
        spider.equip((ThreadedRun if crawl.shared else Run)(crawler, crawl, crawl.folder.errors), crawl.options)
        if crawl.shared:
            # What others found before this worker came is no news of its run.
            spider.logins.news(crawl.notes)
        if not crawl.ended:
            spider.logins.check_dates()
        spider.finished = asyncio.Event()
        crawl.delivering = True
        if crawl.shared:
            # RedisPipeline names its key after the spider.
            spider.name = crawl.name or crawl.topic.name
        spider.topic = spider.crawl.topic.name  # type: ignore[attr-defined]  # For %(topic)s in a feed's name.
        return spider

    async def parse(self, response: scrapy.http.Response, **kwargs: Any) -> Visit | None:
        return await self.receive(response, kwargs["entry"])

    async def closed(self, reason: str) -> None:
        ending = self.run.ending = self.run.ending or Ending.INTERRUPTED

        def finish() -> Summary:
            self.logins.finish()
            expired = self.logins.news(self.crawl.notes)
            self.crawl.finish(ending)
            return Summary.of(self.crawl, ending, expired)

        if ending == Ending.INTERRUPTED:
            self.crawl.stop_waiting()
        await self.renderer.close()
        if self.run.error is None:
            self.summary = await self.run.do(finish)
        self.crawl.close()
        self.finished.set()


class UrlBatchSpider(FetchingSpider):
    """Has no name, since only the `focused` command runs it."""

    batch: UrlBatch
    options: Options

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, "errand", **kwargs)
        spider.equip(Run(crawler, spider.batch), spider.options)
        spider.logins.check_dates()
        return spider

    async def closed(self, reason: str) -> None:
        await self.renderer.close()

    async def parse(self, response: scrapy.http.Response, **kwargs: Any) -> None:
        if visit := await self.receive(response, kwargs["entry"]):
            self.batch.take(visit.entry, visit.response, visit.page)
            self.run.in_flight.discard(visit.entry.key)
