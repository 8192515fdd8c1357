"""What 40 verdicts do for the filter on the wiki tasks: from the review queue, and on random pages.

    python -m benchmarks.verdicts

The web's labels answer, ten at a time. F1 is over the fetched pages that got no verdict.
"""

import shutil
import tempfile
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from benchmarks.laboratory import Variant, replayed
from benchmarks.recorded import BENCH, load_harvest
from focused.api import Collection
from focused.records import Response

ROUNDS, AT_A_TIME = 4, 10


def run_task(name: str, spec: dict[str, Any]) -> list[float]:
    """F1 over all fetched pages; then before and after, for the queue and then for random pages."""
    task, figures = load_harvest(BENCH).make_task(name, spec), []
    responses = {url: Response(200, body=body) for url, body in task.web.pages.items()}
    with tempfile.TemporaryDirectory() as scratch:
        task.write_topic(Path(scratch, "queue", name))
        fetched, kept = replayed(
            Path(scratch, "queue", name),
            lambda url: responses.get(task.web.find(url)),
            len(task.wanted) + 120,
            Variant("data"),
        )
        shutil.copytree(Path(scratch, "queue"), Path(scratch, "random"))
        for way in ("queue", "random"):
            collection, asked = Collection(Path(scratch, way, "data")), set()
            for _ in range(ROUNDS if way == "queue" else 1):
                queue = [page["url"] for page in collection.review(AT_A_TIME)["pages"]]
                for url in queue if way == "queue" else Random(1).sample(fetched, ROUNDS * AT_A_TIME):
                    collection.set_verdict(url, "on" if spec["label"] in task.web.labels[task.web.find(url)] else "off")
                    asked.add(url)
                collection.catch_up()
            others = [task.web.find(url) for url in fetched if url not in asked]
            for items in (kept, {item.url for item in collection.items()}):
                figures.append(task.filtering(others, set(map(task.web.find, items - asked)))["f1"])
            if way == "queue":
                shutil.rmtree(Path(scratch, way))
    return [task.filtering(list(map(task.web.find, fetched)), set(map(task.web.find, kept)))["f1"], *figures]


def main() -> None:
    specs = {
        name: spec for name, spec in tomllib.loads((BENCH / "tasks.toml").read_text()).items() if spec["web"] == "wiki"
    }
    with ProcessPoolExecutor() as pool:
        rows = np.array(list(pool.map(run_task, specs, specs.values())))
    print(f"{'':20} all fetched   queue: before, after   random: before, after")
    for name, row in zip([*specs, "mean"], [*rows, rows.mean(0)], strict=True):
        print(f"{name:20}", *(f"{figure:10.3f}" for figure in row))


if __name__ == "__main__":
    main()
