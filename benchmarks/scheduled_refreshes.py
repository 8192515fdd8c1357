"""The server's memory and the data folder's size over many scheduled refreshes of a site that keeps changing.

python -m benchmarks.scheduled_refreshes [COUNT]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from benchmarks.server import Server

PAGES = 30
WORDS = "battery lithium cathode anode electrolyte cell voltage the of and with for this report year small".split()


class ChangingSite:
    """With each visit to its home page, one page comes, one goes, and a few change."""

    def __init__(self) -> None:
        self.round = 0

    def __call__(self, request) -> str | None:
        if request.path == "/":
            self.round += 1
            return "".join(f'<p><a href="/{n}">battery {n}</a>' for n in range(self.round, self.round + PAGES))
        if request.path[1:].isdigit() and 0 <= (number := int(request.path[1:])) - self.round < PAGES:
            words = Random(f"{number} {(self.round + number) // 10}").choices(WORDS, k=600)
            return f"<title>Battery {number}</title><p>{' '.join(words)}.</p>"
        return None


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    site = ChangingSite()
    with tempfile.TemporaryDirectory() as scratch, Server(site) as web:
        (topic := Path(scratch, "topics", "cells")).mkdir(parents=True)
        (topic / "keywords.txt").write_text("battery, lithium, cathode")
        (topic / "seeds.txt").write_text("http://site.test/")
        (topic / "topic.toml").write_text('schedule = "1s"\nthreshold = 0.2\n[settings]\nDOWNLOAD_DELAY = 0\n')
        command = [sys.executable, "-m", "focused", "serve", "cells", "--port", "0"]
        with subprocess.Popen(command, cwd=scratch, env=web.as_proxy(), stdout=subprocess.PIPE, text=True) as server:
            address = server.stdout.readline().split()[-1]
            ask = build_opener(ProxyHandler({})).open
            try:
                ask(Request(f"{address}api/crawl", b"{}", {"Content-Type": "application/json"}))
                for done in sorted({5, *range(count // 4, count + 1, count // 4)}):
                    while site.round <= done:
                        time.sleep(0.5)
                        job = json.load(ask(f"{address}api/job"))
                    ask(f"{address}api/search?q=battery").read()
                    process = psutil.Process(server.pid)
                    size = (Path(scratch) / "data" / "cells" / "crawl.sqlite").stat().st_size >> 10
                    files = process.num_fds()
                    memory = process.memory_info().rss >> 20
                    print(
                        f"{done:4} refreshes: {job['items']} items, {size} KB, server {memory} MB, {files} files",
                        flush=True,
                    )
            finally:
                ask(Request(f"{address}api/pause", b"{}", {"Content-Type": "application/json"}))
                time.sleep(5)
                server.terminate()


if __name__ == "__main__":
    main()
