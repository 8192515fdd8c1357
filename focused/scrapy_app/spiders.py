"""The spiders. They turn leases into requests and responses into pages; the frontier does the choosing."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from functools import partial
from inspect import isawaitable
from typing import Any, Self

import scrapy
from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers
from scrapy.settings import BaseSettings, default_settings
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.serialize import ScrapyJSONEncoder
from scrapy.utils.spider import iterate_spider_output
from twisted.python.failure import Failure

from focused import urls
from focused.documents import captions
from focused.engine.dispatcher import Ending
from focused.frontier.entries import Kind, conditions
from focused.frontier.leases import SetAside
from focused.modes.mode import CUT_SHORT, FolderMode
from focused.modes.url_batch import UrlBatch
from focused.project.plugin_failures import Role
from focused.reasons import Reason
from focused.records import FetchError, Outcome, ParsedPage, Response
from focused.scrapy_app.addon import OVER_ALL, add_defaults
from focused.scrapy_app.analysis_pool import AnalysisPool
from focused.scrapy_app.downloads import AbandonedError
from focused.scrapy_app.rendering.renderer import Renderer, without_shell_headers
from focused.scrapy_app.responses import plain_response, scrapy_response
from focused.scrapy_app.run import Lease, Run, ThreadedRun, lease_of
from focused.scrapy_app.scans import ScanReader
from focused.scrapy_app.startup.fetch_settings import leave_pacing_to_the_frontier
from focused.scrapy_app.startup.opening import open_crawl, prepare
from focused.scrapy_app.startup.workers import LocalWorkers
from focused.storage.pages import CONDITIONS
from focused.topic.options import Options

logger = logging.getLogger(__name__)

_FORM_TYPE = "application/x-www-form-urlencoded"


class PageItem(dict[str, Any]):
    """A page before it is stored, as spider middlewares and the first pipelines see it."""

    def __repr__(self) -> str:
        return f"<{self['url']}>"

    def with_rows(self, rows: list[dict[str, Any]]) -> Self:
        """Add what `parse` has yielded. Dicts that share no key describe the page, and so are its fields too."""
        merged = {name: value for row in rows for name, value in row.items()}
        self["fields"] = merged if len(merged) == sum(map(len, rows)) else {}
        self["records"] = rows if len(rows) > 1 else []
        return self


def as_json(fields: Any) -> Any:
    return json.loads(ScrapyJSONEncoder().encode(fields))


def _without_validators(response: Response) -> Response:
    """Return a response whose next visit will fetch and parse it in full."""
    return replace(
        response, headers={name: value for name, value in response.headers.items() if name not in CONDITIONS}
    )


def _advance(steps: Iterator[None]) -> bool:
    """Take steps for a moment, and return whether any are left."""
    deadline = time.monotonic() + 0.1
    return any(time.monotonic() >= deadline for _ in steps)


def describe(error: BaseException) -> str:
    return urls.without_credentials(f"{type(error).__name__}: {error}".removesuffix(": "))[:300]


class FetchingSpider(scrapy.Spider):
    """Fetches what the frontier hands out, and sees that each lease is ended, whatever other components do."""

    focused_run: Run

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_defaults(settings)

    def _join(self, run: Run, options: Options) -> None:
        self.focused_run = run
        self._renderer = Renderer(self.crawler, run, options)
        self._scans = ScanReader(run, options)
        # Workers are one to a core already.
        processes = 0 if options.processes is None and run.mode.waits_for_server else options.processes
        self.focused_pool = AnalysisPool(processes, run.dispatcher.settings.agent, options.max_pages)
        self._sizes: dict[int, int] = {Kind.CAPTIONS: captions.MAX_SIZE, Kind.RECORDING: options.transcribe_bytes}
        leave_pacing_to_the_frontier(self.crawler.settings)
        self.crawler.signals.connect(self._downloaded, signals.response_downloaded)
        self.crawler.signals.connect(self._downloaded, signals.response_received)
        self.crawler.signals.connect(self._renderer.close, signals.spider_closed)
        self.crawler.signals.connect(self.focused_pool.close, signals.spider_closed)
        if not run.workers:
            run.dispatcher.logins.check_dates()

    async def start(self) -> AsyncIterator[Any]:
        """Yield nothing, since the seeds are in the frontier already."""
        return
        yield

    def request_for(self, lease: Lease) -> Request:
        entry = lease.entry
        meta = {
            "verbatim_url": True,
            "cookiejar": urls.domain(entry.host),
            "dont_obey_robotstxt": entry.kind == Kind.ROBOTS,
            "cut_off_at": self._sizes.get(entry.kind),
        }
        # A refresh is there to ask the site.
        meta["dont_cache"] = self.focused_run.dispatcher.frontier.limits.only_new_links
        fields = urls.posted_fields(entry.url)
        return Request(
            urls.without_fragment(entry.url) if fields else entry.url,
            self._on_response,
            method="POST" if fields else "GET",
            headers={"Content-Type": _FORM_TYPE, "Origin": urls.origin(entry.url)} if fields else conditions(entry),
            body=fields,
            errback=self._on_error,
            cb_kwargs={"lease": lease},
            meta=meta,
            dont_filter=True,
        )

    def _downloaded(self, response: scrapy.http.Response, request: Request) -> None:
        if lease := lease_of(request):
            lease.response = response

    async def _on_response(self, response: scrapy.http.Response, lease: Lease) -> AsyncIterator[Any]:
        run = self.focused_run
        entry = lease.entry
        if (read := await self._scans.read(entry, plain_response(response))) is None:
            run.in_flight.discard(lease)
            return
        received = await self.focused_pool.analysed(entry, read)
        page = await run.do(lambda: run.dispatcher.receive(entry, received))
        if page and await self._renderer.wants(entry, page):
            received, page = await self._render(lease, received, page)
            assert response.request
            response = scrapy_response(response.request, received.status, Headers(received.headers), received.body)
        if (seen := page) and run.dispatcher.logins.watches(entry.host):
            page = await run.do(lambda: run.dispatcher.vet(entry, seen))
        if page is None:
            run.in_flight.discard(lease)
            return
        lease.fetched = received, page
        async for output in self._on_page(response, lease, page):
            yield output

    def _on_page(self, response: scrapy.http.Response, lease: Lease, page: ParsedPage) -> AsyncIterator[Any]:
        raise NotImplementedError

    async def _render(self, lease: Lease, served: Response, page: ParsedPage) -> tuple[Response, ParsedPage | None]:
        """Render a page, and return the response to store and its page, which is None if the lease has ended."""
        run = self.focused_run
        rendered, rendering, cause = await self._renderer.render(lease.entry, served, page)
        if not rendered and run.stopping:
            await run.do(lambda: run.dispatcher.abandon(lease.entry))
            return served, None
        shown = await run.do(lambda: run.dispatcher.receive(lease.entry, rendered)) if rendered else page
        stored = rendered or replace(served, headers=without_shell_headers(served))
        note = Reason.BECAUSE(note=Reason(rendering)(), cause=cause) if cause else Reason(rendering)()
        return stored, shown and replace(shown, rendering=rendering, notes={**shown.notes, note: 1})

    async def _on_error(self, failure: Failure) -> None:
        run = self.focused_run
        lease: Lease = failure.request.cb_kwargs["lease"]  # type: ignore[attr-defined]
        error = failure.value
        assert error is not None
        if not isinstance(error, AbandonedError | FetchError | IgnoreRequest):
            logger.error("A component failed on %s: %s", lease.entry.url, describe(error))
        if isinstance(error, AbandonedError):
            await run.do(lambda: run.dispatcher.abandon(lease.entry))
        elif isinstance(error, FetchError):
            await run.do(lambda: run.dispatcher.fail(lease.entry, error))
        elif isinstance(error, IgnoreRequest) or lease.response is not None:
            lease.why_dropped = Reason.DROPPED_BY_MIDDLEWARE(error=describe(error))
            await run.do(lambda: self.end_dropped(lease))
        else:
            # It may be a failure of the network, in a download handler of the user's own.
            await run.do(lambda: run.dispatcher.fail(lease.entry, FetchError(Outcome.BROKEN, describe(error))))
        run.in_flight.discard(lease)

    def end_dropped(self, lease: Lease) -> None:
        """End the lease of a request, a response or a page that some component has not passed on."""
        dispatcher = self.focused_run.dispatcher
        entry = lease.entry
        if entry.kind == Kind.ROBOTS and lease.response is not None:
            # A filter for pages is no leave to ignore a site's rules.
            dispatcher.receive(entry, plain_response(lease.response))
        elif entry.kind == Kind.ROBOTS or lease.response is not None:
            dispatcher.fail(entry, FetchError(Outcome.DROPPED, lease.why_dropped))
        else:
            dispatcher.end(entry, SetAside(Outcome.DROPPED, lease.why_dropped))


class FocusedSpider(FetchingSpider):
    """The topical crawl. A subclass adds fields to its items with `parse`, and may set any option as an attribute."""

    name = "focused"
    focused_mode: FolderMode

    @classmethod
    def from_crawler(
        cls,
        crawler: Crawler,
        opened: FolderMode | None = None,
        local_workers: LocalWorkers | None = None,
        sends_items: bool = True,
        **arguments: Any,
    ) -> Self:
        """Build the spider from the `-a` arguments, or from a mode already opened and its local workers."""
        mode = opened or open_crawl(prepare(cls, arguments, crawler.settings), crawler.settings)
        spider = super().from_crawler(crawler, **mode.config.spider_arguments)
        spider.focused_mode = mode
        run = (ThreadedRun if mode.waits_for_server else Run)(crawler, mode, mode.folder.errors)
        run.workers = local_workers
        run.sends_items = sends_items
        spider._join(run, mode.config.options)
        crawler.signals.connect(spider._finish, signals.spider_closed)
        if not opened:
            crawler.signals.connect(spider._log_ending, signals.engine_stopped)
        if mode.waits_for_server and cls.name == FocusedSpider.name:
            # RedisPipeline names its key after the spider.
            spider.name = mode.config.name
        spider.topic = mode.config.topic.name  # type: ignore[attr-defined]  # For %(topic)s in a feed's name.
        return spider

    def parse(self, response: scrapy.http.Response, **kwargs: Any) -> Any:
        """Called for each HTML page. One dict that it yields is the item's `fields`, and several its `records`."""

    async def _on_page(self, response: scrapy.http.Response, lease: Lease, page: ParsedPage) -> AsyncIterator[Any]:
        item = PageItem(url=page.url, title=page.title, text=page.text, language=page.language, lease=lease)
        rows: list[dict[str, Any]] = []
        failures = self.focused_mode.failures
        has_parse = getattr(self.parse, "__func__", None) is not FocusedSpider.parse
        parses = has_parse and page.markup and isinstance(response, scrapy.http.TextResponse)
        try:
            outputs = self.parse(response) if parses else None
            outputs = await outputs if isawaitable(outputs) else outputs
            async for output in as_async_generator(iterate_spider_output(outputs)):
                if isinstance(output, Request):
                    yield output
                elif output is not None:
                    rows.append(as_json(ItemAdapter(output).asdict()))
        except Exception as error:
            await self.focused_run.do(partial(failures.failed, Role.PARSE, lease.entry.url, error))
            # A new page is worth having without its fields, but must not take those of its earlier version.
            if lease.entry.value is None and lease.fetched:
                lease.fetched = _without_validators(lease.fetched[0]), page
                yield item.with_rows(rows)
            raise
        if parses:
            await self.focused_run.do(partial(failures.worked, Role.PARSE, lease.entry.url))
        yield item.with_rows(rows)

    def end_dropped(self, lease: Lease) -> None:
        if lease.fetched is None:
            return super().end_dropped(lease)
        visit = lease.visit or self.focused_mode.engine.visit(lease.entry, *lease.fetched)
        visit.leave_out(Outcome.DROPPED, lease.why_dropped)
        self.focused_mode.engine.take(visit)

    async def finish_run(self) -> None:
        """End the run and settle its items. It is called when the last page is in, before the pipelines close."""
        run = self.focused_run
        mode = self.focused_mode
        self.focused_pool.close()
        if run.workers:
            run.ending = await run.do(run.workers.finish)
        ending = run.ending = run.ending or Ending.INTERRUPTED
        if ending == Ending.INTERRUPTED:
            mode.stop_waiting()
        if ending in CUT_SHORT and mode.maintenance.has_consumer:
            steps = mode.maintenance.before_stopping()
            while await run.do(lambda: _advance(steps)):
                # This lets a second Ctrl-C through, which leaves the items to the next run.
                await asyncio.sleep(0)
        run.summary = await run.do(lambda: mode.finish(ending)) if run.error is None else None
        run.replaces_output = run.summary is not None and not (
            ending == Ending.INTERRUPTED and mode.state.collecting_anew
        )

    def _finish(self, reason: str) -> None:
        run = self.focused_run
        if run.summary and reason not in ("finished", "shutdown"):
            run.summary = replace(run.summary, advice=[f"Scrapy closed the spider: {reason}.", *run.summary.advice])
        self.focused_mode.close()

    def _log_ending(self) -> None:
        run = self.focused_run
        logger.log(logging.ERROR if run.error else logging.INFO, "%s", run.error or run.summary)


class UrlBatchSpider(FetchingSpider):
    """Fetches a `UrlBatch`. It has no name, since only the `focused` command runs it."""

    batch: UrlBatch

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        settings.setdict({"ITEM_PIPELINES": {}, "EXTENSIONS": {}, "FEEDS": {}}, OVER_ALL)
        settings.set("ITEM_PROCESSOR", default_settings.ITEM_PROCESSOR, OVER_ALL)

    @classmethod
    def from_crawler(cls, crawler: Crawler, batch: UrlBatch, options: Options) -> Self:
        spider = super().from_crawler(crawler, "samples", batch=batch)
        spider._join(Run(crawler, batch), options)
        return spider

    async def _on_page(self, response: scrapy.http.Response, lease: Lease, page: ParsedPage) -> AsyncIterator[Any]:
        await self.focused_run.do(lambda: self.batch.take(lease.entry, page))
        self.focused_run.in_flight.discard(lease)
        return
        yield
