"""Keeps the progress meter moving while Scrapy runs."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from focused.modes.progress import Meter
from focused.scrapy_app.spiders import FocusedSpider


class Progress:
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = cls()
        crawler.signals.connect(extension.opened, signals.spider_opened)
        crawler.signals.connect(extension.closed, signals.spider_closed)
        return extension

    def opened(self, spider: FocusedSpider) -> None:
        self._meter = Meter(spider.crawl)
        self._loop = create_looping_call(self._meter.show)
        self._loop.start(0.25)

    def closed(self) -> None:
        self._loop.stop()
        self._meter.close()
