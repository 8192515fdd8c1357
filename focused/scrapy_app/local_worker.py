"""The process that `--workers` starts. Its orders come on standard input, where `ps` shows no password."""

import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

from scrapy.crawler import AsyncCrawlerProcess

from focused import console
from focused.errors import FocusedError
from focused.http.settings import FetchSettings
from focused.modes.crawl import Crawl
from focused.modes.refresh import only_new_links
from focused.scrapy_app.opening import open_crawl, project_settings, run_crawl
from focused.scrapy_app.spiders import crawl_of


def main() -> None:
    order = json.loads(sys.stdin.readline())
    settings = project_settings(order["settings"])

    def join(arguments: Mapping[str, str], fetch_settings: FetchSettings) -> Crawl:
        return crawl_of(arguments, only_new_links(fetch_settings) if order["refreshing"] else fetch_settings, settings)

    # The parent shows the progress and writes the feeds.
    for extension in ("progress.Progress", "feeds.ResumingFeeds"):
        settings["EXTENSIONS"].set(f"focused.scrapy_app.{extension}", None, "cmdline")
    process = AsyncCrawlerProcess(settings)
    console.show_messages(logging.WARNING)
    threading.Thread(target=_stop_when_the_pipe_closes, daemon=True).start()
    try:
        result: dict[str, str] = {"stopped": run_crawl(process, open_crawl(order["arguments"], settings, join)).stopped}
    except FocusedError as error:
        result = {"error": str(error)}
    except KeyboardInterrupt:
        return
    Path(order["result"]).write_text(json.dumps(result))


def _stop_when_the_pipe_closes() -> None:
    """That is how the parent asks, and it also happens when the parent is killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    main()
