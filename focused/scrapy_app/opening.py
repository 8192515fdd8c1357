"""Opens the crawl that the arguments and settings ask for, and runs it under Scrapy."""

import gc
import logging
import os
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.project import get_project_settings

from focused.errors import FocusedError
from focused.http.settings import FetchSettings
from focused.modes.crawl import Crawl
from focused.modes.summary import Summary
from focused.scrapy_app import settings as defaults
from focused.scrapy_app.fetch_settings import read_fetch_settings
from focused.scrapy_app.launch import SETTINGS, overrides_in
from focused.scrapy_app.spiders import FocusedSpider
from focused.topic.folder import Topic
from focused.topic.options import check_names, read_options
from focused.training.sample_urls import fetch_samples

AnyCrawl = TypeVar("AnyCrawl", bound=Crawl)

_COMPONENTS = ("ITEM_PIPELINES", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS", "DOWNLOAD_HANDLERS")


def project_settings(overrides: Mapping[str, Any]) -> Settings:
    """As `scrapy crawl` would have them with these `-s`."""
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", SETTINGS)
    settings = get_project_settings()
    settings.setdict(dict(overrides), "cmdline")
    return settings


def open_crawl(
    arguments: Mapping[str, str], settings: BaseSettings, make: Callable[[Mapping[str, str], FetchSettings], AnyCrawl]
) -> AnyCrawl:
    """Fetches any new sample URLs first, but not before the arguments are known to be good."""
    fetch_settings = read_fetch_settings(settings)
    options = {name: value for name, value in arguments.items() if name not in ("topic", "data", "name")}
    check_names(options)
    topic = Topic.find(arguments.get("topic", ""))
    read_options(topic.options_file, options)
    tried = fetch_samples(topic, overrides_in(settings))
    # The crawl starts on the same hosts, and doesn't know when they were last asked.
    rested = time.monotonic() + fetch_settings.limits.delay * bool(tried)
    opened = make(arguments, fetch_settings)
    time.sleep(max(rested - time.monotonic(), 0))
    return opened


def run_crawl(process: CrawlerProcessBase, crawl: Crawl) -> Summary:
    _keep_own_components(process.settings)
    # Scrapy builds a record for each request unless its logger, and not just the handler, has the level.
    logging.getLogger("scrapy").setLevel(process.settings["LOG_LEVEL"])
    # The modules and the model last as long as the process, so collections need not walk them.
    gc.freeze()
    gc.set_threshold(3_000)
    crawler: Crawler = process.create_crawler(FocusedSpider)
    process.crawl(crawler, crawl=crawl)
    process.start()
    spider = cast(FocusedSpider | None, crawler.spider)
    if spider is None or process.bootstrap_failed:
        raise FocusedError("Scrapy could not start the crawl; its log above has the cause.")
    if spider.run.error:
        raise spider.run.error
    if spider.summary is None:
        raise KeyboardInterrupt
    return spider.summary


def _keep_own_components(settings: BaseSettings) -> None:
    """Scrapy lets `-s ITEM_PIPELINES=...` replace the project's, where a user means to add one."""
    for name in _COMPONENTS:
        settings.set(name, getattr(defaults, name) | settings.getdict(name), "cmdline")
