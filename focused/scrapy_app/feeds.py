"""`-o` and `-O`. A file that is overwritten starts with the items of earlier runs, so it holds the whole collection."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlparse

from scrapy import Spider
from scrapy.exporters import JsonItemExporter, JsonLinesItemExporter, XmlItemExporter
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, StdoutFeedStorage
from scrapy.settings import BaseSettings
from scrapy.utils.serialize import ScrapyJSONEncoder

from focused import urls
from focused.errors import FocusedError
from focused.export.escaping import CsvWriter, flat, spreadsheet_safe, strict_json, without_controls
from focused.project.stored_crawl import open_stored
from focused.records import Item
from focused.scrapy_app import private_api
from focused.scrapy_app.csv_columns import AlignedCsv
from focused.scrapy_app.run import run_of
from focused.scrapy_app.spiders import FocusedSpider


def check_feeds(settings: BaseSettings) -> None:
    """Scrapy would crawl to the end first, and then only log that it could not write the file."""
    for given, options in settings.getdict("FEEDS").items():
        uri = str(given)
        if len(urlparse(uri).scheme) > 1:
            continue
        nearest = next(path for path in (Path(uri), *Path(uri).absolute().parents) if path.exists())
        if nearest.is_dir() == (nearest == Path(uri)) or not os.access(nearest, os.W_OK):
            raise FocusedError(f"Cannot write the items to {uri}: check that it names a file in a writable folder.")
        appends = not options.get("overwrite") and nearest.parent not in (Path("/dev"), Path("/dev/fd"))
        if appends and options.get("format") in ("json", "xml") and nearest.is_file() and nearest.stat().st_size:
            raise FocusedError(
                f"Adding to {uri} would make it invalid {options['format'].upper()}; "
                "replace it with -O, which writes the whole collection, or add to a .jsonl or .csv file."
            )


class SpreadsheetSafeCsv(AlignedCsv):
    """Writes no cell that a spreadsheet would run as a formula."""

    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, **options)
        self.csv_writer = cast(Any, CsvWriter(self.stream, self.csv_writer.dialect))

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        if not isinstance(value, dict | list):
            value = super().serialize_field(field, name, value)
        return spreadsheet_safe(value)


class FlatXml(XmlItemExporter):
    """Scrapy would write control characters that XML forbids, and the crawled names in `fields` as tags."""

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, flat(value))
        return without_controls(value) if isinstance(value, str) else value


class _StrictEncoder(ScrapyJSONEncoder):
    def encode(self, o: Any) -> str:
        return strict_json(o, super().encode)


class StrictJson(JsonItemExporter):
    """Writes JSON that any parser reads, with no raw control characters."""

    def start_exporting(self) -> None:
        self.encoder = _StrictEncoder(**self._kwargs)
        super().start_exporting()


class StrictJsonLines(JsonLinesItemExporter):
    """As StrictJson, with one item a line."""

    def start_exporting(self) -> None:
        self.encoder = _StrictEncoder(**self._kwargs)


_SAFER = {XmlItemExporter: FlatXml, JsonItemExporter: StrictJson, JsonLinesItemExporter: StrictJsonLines}


class ResumingFeeds(FeedExporter):
    """Scrapy's feed exporter, but that it ends the crawl when it can't write."""

    def open_spider(self, spider: Spider) -> None:
        self.exporters |= {name: _SAFER[kind] for name, kind in self.exporters.items() if kind in _SAFER}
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
