"""The laboratory: the tasks of harvest.py over WARC replays, with no socket and the same figures on each run.

    python -m benchmarks.recorded [TASK...] [--draws 1 2 3] [-a NAME=VALUE] [--without SIGNAL...]

It needs the recorded webs, in ../shared/bench or in the folder given by --bench.
"""

import argparse
import importlib
import statistics
import sys
import tempfile
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.laboratory import add_options, replayed, write_warc
from focused.crawl.archive import Archive

BENCH = Path(__file__).resolve().parents[2] / "shared" / "bench"

_archives: dict[str, Archive] = {}


def load_harvest(bench: Path) -> Any:
    if not (bench / "harvest.py").exists():
        sys.exit(f"The recorded webs are not in {bench}.")
    sys.path.insert(0, str(bench))
    return importlib.import_module("harvest")


def run_task(name: str, spec: dict[str, Any], draw: int, options: argparse.Namespace) -> tuple[float, float]:
    task = load_harvest(options.bench).make_task(name, spec, draw)
    with tempfile.TemporaryDirectory() as scratch:
        if spec["web"] not in _archives:
            _archives[spec["web"]] = Archive(write_warc(task.web.pages, Path(scratch, "web.warc")))
        task.write_topic(Path(scratch, name))
        budget = len(task.wanted) + len(task.samples)
        fetched, kept = replayed(Path(scratch, name), _archives[spec["web"]].get, budget, options)
    fetched = [task.web.find(url) or url for url in fetched]
    return task.harvest(fetched), task.filtering(fetched, set(map(task.web.find, kept)))["f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--draws", type=int, nargs="+", default=[1])
    parser.add_argument("--bench", type=Path, default=BENCH)
    add_options(parser)
    options = parser.parse_args()
    load_harvest(options.bench)
    specs = tomllib.loads((options.bench / "tasks.toml").read_text())
    with ProcessPoolExecutor() as pool:
        runs = {
            name: [pool.submit(run_task, name, spec, draw, options) for draw in options.draws]
            for name, spec in specs.items()
            if name.startswith(tuple(options.names))
        }
        means = {
            name: [statistics.mean(run.result()[i] for run in draws) for i in (0, 1)] for name, draws in runs.items()
        }
    means["mean"] = [statistics.mean(row[i] for row in means.values()) for i in (0, 1)]
    for name, (harvest, f1) in means.items():
        print(f"{name:20} harvest {harvest:.3f}  F1 {f1:.3f}")


if __name__ == "__main__":
    main()
