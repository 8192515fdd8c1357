from scrapy.exceptions import DropItem

from focused.signals import page_judged


class DropShortPages:
    """A pipeline. At order 15 it sees each page with its score, before the page is stored."""

    def process_item(self, item):
        if len(item["text"]) < 200:
            raise DropItem("under 200 characters")
        return item


class CountNearMisses:
    """An extension that adds a figure of its own to Scrapy's stats."""

    def __init__(self, crawler):
        self.crawler = crawler
        crawler.signals.connect(self.judged, page_judged)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    def judged(self, score, outcome):
        if outcome == "off topic" and score > 0.2:
            self.crawler.stats.inc_value("near_misses")
