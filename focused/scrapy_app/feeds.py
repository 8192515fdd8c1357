"""`-o` and `-O`. A file that is overwritten starts with the items of earlier runs, so it holds the whole collection."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlparse

from scrapy import Spider
from scrapy.exporters import XmlItemExporter
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, StdoutFeedStorage
from scrapy.settings import BaseSettings

from focused import urls
from focused.errors import FocusedError
from focused.export.escaping import flat, spreadsheet_safe
from focused.project.stored_crawl import open_stored
from focused.records import Item
from focused.scrapy_app import private_api
from focused.scrapy_app.csv_columns import AlignedCsv
from focused.scrapy_app.run import run_of
from focused.scrapy_app.spiders import FocusedSpider


def check_feeds(settings: BaseSettings) -> None:
    """Scrapy would crawl to the end first, and then only log that it could not write the file."""
    for uri in map(str, settings.getdict("FEEDS")):
        if len(urlparse(uri).scheme) > 1:
            continue
        nearest = next(path for path in (Path(uri), *Path(uri).absolute().parents) if path.exists())
        if nearest.is_dir() == (nearest == Path(uri)) or not os.access(nearest, os.W_OK):
            raise FocusedError(f"Cannot write the items to {uri}: check that it names a file in a writable folder.")


class SpreadsheetSafeCsv(AlignedCsv):
    """Writes no cell that a spreadsheet would run as a formula."""

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        return spreadsheet_safe(super().serialize_field(field, name, flat(value)))


class FlatXml(XmlItemExporter):
    """The names in `fields` come from crawled pages, and Scrapy would write them as tags."""

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        return super().serialize_field(field, name, flat(value))


class ResumingFeeds(FeedExporter):
    """Scrapy's feed exporter, but that it ends the crawl when it can't write."""

    def open_spider(self, spider: Spider) -> None:
        self.exporters |= {name: FlatXml for name, kind in self.exporters.items() if kind is XmlItemExporter}
        super().open_spider(spider)
        items = cast(FocusedSpider, spider).focused_mode.engine.item_store
        with run_of(self.crawler).guarded():
            # The undelivered ones come through the pipelines.
            earlier = (item for item in items.pages.items() if urls.key(item.url) not in items.undelivered)
            self._write(earlier, [slot for slot in self.slots if slot.feed_options.get("overwrite")], spider)
        items.withdrawn.clear()

    def _write(self, items: Iterable[Item], slots: list[FeedSlot], spider: Spider) -> None:
        others = [slot for slot in self.slots if slot not in slots]
        self.slots = slots
        for item in items if slots else ():
            self.item_scraped(asdict(item), spider)
        self.slots += others

    def _write_again(self, spider: FocusedSpider) -> None:
        """A new model has dropped items that were written, or won back some when the pipelines had closed."""
        again = []
        for slot in list(self.slots):
            options = slot.feed_options
            # What went to standard output or into an earlier batch can't be taken back.
            if options.get("overwrite") and slot.batch_id == 1 and not isinstance(slot.storage, StdoutFeedStorage):
                self.slots.remove(slot)
                again.append(private_api.start_feed_over(self, slot, spider))
        with spider.focused_run.guarded(), open_stored(spider.focused_mode.folder.path) as crawl:
            self._write(crawl.store.items(), again, spider)

    def item_scraped(self, item: Any, spider: Spider) -> None:
        try:
            super().item_scraped(item, spider)
        except OSError as error:
            self._fail(error)

    async def close_spider(self, spider: Spider) -> None:
        assert isinstance(spider, FocusedSpider)
        await spider.focused_run.finished.wait()
        items = spider.focused_mode.engine.item_store
        if not spider.focused_run.error and (items.withdrawn or items.undelivered):
            self._write_again(spider)
        for slot in list(self.slots):
            try:
                if slot.file:
                    slot.file.flush()
            except OSError as error:
                self.slots.remove(slot)
                self._fail(error)
        await super().close_spider(spider)
        if any(name.startswith("feedexport/failed_count") for name in self.crawler.stats.get_stats()):
            self._fail(OSError(0, "see the log above"))

    def _fail(self, error: OSError) -> None:
        files = ", ".join(self.feeds)
        message = f"Cannot write the items to {files} ({error.strerror}); `focused export` has all that is stored."
        run_of(self.crawler).fail(FocusedError(message))
