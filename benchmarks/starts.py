"""The tasks of harvest.py as real crawls, from topics that have less than the full samples.

    python -m benchmarks.starts [TASK...] [--draw N]

Only the topic's folder differs. The seeds, the budget and the pages that count are those of the full task.
"""

import argparse
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.recorded import BENCH, load_harvest

KEYWORDS = Path(__file__).with_name("keywords.toml")
# The on-topic samples that each start keeps. Only the first has off-topic ones.
STARTS = {"full samples": 20, "20 on-topic": 20, "5 on-topic": 5, "8 keywords": 0}


@dataclass
class Reduced:
    """A task whose topic has a few on-topic samples, or else keywords, and nothing more."""

    task: Any
    positives: int

    def __getattr__(self, name: str) -> Any:
        return getattr(self.task, name)

    def write_topic(self, folder: Path) -> None:
        self.task.write_topic(folder)
        shutil.rmtree(folder / "negative")
        for file in sorted((folder / "positive").iterdir())[self.positives :]:
            file.unlink()
        if not self.positives:
            (folder / "positive").rmdir()
            keywords = tomllib.loads(KEYWORDS.read_text(encoding="utf-8"))[self.task.name]
            (folder / "keywords.txt").write_text(keywords, encoding="utf-8")


def measure(harvest: Any, task: Any) -> Iterator[tuple[float, float]]:
    """The harvest and F1 of each start."""
    for start in [task, *(Reduced(task, positives) for positives in list(STARTS.values())[1:])]:
        result = harvest.run(start, harvest.COMMAND, 0.0)
        yield result["harvest"], result["f1"]


def show(name: str, cells: list[str]) -> None:
    print(f"{name:20}", *(f"{cell:>14}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--draw", type=int, default=1, help="which random draw of samples")
    parser.add_argument("--bench", type=Path, default=BENCH)
    options = parser.parse_args()
    harvest = load_harvest(options.bench)
    specs = tomllib.loads((options.bench / "tasks.toml").read_text())
    if not (names := [name for name in specs if name.startswith(tuple(options.names))]):
        parser.error(f"no task starts with {' or '.join(options.names)}")
    show("harvest, F1", list(STARTS))
    rows = []
    for name in names:
        rows.append(list(measure(harvest, harvest.make_task(name, specs[name], options.draw))))
        show(name, [f"{rate:.3f} {f1:.3f}" for rate, f1 in rows[-1]])
    means = np.mean(rows, axis=0)
    show("mean", [f"{rate:.3f} {f1:.3f}" for rate, f1 in means])
    show("of the full harvest", [f"{rate / means[0, 0]:.1%}" for rate, _ in means])


if __name__ == "__main__":
    main()
