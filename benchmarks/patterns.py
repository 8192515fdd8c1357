"""A topic of nothing but a data pattern, on generated webs of recipes or products, beside breadth-first.

python -m benchmarks.patterns --seeds 200 212
"""

import argparse
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.laboratory import Variant, replayed
from benchmarks.webs import marked_up
from focused.project.stored_crawl import open_stored
from focused.records import Response

STRATEGIES = ("adaptive", "bfs")


class Result(NamedTuple):
    fetched: int
    wanted: int
    """Of the pages fetched."""
    kept: int
    right: int
    """The items that are wanted pages, with exactly the fields that the page states."""

    @property
    def harvest(self) -> float:
        return self.wanted / self.fetched


def measure(seed: int, budget: float = 1.0) -> list[Result]:
    """For each strategy. The budget is a multiple of the number of wanted pages."""
    marked, results = marked_up.generate(seed), []
    responses = {url: Response(200, body=body) for url, body in marked.web.pages.items()}
    with tempfile.TemporaryDirectory() as scratch:
        marked.web.write_topic(topic := Path(scratch, "topic"))
        (topic / "pattern.toml").write_text(f'schema = "{marked.schema}"\n')
        for strategy in STRATEGIES:
            variant = Variant(strategy, {"strategy": strategy})
            fetched, _ = replayed(topic, responses.get, round(budget * len(marked.fields)), variant)
            with open_stored(topic.with_name(strategy)) as crawl:
                right = [item.fields == marked.fields.get(item.url) for item in crawl.store.items()]
            results.append(Result(len(fetched), len(marked.fields.keys() & fetched), len(right), sum(right)))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs=2, default=[200, 212], metavar=("FIRST", "END"))
    parser.add_argument("--budget", type=float, default=1.0, help="as a multiple of the number of wanted pages")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        runs = [pool.submit(measure, seed, options.budget) for seed in range(*options.seeds)]
    for strategy, results in zip(STRATEGIES, zip(*(run.result() for run in runs), strict=True), strict=True):
        harvests, total = [result.harvest for result in results], Result(*map(sum, zip(*results, strict=True)))
        print(f"{strategy:9} harvest {statistics.mean(harvests):.3f} ", *(f"{harvest:.2f}" for harvest in harvests))
        print(f"{'':9} {total.wanted} wanted pages fetched, {total.kept} items, {total.right} with the right fields")


if __name__ == "__main__":
    main()
