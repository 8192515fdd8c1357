"""`scrapy crawl`, which here reports bad input in a sentence and exits non-zero when the crawl could not do its job."""

import argparse
import sys
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial

from scrapy.commands import crawl
from scrapy.exceptions import UsageError

from focused import console
from focused.errors import FocusedError, unknown
from focused.export.escaping import json_line
from focused.modes.crawl import Crawl
from focused.modes.fresh import collect_anew
from focused.modes.summary import Summary
from focused.scrapy_app.feeds import check_feeds
from focused.scrapy_app.opening import open_crawl, run_crawl
from focused.scrapy_app.redis_settings import names_redis
from focused.scrapy_app.spiders import FocusedSpider, crawl_of


class Command(crawl.Command):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print the summary as JSON on standard output")
        parser.add_argument("--fresh", action="store_true", help="collect anew, and then replace the old collection")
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
        run = partial(self._run, workers=opts.workers)
        if opts.fresh and opts.workers is None and names_redis(self.settings):
            raise FocusedError("One worker holds only a part of a collection, so with Redis, --fresh needs --workers.")
        summary = collect_anew(opts.spargs, run) if opts.fresh else run(opts.spargs)
        if opts.json:
            print(json_line(asdict(summary)))
        else:
            console.say(summary)

    def _run(self, arguments: Mapping[str, str], workers: str | None) -> Summary:
        assert self.settings is not None and self.crawler_process is not None
        if workers is None:
            opened = open_crawl(arguments, self.settings, partial(crawl_of, settings=self.settings))
        else:
            from focused.scrapy_app.supervisor import count_workers, supervise

            count = count_workers(workers, self.settings)
            opened = open_crawl(arguments, self.settings, Crawl)
            supervise(opened, count, arguments, self.settings)
        return run_crawl(self.crawler_process, opened)
