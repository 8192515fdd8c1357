"""`focused serve` as a service: jobs, kills, schedules, webhooks, feeds, tokens and the API's description."""

import hashlib
import hmac
import io
import json
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import datetime

import psutil
import pytest
from lxml import etree
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.server import Reply
from focused.errors import FocusedError
from focused.export.formats import FORMATS
from focused.service.workspace import Workspace as ServedTopics
from focused.storage.folder import DataFolder
from focused.topic.options import read_options
from focused.topic.schedule import trigger_of
from focused.web.guard import Tokens
from focused.web.routes import ROUTES
from focused.web.server import make_app
from tests.crawling.test_refresh import HOME, Site
from tests.pages import html, page, text, tree
from tests.service.test_serve import Client, serving
from tests.workspace import ROOT, finish, wait_until

QUICK = "[settings]\nDOWNLOAD_DELAY = 0\nRETRY_TIMES = 0\n"


def jobs_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if "focused.service.job" in (words := process.cmdline()) and words[-1].startswith(str(folder)):
                found.append((process, process.ppid()))
    # A program that a job starts has the job's command line for its first instant.
    pids = {process.pid for process, _ in found}
    return [process for process, parent in found if parent not in pids]


@pytest.fixture
def project(tmp_path, trained):
    """A folder with the topic `cells`, trained. No job outlives the test."""
    shutil.copytree(trained / "topic", tmp_path / "topics" / "cells")
    shutil.copytree(trained / "data" / "model", tmp_path / "models" / "cells")
    (tmp_path / "topics/cells/topic.toml").write_text(f"# Mine\n{QUICK}")
    yield tmp_path
    for job in jobs_in(tmp_path):
        job.kill()


@contextmanager
def service(project, web, *words, **env):
    with serving("cells", *words, cwd=project, env=web.as_proxy() | env) as address:
        yield Client(address)


def until_it_is(api, state):
    wait_until(lambda: api.get("job")["state"] == state)
    return api.get("job")


def slowly(answer, wait=0.03):
    return lambda request: Reply(body, wait=wait) if isinstance(body := answer(request), str) else body


def test_a_topic_is_crawled_paused_extended_edited_exported_and_deleted(project, serve):
    web = serve(slowly(tree(400)))
    with service(project, web) as api:
        assert [(one["name"], one["state"]) for one in api.get("topics")["topics"]] == [("cells", "new")]
        assert api.post("crawl", more_pages=150)["state"] == "running"
        assert (
            "running" in api.post("crawl", 409)["error"]
            and "running" in api.post("delete", 409, confirm="cells")["error"]
        )
        wait_until(lambda: len(web.pages()) > 10)
        assert api.get("status")["run"]["seconds_left"] is not None
        api.post("pause")
        assert 10 < until_it_is(api, "paused")["pages"] < 150
        assert "no such day" in api.post("settings", 400, options={"schedule": "0 9 31 2 *"})["error"]
        assert "options" in api.post("settings", 400, schedule="6h")["error"]
        assert "WEBHOOK_SECRET" in api.post("settings", options={"webhook": f"{web.url}/hook"})["notices"][0]
        api.post("settings", options={"refresh_pages": 2, "webhook": None})
        api.post("refresh")
        after = until_it_is(api, "paused")
        assert (after["job"], after["last_job"]["kind"], after["max_pages"]) == ("crawl", "refresh", 150)
        api.post("crawl")
        assert until_it_is(api, "finished")["pages"] == 150
        why = api.get("explain", url=api.get("status")["best_links"][0]["url"])
        assert why["waits_for_more_pages"] and why["reason"] == "the page budget is spent"

        before = (project / "topics/cells/topic.toml").read_text()
        assert (
            api.post("settings", 400, seeds="http://new.test/", options={"denied_urls": ["("]})["field"]
            == "denied_urls"
        )
        assert api.post("settings", 400, seeds="not a URL", options={"max_depth": 1})["field"] == "seeds"
        assert "Unknown option" in api.post("settings", 400, options={"classifier": "os.system"})["error"]
        assert (project / "topics/cells/topic.toml").read_text() == before and "# Mine" in before
        assert "new.test" not in api.get("settings")["seeds"]
        api.post("settings", keywords="电池: 2", options={"denied_urls": ["[13579]$"]})
        fetched = len(web.pages())
        api.post("crawl", more_pages=10)
        assert until_it_is(api, "finished")["pages"] == 160
        assert [int(url[-1]) % 2 for url in web.pages()[fetched:]] == [0] * 10

        for kind in FORMATS:
            download = api.send(f"/api/export?format={kind}")
            assert download.status == 200 and len(download.body) > 1000, kind
            assert "cells." in download.headers["Content-Disposition"]
        items = api.get("job")["items"]
        # The pages that are now denied have left the collection.
        assert items == len({url for url in web.pages() if url[-1] not in "13579"}) > 50
        assert len(zipfile.ZipFile(io.BytesIO(api.send("/api/export?format=markdown").body)).namelist()) >= items
        assert api.post("delete", 400, confirm="other")["field"] == "confirm"
        api.post("delete", confirm="cells")
        assert api.get("topics")["topics"] == [] and api.get("topic")["name"] is None
    assert not [path for path in project.rglob("*") if path.is_file()]


@pytest.mark.parametrize("kind", ["crawl", "refresh"])
def test_killing_the_server_a_job_or_both_loses_nothing(project, serve, kind):
    size = 240
    answer = tree(size)
    web = serve(answer)
    if kind == "refresh":
        command = [sys.executable, "-m", "focused", "crawl", "cells"]
        finish(subprocess.Popen(command, cwd=project, env=web.as_proxy(), stdout=-1, stderr=-1, text=True))
        web.log.clear()
    web.answer = slowly(lambda request: (body := answer(request)) and body.replace("</p>", " And zeppelins.</p>"))
    servers = []
    most_at_once = [0]
    watching = threading.Event()

    def start():
        command = [sys.executable, "-m", "focused", "serve", "cells", "--port", "0"]
        servers.append(subprocess.Popen(command, cwd=project, env=web.as_proxy(), stdout=-1, stderr=-3, text=True))
        return Client(servers[-1].stdout.readline().split()[-1])

    def watch():
        while not watching.wait(0.1):
            most_at_once[0] = max(most_at_once[0], len(jobs_in(project)))

    def some_more_pages():
        goal = len(web.pages()) + 25
        wait_until(lambda: len(web.pages()) >= goal)

    threading.Thread(target=watch, daemon=True).start()
    try:
        start().post(kind)
        some_more_pages()
        jobs_in(project)[0].kill()
        some_more_pages()
        servers[0].kill()
        some_more_pages()
        assert start().get("job")["state"] == "running"
        servers[1].kill()
        jobs_in(project)[0].kill()
        # Two servers find the dead job, and only one resumes it.
        api, _ = start(), start()
        assert until_it_is(api, "finished")["items"] == size == api.get("search", q="zeppelins")["total"]
    finally:
        watching.set()
        for server in servers:
            server.kill()
            server.communicate()
    assert most_at_once == [1]
    if kind == "crawl":
        assert sum(Counter(web.pages()).values()) <= size + 2


def test_scheduled_refreshes_feed_a_saved_search_and_a_signed_webhook(project, serve):
    site = Site("a", "b", "c")
    refusals = [Reply(status=503)]
    web = serve(lambda request: (refusals.pop() if refusals else "") if request.host == "hook.test" else site(request))
    (project / "topics/cells/seeds.txt").write_text(HOME)
    options = f'schedule = "1s"\nwebhook = "http://hook.test/x"\n{QUICK}USER_AGENT = "mine/1"\n'
    (project / "topics/cells/topic.toml").write_text(options)

    def events(name):
        return [json.loads(one.body) for one in web.log if one.headers.get("x-focused-event") == name]

    with service(project, web, FOCUSED_WEBHOOK_SECRET="sesame") as api:
        api.post("searches", name="Air <ships>", q="zeppelin")
        api.post("crawl")
        wait_until(lambda: len(events("items.added")) == 2)
        site["new"] = html(f"<p>zeppelin {text('new')}</p>", "A &lt;b&gt;zeppelin&#1;")
        site.link("a", "b", "c", "new")
        wait_until(lambda: len(events("items.added")) == 3)
        feed = etree.fromstring(api.send("/feed?name=Air+%3Cships%3E").body)
        assert [title.text for title in feed.iter("{*}title")] == ["cells: Air <ships>", "A <b>zeppelin"]
        wait_until(lambda: events("yield.zero"))
        site |= dict.fromkeys(["", "a", "b", "c", "new"], Reply(status=500))
        wait_until(lambda: events("run.failed") and api.get("job")["stale"])
        api.post("settings", options={"schedule": None})
        wait_until(lambda: not jobs_in(project) and api.get("job")["state"] == "failed")
        families = text_string_to_metric_families(api.send("/metrics").body.decode())
        figures = {sample.name: sample.value for family in families for sample in family.samples}
        assert (figures["focused_items"], figures["focused_failed"], figures["focused_failing_hosts"]) == (4, 1, 1)

    refused, first, second = events("items.added")
    assert refused == first and first["count"] == 3 and [item["url"] for item in second["items"]] == [HOME + "new"]
    assert len(events("yield.zero")) == 1 and "Most pages could not be checked" in events("run.failed")[0]["error"]
    for request in web.log:
        if request.host == "hook.test":
            digest = hmac.new(b"sesame", request.body, hashlib.sha256).hexdigest()
            assert request.headers["x-focused-signature"] == f"sha256={digest}"
        else:
            assert request.headers["user-agent"] == "mine/1"


def test_a_reader_can_search_and_nothing_else(project, serve):
    with service(project, serve({}), "--token", "owner", "--read-token", "guest") as api:
        for route in ROUTES:
            headers = {"Content-Type": "application/json"}
            body = "{}" if route.method == "POST" else None
            anonymous = api.send(route.path, headers, body).status
            reader = api.send(route.path, headers | {"Authorization": "Bearer guest"}, body).status
            assert anonymous == (200 if route.path == "/healthz" else 401), route
            assert (reader == 403) == (route.access == "full"), route
        assert api.get("topics", token="guest") == {"topics": [{"name": "cells", "items": 0, "crawled": False}]}
        assert api.get("job", token="owner")["state"] == "new"
    readable = {route.path.rpartition("/")[2] for route in ROUTES if route.access == "reader"}
    assert readable == {
        *"topics topic search similar records categories page reading searches feed openapi.json".split()
    }
    assert all(route.method == "GET" for route in ROUTES if route.access != "full")


def test_the_openapi_description_has_every_route_and_the_docs_do(project, serve, monkeypatch):
    with service(project, serve({})) as api:
        description = api.get("openapi.json")
    validate(description)
    described = {(method.upper(), path) for path, methods in description["paths"].items() for method in methods}
    monkeypatch.chdir(project)
    routes = make_app(ServedTopics(None), Tokens(), {}).router.routes()
    served = {(route.method, route.resource.canonical) for route in routes if route.method != "HEAD"}
    assert {one for one in served if not re.fullmatch("/|/mark|/static/.*", one[1])} == described
    assert described == set(re.findall(r"`(GET|POST) (/[\w/.]+)`", (ROOT / "docs" / "json-api.md").read_text()))


def test_a_crawl_waits_for_the_servers_learning_and_a_server_for_a_crawls_training(work, serve):
    folder = DataFolder(work.data)
    with folder.briefly(), folder.claim(work.topic):
        crawl = work.start(serve(tree(3)))
        assert "Waiting for" in crawl.stderr.readline()
    finish(crawl)
    assert len(work.items()) == 3

    later = DataFolder(work.path / "later")
    opened = []
    with later.starting():
        (server := threading.Thread(target=lambda: opened.append(ServedTopics(str(later.path))))).start()
        server.join(4)
        work.replay({"http://h0.test/0": page(0)}, data=later.path)
    server.join()
    assert opened[0].default.collection().search("")["total"] == 1


@pytest.mark.parametrize(
    ("schedule", "due"),
    [
        ("0 3 * * 0", "2026-03-08 03:00"),
        ("0 3 * * 7", "2026-03-08 03:00"),
        ("0 3 * * 6-7", "2026-03-07 03:00"),
        ("0 3 * * fri", "2026-03-06 03:00"),
        ("0 3 * * sun-tue", "2026-03-08 03:00"),
        ("0 3 20 * 5", "2026-03-06 03:00"),
        ("daily", "2026-03-05 03:00"),
        ("90m", "2026-03-04 13:30"),
    ],
)
def test_a_schedule_means_what_it_does_to_cron(schedule, due):
    wednesday = datetime(2026, 3, 4, 12).astimezone()
    fires = trigger_of(schedule, wednesday.timestamp()).get_next_fire_time(None, wednesday)
    assert f"{fires.astimezone():%Y-%m-%d %H:%M}" == due


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ('schedule = "often"', "crontab"),
        ('schedule = "61 * * * *"', "schedule can't be"),
        ("max_disk = 20", "with its unit"),
        ("download_delay = 2", r"below a line that says \[settings\]"),
        ('[settings]\nITEM_PIPELINES = "os.system"', "not among the settings"),
        ('[settings]\nREDIS_URL = "redis://db/?password=secret"', "not among the settings"),
        ('webhook = "ftp://me:secret@hook.test"', "only http"),
    ],
)
def test_bad_options_are_named(tmp_path, written, cause):
    (file := tmp_path / "topic.toml").write_text(written)
    with pytest.raises(FocusedError, match=cause) as raised:
        read_options(file, {})
    assert "secret" not in str(raised.value)
