"""`focused serve`: its JSON API, and who may use it. Every server here listens on loopback."""

import base64
import json
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from html import escape
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

from benchmarks.server import without_proxies
from focused.errors import FocusedError
from focused.records import Response
from focused.service.served import Retrainer
from focused.service.workspace import Workspace as ServedTopics
from focused.web.guard import token_for
from focused.web.server import address
from tests.pages import html, off, page, text
from tests.workspace import ROOT, Workspace, finish, wait_until

SEED, MARKUP_URL, DROPPED = "http://h0.test/0", "http://h0.test/markup", "http://h0.test/off0"
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'


def crawled(path, trained):
    """A finished crawl of both languages, with dropped pages, a dead link and a page whose text looks like markup."""
    web = {f"http://h0.test/en{number}": page(number) for number in range(12)}
    web |= {f"http://h1.test/zh{number}": page(number, language="zh") for number in range(3)}
    web |= {f"http://h0.test/off{number}": off(number) for number in range(3)}
    shown = escape(f"🔋🔋 {MARKUP} zeppelin")
    web[MARKUP_URL] = html(f"<main><p>{shown} {text('markup')}</p></main>", shown)
    web[SEED] = page("seed", *sorted(web.keys() - {MARKUP_URL}), (MARKUP_URL, shown), "http://h0.test/gone")
    web["http://h0.test/gone"] = Response(404)
    work = Workspace(path, trained)
    work.replay(web)
    return work


@contextmanager
def serving(*words, cwd=ROOT, env=None):
    """Gives the address that the command prints."""
    command = [sys.executable, "-m", "focused", "serve", "--port", "0", *words]
    process = subprocess.Popen(
        command, cwd=cwd, env=env or without_proxies(), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    try:
        yield process.stdout.readline().split()[-1]
    finally:
        process.terminate()
        finish(process)


@dataclass
class Client:
    url: str

    def send(self, path, headers=None, body=None):
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response

    def get(self, name, expect=200, **params):
        response = self.send(f"/api/{name}?{urlencode(params)}")
        assert response.status == expect, response.body
        return json.loads(response.body)

    def post(self, path, expect=200, **body):
        response = self.send(f"/api/{path}", {"Content-Type": "application/json"}, json.dumps(body))
        assert response.status == expect, response.body
        return json.loads(response.body)

    def verdict(self, url, verdict, **headers):
        body = json.dumps({"url": url, "verdict": verdict})
        return self.send("/api/verdict", {"Content-Type": "application/json"} | headers, body).status


@pytest.fixture(scope="module")
def collected(tmp_path_factory, trained):
    return crawled(tmp_path_factory.mktemp("served"), trained)


@pytest.fixture(scope="module")
def api(collected):
    with serving(collected.data) as url:
        yield Client(url)


@pytest.fixture(scope="module")
def empty_folder(tmp_path_factory):
    with serving(cwd=tmp_path_factory.mktemp("empty")) as url:
        yield Client(url)


def test_messages_are_in_chinese_for_a_browser_that_asks(api, empty_folder):
    def ask(client, path, **body):
        headers = {"Accept-Language": "ja, zh-CN;q=0.9, en;q=0.8", "Content-Type": "application/json"}
        return json.loads(client.send(f"/api/{path}", headers, json.dumps(body) if body else None).body)

    address = urlencode({"url": api.get("search", q="battery")["hits"][0]["url"]})
    assert ask(api, f"page?{address}")["reason"] == ask(api, f"explain?{address}")["reason"] == "得分达到了阈值"
    assert ask(api, "search?kind=blog")["error"].startswith("没有 页面类型 'blog'")
    assert ask(api, "nothing") == {"error": "没有这个地址"}
    seeds = ask(empty_folder, "new", name="cells", seeds=["http://a.test/", "ftp://a.test/"])
    assert seeds["error"] == "种子网址，第 2 行：'ftp://a.test/' 无法抓取：只能抓取 http 和 https。"
    # This one comes from a job's process.
    table = {"name": "rows.csv", "base64": base64.b64encode(b"text,label\nbattery cells,perhaps\n").decode()}
    error = ask(empty_folder, "new", name="cells", table=table)["error"]
    assert error.startswith("rows.csv，第 2 行：标签 'perhaps' 既不是")


def test_search_pages_and_filters(api):
    first, second = (api.get("search", site="h0.test", count=5, page=number) for number in (1, 2))
    assert (first["total"], first["pages"], second["page"]) == (14, 3, 2)
    assert len({hit["url"] for hit in first["hits"] + second["hits"]}) == 10
    assert {hit["host"] for hit in api.get("search", language="zh")["hits"]} == {"h1.test"}
    assert api.get("search", before="1960-01-01")["total"] == api.get("search", after="2190-01-01")["total"] == 0
    assert api.get("search", kind="article")["total"] > api.get("search", kind="thread")["total"] == 0
    assert "Unknown kind" in api.get("search", 400, kind="blog")["error"]
    (hit,) = api.get("search", q="zeppelin")["hits"]
    assert [hit["snippet"][start:end] for start, end in hit["marks"]] == ["zeppelin"]


def test_the_other_readers(api):
    assert api.get("similar", url=SEED)["hits"]
    assert MARKUP in api.get("page", url=MARKUP_URL)["text"]
    assert [step["url"] for step in api.get("explain", url=DROPPED)["path"]] == [SEED, DROPPED]
    assert set(api.get("hot")) == {"terms", "stories", "hubs", "sites"}
    assert len(api.get("review", count=2)["pages"]) == 2
    state = api.get("status", top=1)
    assert (len(state["hosts"]), state["curve"][-1][1]) == (1, state["items"])


@pytest.mark.parametrize(
    ("name", "params", "named"),
    [
        ("search", {"page": "0"}, "page"),
        ("search", {"page": "9" * 5000}, "page"),
        ("search", {"count": "²"}, "count"),
        ("search", {"after": "soon"}, "soon"),
        ("hot", {"top": "101"}, "top"),
        ("page", {}, "url"),
        ("page", {"url": " "}, "url is missing"),
        ("export", {"min_score": "high"}, "min_score must be a number"),
        ("explain", {"url": "http://h0.test/never"}, "never"),
    ],
)
def test_bad_parameters_get_a_sentence(api, name, params, named):
    assert named in api.get(name, expect=400, **params)["error"]


@pytest.mark.parametrize("query", ['"', "c++", "\u3000", "\0", "OR", "-", "(", "site:"])
def test_any_query_gets_results_or_a_sentence(api, query):
    assert api.send(f"/api/search?{urlencode({'q': query})}").status in (200, 400)


def test_bad_verdicts_are_refused(api):
    assert api.verdict(DROPPED, "maybe") == api.verdict(7, "on") == api.verdict("http://h0.test/never", "on") == 400
    for body in (b"", b"\xff", b"[]", json.dumps({"url": DROPPED})):
        assert api.send("/api/verdict", {"Content-Type": "application/json"}, body).status == 400
    assert api.verdict(DROPPED, "on", **{"Content-Type": "text/plain"}) == 415
    assert api.send("/api/verdict").status == 405
    assert api.get("review")["verdicts"] == 0


def test_only_its_own_names_and_pages_are_answered(api):
    for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:9000", "[::1]:9000"):
        assert api.send("/", {"Host": host}).status == 200
    for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test", "other.test@localhost", "localhost:x"):
        assert api.send("/api/hot", {"Host": host}).status in (400, 403), host
    for origin in ("http://other.test", "http://127.0.0.1:1", "null"):
        assert api.verdict(DROPPED, "on", Origin=origin) == 403
    assert api.send("/api/hot", {"Origin": api.url.rstrip("/")}).status == 200
    assert api.send("/api/hot", {"Sec-Fetch-Site": "cross-site"}).status == 403
    assert api.send("/", {"Sec-Fetch-Site": "cross-site"}).status == 200


@pytest.mark.parametrize(("path", "status"), [("/", 200), ("/api/page", 400), ("/static/../app.py", 404)])
def test_every_answer_has_the_policy(api, path, status):
    response = api.send(path)
    assert (response.status, response.headers["Referrer-Policy"]) == (status, "no-referrer")
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_a_verdict_is_learnt_and_can_be_undone(api):
    for verdict, outcome in (("on", "kept"), (None, "off topic")):
        assert api.verdict(DROPPED, verdict) == 200
        assert api.get("review")["learning"]
        wait_until(lambda: not api.get("status")["learning"])
        stored = api.get("page", url=DROPPED)
        assert (stored["verdict"], stored["outcome"]) == (verdict, outcome)


def test_bad_marks_store_nothing(api, collected):
    mark = {"url": "http://read.test/a", "verdict": "on", "title": "A", "text": "Some words."}
    for wrong, named in [
        ({"url": "file:///etc/hostname"}, "only http"),
        ({"text": " \n"}, "no text"),
        ({"text": "x" * 30_001}, "30,000"),
        ({"verdict": "off", "seed": True}, "on-topic"),
        ({"seed": "yes"}, "seed"),
    ]:
        assert named in api.post("mark", 400, **mark | wrong)["error"]
    for path in ("/api/mark", "/api/new"):
        for headers, status in [
            ({"Origin": "http://read.test"}, 403),
            ({"Content-Type": "text/plain"}, 415),
            ({"Content-Length": str(2**30)}, 413),
        ]:
            assert api.send(path, {"Content-Type": "application/json"} | headers, json.dumps(mark)).status == status
    assert api.get("review")["verdicts"] == 0


def test_a_mark_on_a_page_outside_the_crawl_is_learnt(api):
    before = api.get("page", url=DROPPED)["score"]
    api.post("mark", url="http://read.test/a", verdict="on", text=api.get("page", url=DROPPED)["text"])
    wait_until(lambda: not api.get("status")["learning"])
    assert api.get("page", url=DROPPED)["score"] > before
    assert api.post("mark", url="http://read.test/a?utm_source=x", verdict=None)["verdict"] is None
    assert api.get("review")["verdicts"] == 0


@pytest.mark.parametrize(
    ("form", "named"),
    [
        ({"name": "../up"}, "no path"),
        ({"name": "--help"}, "no path"),
        ({"like": ["/etc/hostname"]}, "a path"),
        ({"unlike": ["./README.md"]}, "a path"),
        ({"seeds": ["file:///etc/hostname"]}, "only http"),
        ({"like": ["http://h0.test/0"] * 101}, "100"),
        ({"keywords": "a\0"}, "Keywords"),
        ({"table": "README.md"}, "table must be a JSON object"),
        ({"like": "http://h0.test/0"}, "like must be a list"),
        ({"seeds": [1]}, "seeds.0 must be a string"),
        ({"table": {"name": "a.py", "base64": ""}}, ".csv"),
        ({"history": "History"}, "history"),
    ],
)
def test_a_new_topic_takes_no_path(empty_folder, form, named):
    assert named in empty_folder.post("new", 400, **{"name": "fine", "dry_run": True} | form)["error"]


def test_an_unknown_name_is_neither_topic_nor_crawl():
    with pytest.raises(FocusedError, match=r"Unknown topic 'nothing'.*no crawl"):
        ServedTopics("nothing")


def test_any_address_but_loopback_gets_a_token():
    assert not any(token_for(host, None) for host in ("127.0.0.1", "127.0.0.2", "::1", "localhost"))
    made = {token_for(host, given) for host in ("0.0.0.0", "::", "", "192.0.2.1", "box.test") for given in (None, "")}
    assert len(made) == 10 and all(len(token) >= 32 for token in made)
    assert token_for("0.0.0.0", "mine") == "mine"
    assert address("2001:db8::1", 80, "a+b") == "http://[2001:db8::1]:80/?token=a%2Bb"


def test_a_token_is_needed_everywhere(collected):
    with serving(collected.data, "--token", "open+sesame") as url:
        api = Client(url)
        for path in ("/", "/static/mark.js", "/api/mark", "/api/hot", "/api/hot?token=open", "/?token=%E9%94%99"):
            assert api.send(path).status == 401
        assert api.verdict(DROPPED, "on", Authorization="Bearer wrong") == 401
        window = api.send("/mark", {"Sec-Fetch-Site": "cross-site"})
        assert window.body == (ROOT / "focused/web/static/mark.html").read_bytes()
        assert "Set-Cookie" not in window.headers
        bearer = {"Authorization": "Bearer open+sesame"}
        assert api.send("/api/hot", bearer | {"Host": "box.test"}).status == 200
        assert api.send("/api/hot", bearer | {"Origin": "http://other.test"}).status == 403
        cookie, *flags = api.send(f"/?{urlsplit(url).query}").headers["Set-Cookie"].split("; ")
        assert {"HttpOnly", "SameSite=Strict"} <= set(flags)
        assert [api.send("/api/hot", {"Cookie": sent}).status for sent in (cookie, cookie[:-1])] == [200, 401]


def test_a_port_in_use_is_one_sentence(collected):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        (line,) = collected.focused("serve", "data", "--port", port, expect=1).stderr.splitlines()
    assert f"Port {port} is in use" in line


def test_learning_waits_for_a_pause_and_outlives_an_error():
    runs, release = [], threading.Event()

    def work():
        runs.append(threading.get_ident())
        release.wait(60)
        raise FocusedError("too few samples")

    learning = Retrainer(work, pause=0.2)
    for _ in range(5):
        learning.ask()
    wait_until(lambda: runs)
    learning.ask()
    assert learning.busy
    release.set()
    learning.close()
    assert len(runs) == 2 and len(set(runs)) == 1 and not learning.busy
