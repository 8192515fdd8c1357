"""`scrapy crawl`, which here reports bad input in a sentence and exits non-zero when the crawl could not do its job."""

import argparse
import sys
from dataclasses import asdict

from scrapy.commands import crawl
from scrapy.exceptions import UsageError

from focused import console
from focused.crawl.crawl import Crawl
from focused.errors import FocusedError, unknown
from focused.export.escaping import json_line
from focused.scrapy_app.feeds import check_feeds
from focused.scrapy_app.meeting import names_redis
from focused.scrapy_app.opening import open_crawl, run_crawl
from focused.scrapy_app.spiders import FocusedSpider

_MOST_WORKERS = 256


class Command(crawl.Command):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print the summary as JSON on standard output")
        parser.add_argument("--workers", metavar="N", help="crawl with N local processes")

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
        check_feeds(self.settings)
        opened = open_crawl(opts.spargs, self.settings) if opts.workers is None else self._run_workers(opts)
        summary = run_crawl(self.crawler_process, opened)
        if opts.json:
            print(json_line(asdict(summary)))
        else:
            console.say(summary)

    def _run_workers(self, opts: argparse.Namespace) -> Crawl:
        """Gives the crawl once they have ended. Scrapy then has only the feeds to write."""
        from focused.scrapy_app.private_redis import find_server
        from focused.scrapy_app.supervisor import supervise

        assert self.settings is not None
        if not (opts.workers.isdecimal() and 1 <= int(opts.workers) <= _MOST_WORKERS):
            raise FocusedError(f"--workers takes a whole number from 1 to {_MOST_WORKERS}, not {opts.workers!r}.")
        if not names_redis(self.settings):
            find_server()
        opened = open_crawl(opts.spargs, self.settings, alone=True)
        with opened.folder.errors():
            opened.ended = supervise(opened, int(opts.workers), opts.spargs, self.settings)
        # The workers have sent each item through the user's pipelines.
        self.settings.set("ITEM_PIPELINES", {}, "cmdline")
        return opened
