"""Score each page, feed that back to the frontier, and let only the kept pages on. Later pipelines get dicts."""

from dataclasses import asdict
from typing import Any, Self, cast

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from focused.scrapy_app.spiders import FocusedSpider, Visit


class _CrawlPipeline:
    def __init__(self, spider: FocusedSpider) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(cast(FocusedSpider, crawler.spider))


class ScorePipeline(_CrawlPipeline):
    def process_item(self, visit: Visit) -> Visit:
        with self._spider.run.guarded():
            visit.judgement = self._spider.crawl.judge(visit.page, visit.entry.key)
        return visit


class FeedbackPipeline(_CrawlPipeline):
    """Stores the page and steers the crawl by it, whether it is on topic or not."""

    def process_item(self, visit: Visit) -> Visit:
        run = self._spider.run
        run.in_flight.discard(visit.entry.key)
        if visit.judgement and not run.error:
            with run.guarded():
                visit.item = self._spider.crawl.collect(visit.entry, visit.response, visit.page, visit.judgement)
        return visit


class FilterPipeline:
    def process_item(self, visit: Visit) -> dict[str, Any]:
        if visit.item is None:
            raise DropItem("not kept")
        return asdict(visit.item)
