"""A crawl of the whole portal on one core and on two: pages a second, and CPU for each page.

python -m benchmarks.cores [RUNS]

It needs `taskset`. The web server shares the machine's cores with the crawl.
"""

import sys
from statistics import median

from benchmarks.recorded import BENCH, load_harvest

CRAWL = (
    f"{sys.executable} -m scrapy crawl focused -a topic={{topic}} -a data={{data}} -a max_pages=10000 "
    "-s DOWNLOAD_DELAY=0 -s CONCURRENT_REQUESTS=16 -s CONCURRENT_REQUESTS_PER_DOMAIN=16"
)


def main() -> None:
    harvest = load_harvest(BENCH)
    task = harvest.make_task("cores", {"web": "portal", "label": "finance", "start": ["http://www.sina.test/"]})
    for cores, processes in (("0", 0), ("0,1", 1)):
        command = f"taskset -c {cores} {CRAWL} -a processes={processes}"
        runs = [harvest.run(task, command, 0) for _ in range(int((sys.argv[1:] or [5])[0]))]
        rate = median(run["fetched"] / run["wall_s"] for run in runs)
        cost = median(1000 * run["cpu_s"] / run["fetched"] for run in runs)
        print(f"cores {cores}: {rate:.0f} pages a second, {cost:.1f} ms of CPU each", flush=True)


if __name__ == "__main__":
    main()
