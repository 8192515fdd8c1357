"""The time that 10,000 stored pages take to be judged again after a verdict, here and in other checkouts.

python -m benchmarks.rejudging [CHECKOUT...]

Each checkout makes its own crawl of the portal, the wiki and the campus web together, with these packages.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.recorded import BENCH, load_harvest
from benchmarks.server import without_proxies

PAGES = 10_000
VERDICTS = 5
SETTINGS = ["DOWNLOAD_DELAY=0", "CONCURRENT_REQUESTS=16", "CONCURRENT_REQUESTS_PER_DOMAIN=16", "LOG_LEVEL=ERROR"]
MARK = """
import sys, time
from focused.api import Collection
collection = Collection(sys.argv[1])
collection.set_verdict(collection.review(1)["pages"][0]["url"], sys.argv[2])
began = time.perf_counter()
collection.catch_up()
print(time.perf_counter() - began)
"""


def crawl(checkout: Path, folder: Path) -> None:
    harvest = load_harvest(BENCH)
    task = harvest.make_task("rejudging", {"web": "portal", "label": "finance", "start": ["http://www.sina.test/"]})
    others = [harvest.Web.load(name) for name in ("wiki", "campus")]
    task.seeds += [url for web in others for url in list(web.pages)[::40]]
    task.write_topic(folder / "topic")
    pages = {url: body for web in (task.web, *others) for url, body in web.pages.items()}
    server = harvest.Replay(harvest.Web(pages, {}))
    environment = without_proxies() | {"http_proxy": server.address, "https_proxy": server.address}
    arguments = [f"topic={folder / 'topic'}", f"data={folder / 'data'}", f"max_pages={PAGES}"]
    words = [*(f"-a{argument}" for argument in arguments), *(f"-s{setting}" for setting in SETTINGS)]
    subprocess.run(
        [sys.executable, "-m", "scrapy", "crawl", "focused", *words], cwd=checkout, env=environment, check=True
    )


def seconds_for_a_verdict(checkout: Path, folder: Path, verdict: str) -> float:
    return float(subprocess.check_output([sys.executable, "-c", MARK, folder / "data", verdict], cwd=checkout))


def main() -> None:
    for checkout in (Path.cwd(), *map(Path, sys.argv[1:])):
        with tempfile.TemporaryDirectory() as scratch:
            crawl(checkout, Path(scratch))
            times = [seconds_for_a_verdict(checkout, Path(scratch), ("on", "off")[n % 2]) for n in range(VERDICTS)]
        print(f"{checkout}: {median(times):.1f} s, the median of", *(f"{time:.1f}" for time in times), flush=True)


if __name__ == "__main__":
    main()
