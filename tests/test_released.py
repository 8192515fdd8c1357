"""What earlier releases stored still opens, resumes, searches, refreshes and exports.

A release may read and score new pages in its own way, so these compare only what was stored, and which URLs are
fetched. They use only the command and `focused.api`.
"""

import csv
import json
from collections import Counter
from dataclasses import asdict
from io import StringIO
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow.parquet
import pytest
from warcio import ArchiveIterator

from focused import api
from tests.released.unpacked import answers, fetch, focused, unpack
from tests.released.web import NOTICE, TOOLBAR, templated, text
from tests.workspace import json_lines

FINISHED = [
    "bf04c6d/finished",
    "ccb3802/finished",
    "ccb3802/refreshed",
    "f90b62e/refreshed",
    "f90b62e/varied",
    "f90b62e/ontology",
]
UNFINISHED = [
    "bf04c6d/killed",
    "ccb3802/killed",
    "ccb3802/provisional",
    "f90b62e/killed",
    "f90b62e/provisional",
    "3ae9881/provisional",
]
DISTRIBUTED = ["ccb3802/distributed", "f90b62e/distributed", "3ae9881/distributed"]

COUNTS = ["topic", "stopped", "pages", "max_pages", "judged", "items", "waiting", "outcomes", "categories", "hosts"]
EXPLAINED = ["url", "outcome", "depth", "path", "redirected_from", "score", "threshold", "copies"]
HIT = ["title", "host", "language", "published", "fetched_at", "score", "in_degree", "copies", "category", "verdict"]


@pytest.fixture
def place(tmp_path, monkeypatch):
    """Unpacks a fixture into the current folder, which is then as the release's user left it."""
    monkeypatch.chdir(tmp_path)
    return lambda name: unpack(name, tmp_path)


def merge_workers(reported):
    if "workers" in reported:
        focused("merge", reported["data"], *reported["workers"])


def part(found, names):
    """Later releases may add keys."""
    return {name: found[name] for name in names if name in found}


def by_url(rows):
    rows = list(rows)
    found = {row["url"]: row for row in rows}
    assert len(found) == len(rows)
    return found


def items_in(data):
    return by_url(map(asdict, api.Collection(data).items()))


def assert_holds(found, reported, names=None):
    """The same URLs, each with the values that were reported."""
    assert found.keys() == reported.keys()
    for url, row in reported.items():
        expected = part(row, names or row)
        assert part(found[url], expected) == expected


def pages_in(web, urls):
    return Counter(url for url in urls if "subject" in web.get(url, {}))


@pytest.mark.parametrize("name", FINISHED + UNFINISHED + DISTRIBUTED)
@pytest.mark.slow
def test_it_opens_searches_and_exports_as_its_release_did(name, place):
    reported = place(name)
    merge_workers(reported)
    check_reading(reported)
    check_searches(reported)
    check_exports(reported)
    check_model(reported)


def check_reading(reported):
    collection = api.Collection(reported["data"])
    assert_holds(items_in(reported["data"]), by_url(reported["items"]))
    counts = part(reported["status"], COUNTS)
    assert part(collection.status(100), counts) == counts
    pages = by_url(reported["pages"])
    if "workers" in reported:
        # A merge works the threshold out anew, by today's rule.
        for row in [*reported["pages"], *reported["explained"], *reported.get("others", [])]:
            row.pop("threshold", None)
    assert_holds({url: collection.page(url) for url in pages}, pages)
    explained = by_url(reported["explained"])
    assert_holds({url: collection.explain(url) for url in explained}, explained, EXPLAINED)
    others = by_url(reported.get("others", []))
    assert_holds({url: collection.explain(url) for url in others}, others, [*EXPLAINED, "reason", "fields", "concepts"])
    assert collection.review()["verdicts"] == len(reported.get("verdicts", {}))
    for url, verdict in reported.get("verdicts", {}).items():
        assert collection.page(url)["verdict"] == verdict
    # A merged folder's changes date from the merge.
    if reported["changes"] is not None and "workers" not in reported:
        assert_holds(by_url(collection.changes("2000")), by_url(reported["changes"]))


def check_searches(reported):
    collection = api.Collection(reported["data"])
    for query, found in reported["searches"].items():
        # The order is not stored, and may improve.
        assert_holds(by_url(collection.search(query, count=100)["hits"]), by_url(found["hits"]), HIT)
    assert collection.similar(reported["items"][0]["url"])["hits"]


def check_exports(reported):
    data = reported["data"]
    items = by_url(reported["items"])
    assert_holds(by_url(json_lines(focused("export", data))), items)
    assert_holds(by_url(rows_of(focused("export", data, "--format", "csv"))), items, ["title", "text"])
    assert_holds(by_url(json_lines(focused("export", data, "--format", "elasticsearch"))[1::2]), items)
    for output in ("items.parquet", "pages.warc.gz", "notes/"):
        focused("export", data, "-o", output)
    assert_holds(by_url(pyarrow.parquet.read_table("items.parquet").to_pylist()), items, ["title", "text", "score"])
    assert len(list(Path("notes").glob("*.md"))) == len(items)
    with Path("pages.warc.gz").open("rb") as file:
        bodies = {
            record.rec_headers["WARC-Target-URI"]: record.content_stream().read() for record in ArchiveIterator(file)
        }
    for url in items:
        assert bodies[url].decode() == reported["web"][url]["body"]
    assert links_in(focused("export", data, "--format", "graph")) == links_in(reported["graph"])


def rows_of(table):
    return csv.DictReader(StringIO(table.removeprefix("\ufeff")))


def links_in(graph):
    return sorted((row["source"], row["target"], row["anchor"]) for row in rows_of(graph))


def check_model(reported):
    """An older model is trained anew at first use. Its scores are on today's scale, and its clear calls stand."""
    expected = reported["classified"]
    found = api.classify(reported["topic"], *expected, data=reported["data"])
    clear = [(now, then) for now, then in zip(found, expected.values(), strict=True) if abs(then["score"] - 0.5) > 0.3]
    assert clear and [now["on_topic"] for now, _ in clear] == [then["on_topic"] for _, then in clear]


@pytest.mark.parametrize("name", ["f90b62e/provisional", "f90b62e/refreshed"])
@pytest.mark.parametrize("changed", [False, True])
@pytest.mark.slow
def test_its_items_keep_their_scores_until_the_user_changes_something(name, changed, place):
    reported = place(name)
    if changed:
        with next(Path().glob("**/seeds.txt")).with_name("keywords.txt").open("a", encoding="utf-8") as keywords:
            keywords.write("\nzettagram\n")
    assert api.Collection(reported["data"]).catch_up()
    stored = {item["url"]: item["score"] for item in reported["items"]}
    now = {url: item["score"] for url, item in items_in(reported["data"]).items()}
    assert (now != stored) == changed


@pytest.mark.parametrize("name", ["ccb3802/refreshed", "f90b62e/refreshed"])
def test_a_refreshed_crawl_still_tells_what_its_refresh_found(name, place):
    reported = place(name)
    refresh = reported["refresh"]
    changes = json_lines(focused("export", reported["data"], "--since", refresh["since"]))
    expected = {url: kind for kind in ("added", "changed", "removed") for url in refresh[kind]}
    assert {change["url"]: change["change"] for change in changes} == expected
    assert len(set(expected.values())) == 3


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_crawl_refreshes_and_has_nothing_to_resume(name, place, serve):
    reported = place(name)
    check_refresh(reported, serve)
    items = items_in(reported["data"])
    server = serve(answers(reported["later_web"]))
    resume(server, reported)
    assert server.pages() == []
    after = items_in(reported["data"])
    assert part(after, items) == items
    # Today's model may win pages that are on topic, or like one that the user marked so. It revises no item.
    verdicts = reported.get("verdicts", {})
    marked_hosts = {urlsplit(url).netloc for url, verdict in verdicts.items() if verdict == "on"}
    for url in after.keys() - items.keys():
        assert verdicts and (reported["later_web"][url]["subject"] == "on" or urlsplit(url).netloc in marked_hosts), url
    for url, verdict in verdicts.items():
        assert (url in items) == (url in after) == (verdict == "on")


def resume(server, reported):
    """Run the crawl again, with the spider that the release ran."""
    if "scrapy" in reported:
        fetch(server, *reported["scrapy"], module="scrapy")
    else:
        fetch(server, "crawl", reported["topic"])


def test_a_stored_template_article_and_copy_still_hold_for_what_a_refresh_finds(place, serve):
    reported = place("f90b62e/varied")
    before = items_in(reported["data"])
    pages = reported["web"]
    first, last, new, copy = (f"http://volt.test/{name}" for name in ("story.html", "story_3.html", "8", "print/2"))
    links = f'<a href="{new}">Lithium battery</a> <a href="{copy}">Lithium cathode</a></ul>'
    pages["http://volt.test/"]["body"] = pages["http://volt.test/"]["body"].replace("</ul>", links)
    pages[new] = templated("volt 8", "Cathode report 8")
    pages[copy] = pages["http://volt.test/2"]
    pages[last]["body"] = pages[last]["body"].replace(f"<p>{NOTICE}", f"<p>{text('more')} Zettagram.</p><p>{NOTICE}")
    focused("allow", "project=.")
    refresh = fetch(serve(answers(pages)), "refresh", reported["data"], "--all")

    after = items_in(reported["data"])
    assert (refresh["added"], refresh["removed"]) == ([new], [])
    assert after[new]["fields"] == {"heading": "Cathode report 8", "label": "cells", "sizes": [len(pages[new]["body"])]}
    assert text("volt 8 0") in after[new]["text"]
    assert not [url for url, item in after.items() if TOOLBAR in item["text"] or NOTICE in item["text"]]
    assert after[first]["parts"] == before[first]["parts"] and len(after[first]["parts"]) == 3
    assert first in refresh["changed"] and "Zettagram" in after[first]["text"]
    assert api.Collection(reported["data"]).explain(copy)["outcome"] == "copy"


@pytest.mark.parametrize("name", UNFINISHED)
def test_an_unfinished_crawl_resumes_and_refreshes(name, place, serve):
    reported = place(name)
    server = serve(answers(reported["web"]))
    fetch(server, "crawl", reported["topic"])
    check_resumed(reported, server)
    check_refresh(reported, serve)


@pytest.mark.parametrize("name", DISTRIBUTED)
def test_a_worker_resumes_the_crawl_in_redis_with_the_leases_of_a_dead_one(name, place, serve, start_redis):
    reported = place(name)
    # With an append-only file, Redis would pass over the dump in its folder.
    setting = f"REDIS_URL={start_redis('--appendonly', 'no').url}"
    status = json.loads(focused("status", reported["topic"], "--json", "-s", setting))
    counts = part(reported["team"], ["pages", "items", "waiting", "outcomes"])
    assert part(status, counts) == counts
    assert [worker["state"] for worker in status["team"]["workers"]] == ["dead", "dead"]

    workers = by_leases(reported)
    server = serve(answers(reported["web"]))
    summary = fetch(server, "crawl", reported["topic"], "--data", workers[0], "-s", setting)
    merge_workers(reported)
    # An empty Redis would have been filled from this worker's folder, and would lack the other's items.
    assert summary["items"] == len(items_in(reported["data"]))
    check_resumed(reported, server)
    check_refresh(reported, serve)


def test_a_new_worker_joins_the_crawl_in_redis(place, serve, start_redis):
    reported = place("f90b62e/distributed")
    setting = f"REDIS_URL={start_redis('--appendonly', 'no').url}"
    server = serve(answers(reported["web"]))
    fetch(server, "crawl", reported["topic"], "--data", "data/third", "-s", setting)
    focused("merge", reported["data"], *reported["workers"], "data/third")
    check_resumed(reported, server)


def by_leases(reported):
    """The workers' folders, from the one that held the fewest."""
    workers = sorted(reported["team"]["team"]["workers"], key=lambda worker: worker["leases"])
    assert workers[-1]["leases"]
    return [f"data/{Path(worker['name']).name}" for worker in workers]


def check_resumed(reported, server):
    web = reported["web"]
    before = pages_in(web, reported["fetched"])
    assert pages_in(web, server.pages()) == pages_in(web, web.keys() - before.keys())
    assert set(reported["open"]) <= set(server.pages())
    assert not {url for url in reported["fetched"] if url.endswith(".xml")} & set(server.pages())
    assert "http://cells.test/private" not in server.pages()

    items = items_in(reported["data"])
    stored = by_url(reported["items"])
    # Scores may move, as a new model judges the stored pages again.
    assert_holds(part(items, stored), stored, ["title", "text", "fetched_at", "depth", "parent_url"])
    copies = {"http://news.test/2", "http://news.test/reprint"}
    assert len(copies & items.keys()) == 1
    for url in pages_in(web, server.pages()).keys() - copies:
        assert (url in items) == (web[url]["subject"] == "on"), url
    assert "http://news.test/1" in by_url(api.Collection(reported["data"]).search("perovskite")["hits"])


def check_refresh(reported, serve):
    web = reported["later_web"]
    edition = reported["edition"] + 1
    new = f"http://cells.test/new-{edition}"
    rewritten = f"http://cells.test/{edition}"
    gone = f"http://dianchi.test/{edition}"
    before = items_in(reported["data"])
    server = serve(answers(web))
    focused("allow", "project=.")  # The upgrade step for a crawl by a spider of the user's own.
    refresh = fetch(server, "refresh", reported["data"], "--all")

    assert refresh["added"] == [new]
    assert refresh["removed"] == [gone]
    assert refresh["failed"] == 0
    assert max(pages_in(web, server.pages()).values()) == 1
    # A better extractor may find other text in any page that is sent again, but these are not.
    unsent = {url for url in before if web.get(url) == reported["web"][url] and "ETag" in web[url]["headers"]}
    assert {request.url for request in server.log if "if-none-match" in request.headers} >= unsent
    assert rewritten in refresh["changed"]

    after = items_in(reported["data"])
    # f90b62e took the caption that these pages share for template. Getting it back is the one change they may have.
    stripped = {item["url"] for item in reported["items"] if "A cell" not in item.get("markdown", "A cell")}
    for url in unsent & set(refresh["changed"]):
        assert url in stripped and after[url]["markdown"] == before[url]["markdown"] + "\n\nA cell"
    assert after.keys() == before.keys() - {gone} | {new}
    assert bool(after[new]["concepts"]) == any(item.get("concepts") for item in reported["items"])
    assert after[rewritten]["text"] != before[rewritten]["text"]
    changes = by_url(api.Collection(reported["data"]).changes(refresh["since"]))
    assert [changes[url]["change"] for url in (new, rewritten, gone)] == ["added", "changed", "removed"]
    assert by_url(api.Collection(reported["data"]).search("", count=100)["hits"]).keys() >= {new, rewritten}
