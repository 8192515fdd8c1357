"""The laboratory: the tasks of harvest.py over WARC replays, with no socket and the same figures on each run.

    python -m benchmarks.recorded [TASK...] [--draws 1 2 3] [-a NAME=VALUE] [--strategies NAME...] [--signals]

It needs the recorded webs, in ../shared/bench or in the folder given by --bench.
"""

import argparse
import importlib
import sys
import tempfile
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.laboratory import add_options, replayed, variants, write_warc
from focused.modes.archive import Archive

BENCH = Path(__file__).resolve().parents[2] / "shared" / "bench"

_archives: dict[str, Archive] = {}


def load_harvest(bench: Path) -> Any:
    if not (bench / "harvest.py").exists():
        sys.exit(f"The recorded webs are not in {bench}.")
    sys.path.insert(0, str(bench))
    return importlib.import_module("harvest")


def run_task(name: str, spec: dict[str, Any], draw: int, options: argparse.Namespace) -> list[tuple[float, float]]:
    """The harvest and F1 of each variant."""
    task = load_harvest(options.bench).make_task(name, spec, draw)
    task.few = options.start == "few"
    with tempfile.TemporaryDirectory() as scratch:
        if spec["web"] not in _archives:
            _archives[spec["web"]] = Archive(write_warc(task.web.pages, Path(scratch, "web.warc")))
        task.write_topic(Path(scratch, name))
        budget = len(task.wanted) + len(task.samples)
        source, figures = _archives[spec["web"]].get, []
        for variant in variants(options):
            fetched, kept = replayed(Path(scratch, name), source, budget, variant)
            fetched = [task.web.find(url) or url for url in fetched]
            figures.append((task.harvest(fetched), task.filtering(fetched, set(map(task.web.find, kept)))["f1"]))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--draws", type=int, nargs="+", default=[1])
    parser.add_argument("--tasks", default="tasks.toml")
    parser.add_argument("--start", choices=["full", "few"], default="full")
    parser.add_argument("--bench", type=Path, default=BENCH)
    parser.add_argument("--jobs", type=int, help="default: one for each core")
    add_options(parser)
    options = parser.parse_args()
    load_harvest(options.bench)
    specs = tomllib.loads((options.bench / options.tasks).read_text())
    with ProcessPoolExecutor(options.jobs) as pool:
        runs = {
            name: [pool.submit(run_task, name, spec, draw, options) for draw in options.draws]
            for name, spec in specs.items()
            if name.startswith(tuple(options.names))
        }
        figures = np.array([[run.result() for run in draws] for draws in runs.values()]).mean(1)
    wiki = np.array([specs[name]["web"] == "wiki" for name in runs])
    print("tasks:", *runs)
    for variant, (harvest, f1) in zip(variants(options), figures.transpose(1, 2, 0), strict=True):
        halves = [
            f"{web} {harvest[rows].mean():.3f}" for web, rows in (("wiki", wiki), ("portal", ~wiki)) if rows.any()
        ]
        print(
            f"{variant.name:22} harvest {harvest.mean():.3f}  F1 {f1.mean():.3f}", *halves, harvest.round(2), sep="  "
        )


if __name__ == "__main__":
    main()
