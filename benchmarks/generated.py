"""Harvest on the project's own generated webs, beside breadth-first.

python -m benchmarks.generated kinds --seeds 100 112
"""

import argparse
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.laboratory import Variant, add_options, replayed, variants
from benchmarks.webs import kinds, topical
from focused.records import Response

GENERATORS = {"kinds": kinds.generate, "topical": topical.generate}


def harvests(generator: str, seed: int, wanted: list[Variant]) -> list[float]:
    web = GENERATORS[generator](seed)
    responses = {url: Response(200, body=body) for url, body in web.pages.items()}
    with tempfile.TemporaryDirectory() as scratch:
        web.write_topic(topic := Path(scratch, "topic"))
        return [web.harvest(replayed(topic, responses.get, len(web.on_topic), variant)[0]) for variant in wanted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("generator", choices=GENERATORS)
    parser.add_argument("--seeds", type=int, nargs=2, default=[100, 112], metavar=("FIRST", "END"))
    add_options(parser)
    parser.set_defaults(strategies=["adaptive", "bfs"])
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        runs = [pool.submit(harvests, options.generator, seed, variants(options)) for seed in range(*options.seeds)]
    for variant, figures in zip(variants(options), zip(*(run.result() for run in runs), strict=True), strict=True):
        print(f"{variant.name:22} harvest {statistics.mean(figures):.3f} ", *(f"{figure:.2f}" for figure in figures))


if __name__ == "__main__":
    main()
