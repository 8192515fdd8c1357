"""Score each page, feed that back to the frontier, and let only the kept pages on. Later pipelines get dicts."""

from dataclasses import asdict
from functools import partial
from typing import Any, Self, cast

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from focused.scrapy_app.spiders import FocusedSpider, Visit

Fields = dict[str, Any]
"""An item that a new model has won back passes through as this."""


class _CrawlPipeline:
    def __init__(self, spider: FocusedSpider) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast(FocusedSpider, crawler.spider))


class ScorePipeline(_CrawlPipeline):
    async def process_item(self, visit: Visit | Fields) -> Visit | Fields:
        if isinstance(visit, Visit):
            visit.judgement = await self._spider.run.do(partial(self._spider.crawl.judge, visit.page, visit.entry.key))
        return visit


class FeedbackPipeline(_CrawlPipeline):
    """Stores the page and steers the crawl by it, whether it is on topic or not."""

    async def process_item(self, visit: Visit | Fields) -> Visit | Fields:
        if isinstance(visit, Visit):
            run = self._spider.run
            collect = self._spider.crawl.collect
            if visit.judgement and not run.error:
                visit.item = await run.do(partial(collect, visit.entry, visit.response, visit.page, visit.judgement))
            run.in_flight.discard(visit.entry.key)
        return visit


class FilterPipeline:
    def process_item(self, visit: Visit | Fields) -> Fields:
        if not isinstance(visit, Visit):
            return visit
        if visit.item is None:
            raise DropItem("not kept")
        return asdict(visit.item)
