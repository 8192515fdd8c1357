"""`scrapy crawl`, which here reports bad input in a sentence and exits non-zero when the crawl could not do its job."""

import argparse
import gc
import logging
import sys
import time
from dataclasses import asdict
from typing import cast

from scrapy.commands import crawl
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings

from focused import console
from focused.crawl.crawl import Crawl
from focused.crawl.sample_urls import fetch_samples
from focused.errors import FocusedError, unknown
from focused.export.escaping import json_line
from focused.scrapy_app.feeds import check_feeds
from focused.scrapy_app.launch import overrides_in
from focused.scrapy_app.manners import read_manners
from focused.scrapy_app.spiders import FocusedSpider
from focused.topic.folder import Topic
from focused.topic.options import check_names, read_options


class Command(crawl.Command):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print the summary as JSON on standard output")

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            super().process_options(args, opts)
        except UsageError as error:
            unknown_format = "-o and -O write .jsonl, .json, .csv or .xml; `focused export` has more formats."
            console.say(f"Error: {unknown_format if 'output format' in str(error) else error}")
            sys.exit(1)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            return super().run(args, opts)
        try:
            self._crawl(args[0], opts)
        except FocusedError as error:
            console.say(f"Error: {error}")
            self.exitcode = 1
        except KeyboardInterrupt:
            self.exitcode = 130

    def _crawl(self, name: str, opts: argparse.Namespace) -> None:
        assert self.settings is not None and self.crawler_process is not None
        if name != FocusedSpider.name:
            raise unknown("spider", name, [FocusedSpider.name])
        if self.settings.getbool("LOG_ENABLED") and not self.settings["LOG_FILE"]:
            console.show_messages()
        # Scrapy builds a record for each request unless its logger, and not just the handler, has the level.
        logging.getLogger("scrapy").setLevel(self.settings["LOG_LEVEL"])
        check_feeds(self.settings)
        opened = _open(opts.spargs, self.settings)
        # The modules and the model last as long as the process, so collections need not walk them.
        gc.freeze()
        gc.set_threshold(3_000)
        crawler: Crawler = self.crawler_process.create_crawler(FocusedSpider)
        self.crawler_process.crawl(crawler, crawl=opened)
        self.crawler_process.start()
        spider = cast(FocusedSpider | None, crawler.spider)
        if spider is None or self.crawler_process.bootstrap_failed:
            raise FocusedError("Scrapy could not start the crawl; its log above has the cause.")
        if spider.run.error:
            raise spider.run.error
        if spider.summary is None:
            raise KeyboardInterrupt
        if opts.json:
            print(json_line(asdict(spider.summary)))
        else:
            console.say(spider.summary)


def _open(arguments: dict[str, str], settings: BaseSettings) -> Crawl:
    """Fetches any new sample URLs first, but not before the arguments are known to be good."""
    manners = read_manners(settings)
    options = {name: value for name, value in arguments.items() if name not in ("topic", "data")}
    check_names(options)
    topic = Topic.find(arguments.get("topic", ""))
    read_options(topic.options_file, options)
    tried = fetch_samples(topic, overrides_in(settings))
    # The crawl starts on the same hosts, and doesn't know when they were last asked.
    rested = time.monotonic() + manners.pace.delay * bool(tried)
    opened = Crawl(arguments, manners)
    time.sleep(max(rested - time.monotonic(), 0))
    return opened
