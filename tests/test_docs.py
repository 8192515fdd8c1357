"""The commands of the tutorial and of the guide to extending, run as the pages give them; and the docs' links."""

import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from benchmarks.server import without_proxies
from benchmarks.webs import topical
from focused import Link, Page
from focused.api import Collection
from focused.records import Outcome
from focused.topic.options import Options
from tests.released.unpacked import focused
from tests.workspace import ROOT, json_lines

DOCS = ROOT / "docs"
PROJECT = ROOT / "examples" / "project"
PAGES = sorted([*ROOT.glob("README*.md"), *DOCS.glob("*.md")])
START = "python -m examples.practice_web"
ADDRESS = "http://127.0.0.1:8899"


def read(path):
    return path.read_text(encoding="utf-8")


def commands(page):
    """The lines of its `sh` blocks, but for blocks that follow a comment `not run`."""
    blocks = re.findall(r"(<!-- not run.*\n)?```sh\n((?s:.*?))```", read(page))
    return [line for skipped, block in blocks if not skipped for line in block.replace("\\\n", "").splitlines()]


@pytest.fixture
def practice_web():
    """Its address. It takes a free port in place of the tutorial's."""
    with subprocess.Popen(
        [sys.executable, *START.split()[1:], "0"], cwd=ROOT, stdout=subprocess.PIPE, text=True
    ) as web:
        try:
            greeting, _, address = web.stdout.readline().strip().rpartition(" ")
            assert address and f"{greeting} {ADDRESS}" in read(DOCS / "tutorial.md")
            yield address
        finally:
            web.kill()


def run(lines, folder, address):
    """Run the lines in one shell, and give what each printed."""
    script = "\nprintf '\\0'\n".join(lines).replace(ADDRESS, address)
    env = without_proxies() | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    # Scrapy prefers this to scrapy.cfg, and another test may have left it set.
    env.pop("SCRAPY_SETTINGS_MODULE", None)
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=folder,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=150,
        check=False,
    )
    assert done.returncode == 0 and "Traceback" not in done.stdout, done.stdout
    return done.stdout.split("\0")


def test_the_tutorial_gives_a_searched_and_exported_collection(practice_web, tmp_path, monkeypatch):
    start, proxy, new, crawl, *others = commands(DOCS / "tutorial.md")
    assert start == START
    printed = dict(zip(["proxy", "new", "crawl"], run([proxy, new, crawl], tmp_path, practice_web), strict=True))
    # The others fetch nothing, so they run in this process, which saves most of their time.
    monkeypatch.chdir(tmp_path)
    for program, command, *words in map(shlex.split, others):
        assert program == "focused"
        printed.setdefault(command, focused(command, *words))

    assert "Trained batteries on 2 positive and 0 negative samples, and 5 keywords." in printed["new"]
    assert "the page budget is spent" in printed["crawl"] and "60 of 60 pages" in printed["status"]
    assert Collection("batteries").explain("http://cedar.test/")["reason"] == "you marked it off topic"
    assert "Kept: its score reaches the threshold." in printed["explain"]
    assert re.search(r"\[(thermal runaway|储能)\]", printed["search"]) and ".test/" in printed["review"]
    kept = [item["url"] for item in json_lines(read(tmp_path / "items.jsonl"))]
    with (tmp_path / "items.csv").open(encoding="utf-8-sig", newline="") as table:
        assert [row["url"] for row in csv.DictReader(table)] == kept
    # Fetches at random would find about nine.
    assert len(topical.generate(1).on_topic.intersection(kept)) >= max(20, 0.7 * len(kept))


def test_the_shops_become_spreadsheets(practice_web, tmp_path, monkeypatch):
    new, crawl, *others = commands(DOCS / "shop.md")
    run([commands(DOCS / "tutorial.md")[1], new, crawl], tmp_path, practice_web)
    monkeypatch.chdir(tmp_path)
    for _, *words in map(shlex.split, others):
        focused(*words)

    cheap, repairs = (
        list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))
        for name in ("cheap.csv", "repairs.csv")
    )
    prices = [float(row["price"]) for row in cheap]
    assert prices == sorted(prices) and 17 < prices[0] < prices[-1] < 50
    assert {row["url"].split("/")[2] for row in cheap} == {"kettles.test", "teahouse.test"}
    assert all(row["watts"] and row["maker"] and row["sku"] for row in cheap)
    assert (len(repairs), repairs[-1]["town"], repairs[-1]["fee"]) == (12, "Newry", "15.5")


def test_the_example_project_uses_each_of_its_parts(practice_web, tmp_path):
    project = tmp_path / PROJECT.relative_to(ROOT)
    shutil.copytree(PROJECT, project, ignore=shutil.ignore_patterns("data", "models", "items.*"))
    # The stats are logged only at this level.
    (project / "settings.py").write_text(read(PROJECT / "settings.py").replace("WARNING", "INFO"))
    proxy = commands(DOCS / "tutorial.md")[1]
    log = "".join(run([proxy, *commands(DOCS / "extending.md")], tmp_path, practice_web))

    items = json_lines(read(project / "items.jsonl"))
    assert len(items) >= 10 and all(item["url"].endswith(".html") for item in items)
    assert all(item["fields"] == {"heading": item["title"], "label": "demo"} for item in items)
    assert all(len(item["text"]) >= 200 for item in items)
    assert "'focused/pages': 40" in log and "'focused/outcomes/dropped'" in log
    assert "components.CountNearMisses" in log
    pager = Collection(project / "data" / "batteries").explain("http://cedar.test/c/73311/?page=2")
    assert pager["strategy"] == "parts.SkipPagers" and pager["priority"] == 0


@pytest.mark.parametrize("file", sorted(PROJECT.glob("*.py")), ids=lambda file: file.name)
def test_the_guide_shows_each_example_as_it_is(file):
    assert f"```python\n{read(file)}```" in read(DOCS / "extending.md")


@pytest.mark.parametrize(
    ("name", "real"), [("Page", [field.name for field in fields(Page)]), ("Link", Link._fields)], ids=["Page", "Link"]
)
def test_the_guide_lists_fields_that_exist(name, real):
    table = read(DOCS / "extending.md").split(f"| Field of `{name}`")[1].split("\n\n")[0]
    listed = {field for row in table.splitlines()[2:] for field in re.findall(r"`(\w+)`", row.split("|")[1])}
    assert listed and listed <= set(real)


def test_each_option_and_outcome_is_documented():
    assert [name for name in Options.model_fields if f"`{name}`" not in read(DOCS / "reference.md")] == []
    assert [outcome for outcome in Outcome if f"`{outcome}`" not in read(DOCS / "open-web.md")] == []


def test_the_design_names_files_that_exist():
    design = read(DOCS / "design.md")
    paths = re.findall(r"\b\w+/[\w/]*\w+\.(?:py|sql)\b", design)
    layers = design.split("## Layers")[1].split("###")[0]
    paths += re.findall(r"`(\w+/|\w+\.py)`", layers.split("|---|---|")[1])
    assert [path for path in paths if not ((ROOT / "focused" / path).exists() or (ROOT / path).exists())] == []


def prose(page):
    return re.sub(r"(?s)```.*?```", "", read(page))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target))
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor
