"""`focused refresh`, `crawl --fresh` and `export --since`, on a site that changes between runs."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
from hashlib import sha1

import pytest

from benchmarks import refreshes
from benchmarks.server import Reply, Request
from focused.collection.collection import Collection
from focused.documents.response import analyse
from focused.extract.change_detection import say_the_same
from focused.records import Response
from focused.scrapy_app.startup.manners import keep_manners, typed_manners
from focused.scrapy_app.startup.opening import settings_with
from tests.pages import html, off, page, text
from tests.workspace import ROOT, finish, json_lines, wait_until

HOME = "http://h0.test/"
ANY = "battery OR lithium OR cathode OR anode OR cell OR voltage OR sodium"
QUICK = "-s", "DOWNLOAD_DELAY=0", "-s", "RETRY_TIMES=0"


class Site(dict):
    """Pages by name, under a home page that is no item. All but `dated` and `bare` have an ETag."""

    def __init__(self, *names):
        super().__init__({name: page(name) for name in names})
        self.unchanged, self.wait = set(), 0.0
        self.link(*names)

    def link(self, *names):
        self[""] = off("home", *(HOME + name for name in names))

    def __call__(self, request):
        if not isinstance(found := self.get(name := request.path[1:]), str):
            return found
        validator, condition, value = "ETag", "if-none-match", f'W/"{sha1(found.encode()).hexdigest()}"'
        if name == "dated":
            validator, condition, value = "Last-Modified", "if-modified-since", "Tue, 03 Mar 2026 10:00:00 GMT"
        if request.headers.get(condition) == value:
            self.unchanged.add(name)
            return Reply(status=304)
        return Reply(found, headers={} if name == "bare" else {validator: value}, wait=self.wait)


def collect(work, site, **options):
    """The first crawl, in this process."""

    def source(url):
        reply = site(Request(url, {}, 0.0)) or Reply("", 404)
        return Response(
            reply.status, {name.lower(): value for name, value in reply.headers.items()}, reply.body.encode()
        )

    work.seeds(HOME).replay(source, **options)


def refresh(work, server, *flags, expect=0, env=None):
    done = work.focused("refresh", work.data, "--json", *QUICK, *flags, server=server, expect=expect, env=env)
    report = json.loads(done.stdout)
    return report | {kind: names(report[kind]) for kind in ("added", "changed", "removed")}


def names(urls):
    return {url.removeprefix(HOME) for url in urls}


def found(work, word):
    return names(hit["url"] for hit in Collection(work.data).search(word, count=100)["hits"])


def with_clock(name, time):
    return page(name, extra=f"<p>Updated {time}</p><p>Advertisement: offer {time[-2:]}</p>")


@pytest.mark.parametrize("workers", [(), ("--workers", "2")], ids=["alone", "with workers"])
def test_a_refresh_shows_exactly_what_happened_to_a_site(work, serve, start_redis, workers):
    stay = {"same", "dated", "bare", "clock", "failing", "refusing", "notice", "away"}
    leave = {"missing", "gone", "hidden", "drifted", "moved"}
    site = Site(*sorted(stay | leave | {"edited"}))
    site |= {"clock": with_clock("clock", "2026-03-01 10:15"), "edited": page("edited", extra="<p>It has zinc.</p>")}
    site["missing"] = page("missing", extra="<p>It has bismuth.</p>")
    server = serve(site)
    collect(work, site)
    before = work.items()
    assert names(before) == stay | leave | {"edited"} and found(work, "bismuth") == {"missing"}

    site.link(*filter(None, site), "new", "sport")
    site |= {
        "new": page("new", HOME + "deeper"),
        "deeper": page("deeper"),
        "sport": off("sport"),
        "edited": page("edited", extra="<p>It has vanadium.</p>"),
        "clock": with_clock("clock", "2026-03-02 23:41"),
        "missing": None,
        "gone": Reply(status=410),
        "hidden": page("hidden", head='<meta name="robots" content="noindex">'),
        "drifted": off("drifted"),
        "moved": Reply(status=301, headers={"Location": "/arrived"}),
        "arrived": page("moved"),
        "failing": Reply(status=500),
        "refusing": Reply(status=403),
        "notice": html("<p>We are down for maintenance.</p>", "Back soon"),
        "away": Reply(status=302, headers={"Location": "/notice"}),
    }
    flags = (*workers, "-s", f"REDIS_URL={start_redis().url}") if workers else ()
    report = refresh(work, server, "--all", *flags)
    added = {"new", "deeper", "arrived"}
    assert (report["added"], report["changed"], report["removed"], report["failed"]) == (added, {"edited"}, leave, 4)
    assert site.unchanged == {"same", "dated"}

    exported = {item["url"]: item for item in json_lines(work.focused("export", work.data).stdout)}
    assert names(exported) == found(work, ANY) == stay | added | {"edited"}
    assert all(exported[HOME + name]["text"] == before[HOME + name].text for name in stay)
    assert (found(work, "vanadium"), found(work, "zinc"), found(work, "bismuth")) == ({"edited"}, set(), set())
    assert work.status()["outcomes"]["kept"] == len(exported)
    changes = json_lines(work.focused("export", work.data, "--since", report["since"]).stdout)
    assert {change["url"].removeprefix(HOME): change["change"] for change in changes} == {
        name: kind for kind in ("added", "changed", "removed") for name in report[kind]
    }

    site["gone"] = page("gone")
    again = refresh(work, server, "--all", *flags)
    assert (again["added"], again["changed"], again["removed"]) == ({"gone"}, set(), set())
    assert {"", "clock", "edited", "new"} <= site.unchanged


def test_a_refresh_has_its_own_budget_and_leaves_the_links_that_the_crawl_passed_over(work, serve):
    old = [f"old{number}" for number in range(40)]
    server = serve(site := Site(*old, *(new := [f"new{number}" for number in range(20)])))
    site.link(*old)
    collect(work, site, max_pages=21)
    visited = names(work.items()) | {""}
    site.link(*old, *new)
    report = refresh(work, server, "--max-pages", "10")
    assert len(server.pages()) == 10 and HOME in server.pages()
    assert len(report["added"]) == 3 and names(server.pages()) <= visited | set(new)

    work.crawl(server)
    assert names(work.items()) == {*old, *new}


def test_a_refresh_keeps_the_name_and_the_slower_pace_of_the_crawl(work, serve):
    site = Site()
    work.seeds(HOME).crawl(serve(site), USER_AGENT="mine/1 (me@a.test)")
    refresh(work, server := serve(site))
    assert {request.headers["user-agent"] for request in server.log} == {"mine/1 (me@a.test)"}

    usual = settings_with({})
    for typed, kept in [("30", 30), ("0", usual.getfloat("DOWNLOAD_DELAY"))]:
        settings = settings_with({})
        keep_manners(settings, typed_manners(settings_with({"DOWNLOAD_DELAY": typed})))
        assert settings.getfloat("DOWNLOAD_DELAY") == kept


def test_a_feed_is_read_again(work, serve):
    def feed(*listed):
        entries = "".join(f"<item><title>battery cell</title><link>{HOME}{name}</link></item>" for name in listed)
        return Reply(f'<rss version="2.0"><channel>{entries}</channel></rss>', headers={"Content-Type": "text/xml"})

    server = serve(site := Site("first", "second"))
    site |= {
        "": page("home", head='<link rel="alternate" type="application/rss+xml" href="/rss">'),
        "rss": feed("first"),
    }
    collect(work, site)
    site["rss"] = feed("second", "first")
    shown = work.focused("refresh", work.data, *QUICK, server=server)
    assert shown.stdout == f"added   {HOME}second\n" and "1 added, 0 changed, 0 removed" in shown.stderr


def test_a_site_that_is_down_loses_nothing(work, serve):
    collect(work, Site("a", "b"))
    (server := serve({})).close()
    failure = work.focused("refresh", work.data, "-s", "FOCUSED_OUTAGE_WAIT=1", *QUICK, server=server, expect=1)
    assert "0 removed" in failure.stderr and "seems to be down" in failure.stderr
    assert names(work.items()) == {"a", "b"} and work.outcome(HOME + "a") == "kept"


PARKED = "<h1>h0.test</h1><p>This domain may be for sale. Lithium battery cell storage, cathode, anode.</p>"


@pytest.mark.parametrize(
    "answer",
    [
        lambda name: html("<p>This web server runs, and has no site yet.</p>", "Welcome"),
        lambda name: html("<p>Lithium battery cell storage is down for maintenance.</p>", "Lithium battery storage"),
        lambda name: html(PARKED + f"<p>Searches related to {name}</p>", "Lithium battery storage"),
        lambda name: off(f"the new owner's {name}"),
        lambda name: Reply(status=404),
        lambda name: Reply(status=301, headers={"Location": "http://parking.test/"}),
        lambda name: Reply(status=404 if name == "a" else 500),
    ],
    ids=["placeholder", "maintenance", "for sale", "sold", "emptied", "moved to a parking page", "mostly broken"],
)
def test_when_most_pages_fail_nothing_is_removed_and_it_says_so(work, serve, answer):
    site = Site(*"abcdefghij")
    collect(work, site)
    before = work.items()
    server = serve(
        lambda request: (
            off("parking")
            if request.host != "h0.test"
            else (request.path != "/robots.txt" and answer(request.path[1:])) or None
        )
    )
    env = {}
    if getattr(answer("b"), "status", None) == 500:
        # The waits after each error would add up to a minute and a half.
        (work.path / "sitecustomize.py").write_text("from focused.http import backoff\nbackoff._LONGEST_STEP = 0.1")
        env["PYTHONPATH"] = f"{work.path}{os.pathsep}{ROOT}"
    report = refresh(work, server, "--all", expect=1, env=env)
    assert not (report["removed"] or report["changed"] or report["added"]) and list(report["failing_hosts"]) == [
        "h0.test"
    ]
    assert work.items() == before and len(found(work, ANY)) == 10 and work.outcome(HOME + "a") == "kept"
    assert not list(Collection(work.data).changes(report["since"]))
    # When the site is back, a page that is really gone does go.
    site["a"] = Reply(status=404)
    server.answer = site
    assert refresh(work, server, "--all")["removed"] == {"a"}


@pytest.mark.parametrize("workers", [(), ("--workers", "2")], ids=["alone", "with workers"])
@pytest.mark.parametrize("command", ["refresh", "fresh"])
def test_a_site_that_answers_410_for_every_page_loses_its_items(work, serve, command, workers):
    collect(work, Site(*"abcdefg"))
    server = serve(lambda request: Reply(status=410))
    if command == "refresh":
        report = refresh(work, server, "--all", *workers)
        assert (report["removed"], report["failed"], report["failing_hosts"]) == (set("abcdefg"), 0, {})
    else:
        work.crawl(server, "--fresh", *workers)
    assert not work.items()
    assert [change["change"] for change in Collection(work.data).changes("2000")] == ["removed"] * 7


def test_a_410_holds_on_a_failing_site(work, serve):
    collect(work, Site(*"abcdefg"))
    server = serve(lambda request: Reply(status={"/a": 410, "/b": 404, "/robots.txt": 404}.get(request.path, 500)))
    assert refresh(work, server, "--all", expect=1)["removed"] == {"a"}


def test_fresh_keeps_the_pages_that_outlive_a_deleted_seed(work, serve):
    collect(work, site := Site(*"abc"))
    site |= {"": Reply(status=410), "a": Reply(status=410)}
    work.crawl(serve(site), "--fresh")
    assert names(work.items()) == {"b", "c"}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_refresh_that_is_cut_short_on_an_emptied_site_loses_nothing(work, serve, how):
    collect(work, Site(*(f"p{n}" for n in range(30))))
    before = work.items()
    server = serve(lambda request: Reply(status=404, wait=0.1))
    command = [sys.executable, "-m", "focused", "refresh", work.data, "--all", *QUICK]
    with subprocess.Popen(command, env=server.as_proxy(), stdout=-3, stderr=-3) as process:
        wait_until(lambda: len(server.pages()) > 8)
        process.send_signal(how)
    server.answer = lambda request: None
    refresh(work, server, "--all", expect=1)
    assert work.items() == before


def test_pages_that_cannot_be_had_neither_use_up_the_budget_nor_get_lost(work, serve):
    closed, usual = [f"closed{number}" for number in range(8)], [f"p{number}" for number in range(4)]
    site = Site(*closed, *usual)
    collect(work, site)
    site |= {"robots.txt": "User-agent: *\nDisallow: /closed", "target": Reply(status=500)}
    site["p0"] = Reply(status=301, headers={"Location": "/target"})
    # It sends each new visitor round once, to set a cookie.
    bounce = Reply(status=302, headers={"Location": "/p1", "Set-Cookie": "seen=1"})
    server = serve(
        lambda request: bounce if request.path == "/p1" and "cookie" not in request.headers else site(request)
    )
    report = refresh(work, server, "--max-pages", "6")
    assert names(server.pages()) == {"", "target", *usual} and report["removed"] == {"p0"}
    site |= {"target": page("p0"), "p1": page("another")}
    report = refresh(work, server, "--max-pages", "7")
    assert (report["added"], report["changed"], report["failed"]) == ({"target"}, {"p1"}, len(closed))


def test_it_runs_until_it_is_stopped(work, serve):
    server = serve(site := Site("a"))
    collect(work, site)
    command = [sys.executable, "-m", "focused", "refresh", work.data, "--every", "1s", "--json", *QUICK]
    process = subprocess.Popen(command, env=server.as_proxy(), stdout=-1, stderr=-1, text=True)
    assert json.loads(process.stdout.readline())["changed"] == []
    site["a"] = page("another")
    assert json.loads(process.stdout.readline())["changed"] == [HOME + "a"]
    process.send_signal(signal.SIGTERM)
    finish(process)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("refresh", "data", "--favour", "fresh"), "freshness"),
        (("refresh", "data", "--every", "daily"), "30m"),
        (("export", "data", "--since", "lately"), "not a date"),
        (("export", "data", "--since", "2026", "-o", "a.parquet"), "can't show a removal"),
    ],
)
def test_bad_input_names_its_cause(work, words, cause):
    collect(work, Site("a"))
    assert cause in work.focused(*words, expect=1).stderr


def test_the_old_collection_stands_until_a_fresh_one_is_whole(work, serve):
    many = {f"p{number}" for number in range(30)}
    server = serve(site := Site("dropped", "edited", *sorted(many)))
    collect(work, site)
    old, collection = work.items(), Collection(work.data)
    since = max(change["changed_at"] for change in collection.changes("2000")).replace("Z", "999Z")
    site.link("edited", "new", *sorted(many))
    site |= {"edited": page("anew"), "new": page("new")}
    site.wait = 0.1
    killed = work.start(server, "--fresh", CONCURRENT_REQUESTS=1)
    wait_until(lambda: len(server.pages()) > 10)
    assert collection.search(ANY)["total"] == len(old)
    killed.kill()
    killed.communicate()
    assert work.items() == old

    site.wait = 0.0
    assert "replaced" in work.crawl(server, "--fresh").stderr
    assert len(server.pages()) <= 33 + 1 and not (work.data / "fresh").exists()
    assert names(hit["url"] for hit in collection.search(ANY, count=50)["hits"]) == many | {"edited", "new"}
    table = work.focused("export", work.data, "--since", since, "--format", "csv").stdout.lstrip("\ufeff")
    changes = {row["url"].removeprefix(HOME): row["change"] for row in csv.DictReader(io.StringIO(table))}
    assert changes == {"dropped": "removed", "edited": "changed", "new": "added"}
    bulk = json_lines(work.focused("export", work.data, "--since", since, "--format", "elasticsearch").stdout)
    assert [len([line for line in bulk if action in line]) for action in ("index", "delete")] == [2, 1]

    site[""] = Reply(status=503)
    work.seeds(HOME, HOME + "new")
    assert "(HTTP 503), so the old one, of 32, stays" in work.crawl(server, "--fresh", RETRY_TIMES=0, expect=1).stderr
    assert len(work.items()) == 32


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        ("Posted 5 minutes ago, 1,204 views", "Posted 2 hours ago, 1,377 views", True),
        ("2026年3月1日 星期日 阅读：88", "2026年3月2日 星期一 阅读：140", True),
        ("广告：春季大促", "广告：新车上市", True),
        ("The pack holds 60 kWh.", "The pack holds 75 kWh.", False),
        ("Sunday, March 1, 2026 at 10:15 GMT", "Monday, March 2, 2026 at 11:40 GMT", True),
        ("Deadline: 2026-03-01", "Deadline: 2026-04-15", False),
        ("Doors open on Monday at 19:00", "Doors open on Friday at 20:30", False),
        ("报名截止：2026年3月1日", "报名截止：2026年4月15日", False),
        ("the record now stands at 2:01:09", "the record now stands at 2:00:35", False),
        ("He holds 500 shares", "He holds 900 shares", False),
        ("Version 1.2.3", "Version 1.2.4", False),
        ("价格：120元", "价格：99元", False),
        (text("a", sentences=2) + " It opens on March 3.", text("a", sentences=2) + " It opens on May 9.", False),
    ],
)
def test_what_counts_as_a_change(before, after, same):
    versions = [analyse(page("a", extra=f"<p>{line}</p>").encode(), {}, HOME) for line in (before, after)]
    assert versions[0].text != versions[1].text
    assert say_the_same(*versions) == same


def test_revisits_go_where_the_changes_are():
    world = {"pages": 200, "rounds": 40}
    turn, changes, fresh = (refreshes.simulate(policy, **world) for policy in ("round-robin", "changes", "freshness"))
    assert changes.found > 2.5 * turn.found and fresh.freshness > changes.freshness
