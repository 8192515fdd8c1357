"""Crawls for a data pattern, and what becomes of the fields."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest
import yaml

from benchmarks import replays
from benchmarks.webs import marked_up
from focused import api
from focused.cli.classify import classify
from focused.export.formats import write
from focused.export.selection import Selection
from focused.project.stored_crawl import open_stored
from tests.extract.test_pattern import json_ld
from tests.pages import html, links, off, page, text

HOME = "http://a.test/"
CELL = {"@type": "Product", "name": "=Zircon [x](y)", "<b> c": ["电芯", 1e-9], "offers": {"price": 9.5}}
BALL = {"@type": "Product", "name": "Ball"}
WEB = {
    HOME: page(0, "/cell", "/ball"),
    f"{HOME}cell": page(1, head=json_ld(CELL), extra="<h2>Sealed</h2>"),
    f"{HOME}ball": off(2, head=json_ld(BALL)),
}


def with_pattern(work, toml="schema = 'Product'", samples=True):
    (work.topic / "pattern.toml").write_text(toml)
    for side in () if samples else ("positive", "negative"):
        shutil.rmtree(work.topic / side)
    return work.seeds(HOME)


def fields_of(work):
    return {url.removeprefix(HOME): item.fields for url, item in work.items().items()}


def test_a_pattern_alone_says_what_is_on_topic(work):
    with_pattern(work, samples=False).replay(WEB)
    assert fields_of(work) == {"cell": CELL, "ball": BALL}
    assert [work.explain(url)["score"] for url in WEB] == [0, 1, 1]
    assert work.explain(HOME)["reason"] == "it has no schema.org Product"
    [result] = api.classify(work.topic, WEB[f"{HOME}ball"].encode(), data=work.data)
    assert (result["on_topic"], result["matches"], result["fields"]) == (True, True, BALL)


def test_classify_shows_the_reason_and_the_fields(work, capsys):
    files = {work.path / "cell.html": WEB[f"{HOME}cell"], work.path / "home.html": WEB[HOME]}
    for file, content in files.items():
        file.write_text(content, encoding="utf-8")
    classify(str(with_pattern(work).topic), list(map(str, files)), work.data)
    cell, _, home = capsys.readouterr().out.partition("home.html")
    assert "it matches the pattern" in cell and 'offers: {"price": 9.5}' in cell
    assert "it has no schema.org Product" in home


def test_with_samples_a_page_must_also_be_on_topic_and_verdicts_stand(work):
    with_pattern(work).replay(WEB)
    assert fields_of(work) == {"cell": CELL}
    collection = api.Collection(work.data)
    [hit] = collection.search("zircon 电芯")["hits"]
    assert hit["fields"] == collection.page(hit["url"])["fields"] == CELL and "Zircon" in hit["snippet"]
    collection.set_verdict(HOME, "on")
    collection.set_verdict(f"{HOME}cell", "off")
    collection.catch_up()
    assert fields_of(work)[""] == {} and "cell" not in fields_of(work)


def test_another_pattern_judges_the_stored_pages_again(work):
    with_pattern(work).replay(WEB)
    assert not with_pattern(work, "[fields]\nstate = 'h2'").replay(WEB)
    assert fields_of(work) == {"cell": {"state": "Sealed"}}
    assert work.explain(HOME)["reason"] == "it lacks the pattern's state"
    assert not api.Collection(work.data).search("zircon")["total"]
    (work.topic / "pattern.toml").unlink()
    work.replay(WEB)
    assert fields_of(work) == {"": {}, "cell": {}}


def test_pages_of_one_template_with_other_fields_are_no_copies(work):
    def product(number, shown=""):
        thing = {"@type": "Product", "sku": number, "image": "/p.jpg"}
        return html(f"<p>{text('template')} {shown}</p>", "Shop", json_ld(thing))

    web = {f"{HOME}p?a=1&id={n}": product(n, n % 2 * n) for n in range(12)} | {"http://b.test/copy": product(4, 0)}
    with_pattern(work).replay({HOME: html(links(*web))} | web, strategy="bfs")
    assert sorted(fields["sku"] for fields in fields_of(work).values()) == list(range(12))
    assert work.status()["outcomes"]["copy"] == 1 and not work.status()["traps"]


def test_exports_and_feeds_carry_the_fields(work, serve):
    feeds = {name: work.path / f"feed.{name}" for name in ("csv", "xml", "jsonl")}
    with_pattern(work).crawl(serve(WEB), *(word for path in feeds.values() for word in ("-O", path)))
    with open_stored(work.data) as crawl:
        for kind in ("csv", "parquet", "markdown"):
            write(crawl.store, Selection(), kind, work.path / kind)
    cells = [
        *(next(csv.DictReader(io.StringIO(p.read_text("utf-8"))))["fields"] for p in (feeds["csv"], work.path / "csv")),
        pq.read_table(work.path / "parquet")["fields"][0].as_py(),
        ElementTree.parse(feeds["xml"]).findtext("item/fields"),
    ]
    assert list(map(json.loads, cells)) == [CELL] * 4
    assert json.loads(feeds["jsonl"].read_text("utf-8"))["fields"] == CELL
    front = next((work.path / "markdown").iterdir()).read_text("utf-8").split("---\n")[1]
    assert yaml.safe_load(front)["fields"] == CELL and "<" not in front


def test_a_folder_of_format_1_opens_whole(work):
    work.seeds(HOME).replay(WEB)
    items, note = work.items(), work.data / "crawl.json"
    with closing(sqlite3.connect(work.data / "crawl.sqlite")) as db:
        db.executescript("DROP TABLE item_categories; DROP TABLE item_fields; DROP TABLE category_ranks")
        db.execute("DROP TABLE item_media")
        note.write_text(json.dumps(json.loads(note.read_text()) | {"format": 1}))
        db.execute("PRAGMA user_version = 0")
    assert work.items() == items and work.status()["categories"] == {}
    assert api.Collection(work.data).search("battery")["total"] == 2
    assert not with_pattern(work).replay(WEB)
    assert fields_of(work) == {"cell": CELL} and json.loads(note.read_text())["format"] == 4


@pytest.mark.slow
def test_a_pattern_finds_twice_what_breadth_first_does(tmp_path):
    marked = marked_up.generate(2)
    marked.web.write_topic(tmp_path / "topic")
    (tmp_path / "topic" / "pattern.toml").write_text(f'schema = "{marked.schema}"\n')
    source = replays.source_from(marked.web.pages)
    arguments = {"topic": tmp_path / "topic", "max_pages": round(0.4 * len(marked.fields)), "copies": "keep"}
    adaptive = replays.crawl(source, data=tmp_path / "adaptive", **arguments)
    breadth_first = replays.crawl(source, data=tmp_path / "bfs", strategy="bfs", **arguments)
    wanted = {url: marked.fields[url] for url in adaptive if url in marked.fields}
    bfs_harvest = len(marked.fields.keys() & breadth_first) / len(breadth_first)
    assert len(wanted) / len(adaptive) >= max(2 * bfs_harvest, 0.15)
    with open_stored(tmp_path / "adaptive") as crawl:
        assert {item.url: item.fields for item in crawl.store.items()} == wanted
