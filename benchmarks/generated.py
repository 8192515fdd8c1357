"""Harvest on the project's own generated webs, beside breadth-first.

python -m benchmarks.generated kinds --seeds 100 112
"""

import argparse
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.laboratory import add_options, replayed
from benchmarks.webs import kinds, topical
from focused.records import Response

GENERATORS = {"kinds": kinds.generate, "topical": topical.generate}


def harvest(generator: str, seed: int, arguments: list[str], without: list[str]) -> float:
    web = GENERATORS[generator](seed)
    responses = {url: Response(200, body=body) for url, body in web.pages.items()}
    with tempfile.TemporaryDirectory() as scratch:
        web.write_topic(Path(scratch, "topic"))
        options = argparse.Namespace(arguments=arguments, without=without)
        return web.harvest(replayed(Path(scratch, "topic"), responses.get, len(web.on_topic), options)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("generator", choices=GENERATORS)
    parser.add_argument("--seeds", type=int, nargs=2, default=[100, 112], metavar=("FIRST", "END"))
    parser.add_argument("--strategies", nargs="+", default=["adaptive", "bfs"])
    add_options(parser)
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for strategy in options.strategies:
            arguments = [f"strategy={strategy}", *options.arguments]
            runs = [
                pool.submit(harvest, options.generator, seed, arguments, options.without)
                for seed in range(*options.seeds)
            ]
            figures = [run.result() for run in runs]
            print(f"{strategy:10} mean {statistics.mean(figures):.3f} ", *(f"{figure:.2f}" for figure in figures))


if __name__ == "__main__":
    main()
