"""Every private name of Scrapy and aiohttp that is used. pyproject.toml holds both to the releases that were tested."""

from collections.abc import Container
from typing import Any

from aiohttp import ClientSession
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.extensions.feedexport import FeedExporter, FeedSlot
from scrapy.http import Response


def wake_engine(crawler: Crawler) -> None:
    """Have it ask for requests. It would otherwise sleep for five seconds."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def is_closing(crawler: Crawler) -> bool:
    # The engine drops its slot once the spider has closed.
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None


def requests_in_progress(crawler: Crawler) -> Container[Request]:
    """Those that have left the scheduler, and whose items have not yet left the last pipeline."""
    return slot.inprogress if (slot := crawler.engine._slot) else ()


async def send_to_pipelines(crawler: Crawler, item: Any) -> None:
    await crawler.engine.scraper.start_itemproc_async(item, response=None)


def start_feed_over(feeds: FeedExporter, slot: FeedSlot, spider: Spider) -> FeedSlot:
    if slot.file:
        feeds._get_file(slot).close()
    return feeds._start_new_batch(1, slot.uri, slot.feed_options, spider, slot.uri_template)


def never_repeat_requests(session: ClientSession) -> None:
    """aiohttp would repeat a dropped request at once, inside the host's delay."""
    session._retry_connection = False


class DiscreetCookies(CookiesMiddleware):
    """Keeps COOKIES_DEBUG from logging a crawl that has secrets."""

    has_secrets = False

    def _debug_cookie(self, request: Request) -> None:
        if not self.has_secrets:
            super()._debug_cookie(request)

    def _debug_set_cookie(self, response: Response) -> None:
        if not self.has_secrets:
            super()._debug_set_cookie(response)
