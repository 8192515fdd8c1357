"""Starts Scrapy for the `focused` command, in any folder."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, cast

from scrapy import cmdline
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import BaseSettings, Settings

from focused.modes.url_batch import OnPage, UrlBatch
from focused.scrapy_app.fetch_settings import read_fetch_settings
from focused.scrapy_app.rendering import check_renderable
from focused.scrapy_app.spiders import UrlBatchSpider
from focused.topic.options import Options

SETTINGS = "focused.scrapy_app.settings"


def settings_with(overrides: Mapping[str, Any]) -> Settings:
    settings = Settings()
    settings.setmodule(SETTINGS, "project")
    settings.setdict(dict(overrides), "cmdline")
    return settings


def overrides_in(settings: BaseSettings) -> dict[str, Any]:
    """What `-s` or a project's own module has changed, for another process to take up."""
    usual = settings_with({}).copy_to_dict()
    return {
        str(name): value
        for name, value in settings.copy_to_dict().items()
        if value != usual.get(name) and name not in ("FEEDS", "JOBDIR")
    }


def crawl(arguments: Sequence[str]) -> None:
    """Run `scrapy crawl focused` with these arguments, and exit as it does."""
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", SETTINGS)
    cmdline.execute(["scrapy", "crawl", "focused", *arguments])


def fetch(
    wanted: Sequence[str],
    overrides: Mapping[str, Any],
    on_page: OnPage | None = None,
    max_wait: float = 10,
    options: Options | None = None,
) -> UrlBatch:
    """Fetch these URLs with a crawl's manners. A process can do this once. `options` say what to render."""
    check_renderable(options := options or Options())
    settings = settings_with(overrides)
    settings.setdict({"ITEM_PIPELINES": {}, "EXTENSIONS": {}, "FEEDS": {}}, "cmdline")
    settings.setdict({"FOCUSED_MAX_WAIT": max_wait, "FOCUSED_OUTAGE_WAIT": 10}, "project")
    batch = UrlBatch(wanted, read_fetch_settings(settings), on_page)
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(UrlBatchSpider)
    process.crawl(crawler, batch=batch, options=options)
    process.start()
    if error := cast(UrlBatchSpider, crawler.spider).run.error:
        raise error
    return batch
