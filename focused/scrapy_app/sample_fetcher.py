"""The process that crawl/teaching/sample_urls.py starts: one line of JSON comes in, and one goes out for each URL."""

import json
import os
import sys
import threading
from pathlib import Path

from focused import console
from focused.errors import FocusedError
from focused.records import Outcome, Page
from focused.scrapy_app import launch
from focused.topic.fetched import Fetched
from focused.topic.folder import Topic
from focused.topic.options import read_options

# Long enough for the usual Crawl-delay, and short enough for someone who is waiting.
_MAX_WAIT = 30


def main() -> None:
    console.show_messages()
    order = json.loads(sys.stdin.readline())
    threading.Thread(target=_leave_with_the_parent, daemon=True).start()
    fetched = Fetched(Path(order["folder"]))
    waiting = dict.fromkeys(order["urls"])

    def settle(url: str, result: Page | str) -> None:
        if isinstance(result, Page) and result.challenge:
            result = f"{Outcome.CHALLENGE}; save the page from a browser instead"
        if isinstance(result, Page):
            fetched.keep(url, result)
        waiting.pop(url, None)
        print(json.dumps({"url": url, "reason": result if isinstance(result, str) else None}), flush=True)

    try:
        options = read_options(Topic(fetched.path.parent).options_file, {})
        batch = launch.fetch(order["urls"], order["settings"], settle, _MAX_WAIT, options)
        for url in list(waiting):
            settle(url, batch.result(url))
    except FocusedError as error:
        print(json.dumps({"error": str(error)}), flush=True)


def _leave_with_the_parent() -> None:
    """However the parent ends, its end of the pipe closes. Each page is on disk by then, whole or not at all."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    main()
