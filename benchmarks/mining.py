"""Compares the CPU of `focused mine` on one core with a loop of FastWARC and resiliparse that only extracts text.

python -m benchmarks.mining [TASK...] [--runs N] [--keep DIR]

A task is WEB:LABEL, whose topic is 20 on-topic and 100 off-topic samples, or a name in collect.toml, whose topic is
its sentence. The archive holds all of the web's off-topic pages, and one on-topic page for every 99 of those. Each
program runs in a new process, so the CPU counts start-up, and for `mine` also training, storing and indexing.
A further run of `mine` starts with the model trained.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import recorded
from benchmarks.replays import write_warc
from focused.api import Collection

OFF_TOPIC_FOR_EACH = 99
LOOP = """
import sys
from fastwarc.warc import ArchiveIterator, WarcRecordType
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding

with open(sys.argv[1], "rb") as stream:
    for record in ArchiveIterator(stream, record_types=WarcRecordType.response):
        body = record.reader.read()
        extract_plain_text(bytes_to_str(body, detect_encoding(body)), main_content=True)
"""


def cpu_of(*words: object) -> float:
    """Run Python with these arguments, and return the seconds of CPU that it and its children took."""
    before = os.times()
    subprocess.run([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def write_topic(name: str, topic: Path) -> tuple[Any, set[str], set[str]]:
    """Write a task's topic, and return its web, its on-topic pages, and the pages that count neither way."""
    if ":" in name:
        web, label = name.split(":")
        task = recorded.harvest_task("mining", {"web": web, "label": label})
        task.write_topic(topic)
        return task.web, {url for url in task.web.pages if label in task.web.labels[url]}, task.samples
    file = recorded.task_file("collect.toml")
    task = recorded.collect_task(name, recorded.read_specs(file)[name], file)
    cpu_of("-m", "focused", "new", topic, "--about", task.about, "--seeds", *task.seeds, "--yes")
    return task.web, task.on_topic, task.either


def compare(name: str, runs: int, scratch: Path) -> None:
    web, on_topic, uncounted = write_topic(name, topic := scratch / "topic")
    off_topic = web.pages.keys() - on_topic - uncounted
    candidates = sorted(on_topic - uncounted)
    wanted = set(
        random.Random(name).sample(candidates, min(round(len(off_topic) / OFF_TOPIC_FOR_EACH), len(candidates)))
    )
    pages = {url: web.pages[url] for url in web.pages if url in off_topic or url in wanted}
    archive = write_warc(pages, scratch / "web.warc.gz")

    def mine(data: Path) -> float:
        return cpu_of("-m", "focused", "mine", topic, archive, "--data", data, "--processes", 1, "-a", "copies=keep")

    rows = []
    for run in range(runs):
        new = scratch / f"new{run}"
        whole = mine(new)
        loop = cpu_of("-c", LOOP, archive)
        shutil.copytree(new / "model", scratch / f"trained{run}" / "model")
        trained = mine(scratch / f"trained{run}")
        rows.append((loop, whole, whole / loop, trained, trained / loop))
    loop, whole, ratio, trained, trained_ratio = map(statistics.median, zip(*rows, strict=True))
    kept = {web.find(url) for item in Collection(new).items() for url in (item.url, *item.parts)}
    right = len(kept & wanted)
    rate = len(pages) / trained
    print(
        f"{name}: {len(wanted)} of {len(pages)} pages on topic, {sum(map(len, pages.values())) / 1e6:.0f} MB",
        f"loop {loop:.1f} s; mine {whole:.1f} s, ratio {ratio:.2f}; trained {trained:.1f} s, ratio {trained_ratio:.2f}",
        f"trained, {rate:.0f} pages a second, or {1e9 / rate / 3600:.0f} core-hours for a billion",
        f"precision {right / max(len(kept), 1):.3f}, recall {right / len(wanted):.3f}, "
        f"F1 {2 * right / (len(kept) + len(wanted)):.3f}",
        sep="\n  ",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*", default=["portal:finance"])
    parser.add_argument("--runs", type=int, default=1, help="take the median of so many runs")
    parser.add_argument("--keep", type=Path, help="leave the topics, archives and data folders there")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.tasks:
            folder = (arguments.keep or Path(scratch)) / name.replace(":", "-")
            folder.mkdir(parents=True)
            compare(name, arguments.runs, folder)


if __name__ == "__main__":
    main()
