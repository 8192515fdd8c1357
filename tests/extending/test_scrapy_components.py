"""A user's own Scrapy project, whose components and settings work as Scrapy's docs say."""

import json
import subprocess
import sys
from itertools import pairwise

import pytest

from benchmarks.server import Reply, without_proxies
from focused.api import Collection
from tests.pages import html, off, page, text, tree
from tests.workspace import finish, json_lines

COMPONENTS = """
import json
from scrapy import Request, signals
from scrapy.exceptions import DropItem, IgnoreRequest
from scrapy.http import HtmlResponse
import focused.signals

class Downloads:
    def process_request(self, request):
        if request.url.endswith("/unwanted"):
            raise IgnoreRequest("not this one")
        if request.url.endswith("/replaced"):
            return Request("http://a.test/replacement")

    def process_response(self, request, response):
        if not isinstance(response, HtmlResponse):
            raise IgnoreRequest("only HTML")
        if advert := response.css("p.advert::text").get():
            raise IgnoreRequest(advert)
        return response.replace(body=response.text.replace("PLACEHOLDER", "filled"))

class Spiders:
    def process_spider_input(self, response):
        if response.url.endswith("/bad-input"):
            raise ValueError("bad input")

    async def process_spider_output(self, response, result):
        async for item in result:
            if response.url.endswith("/bad-output"):
                raise ValueError("bad output")
            if not response.url.endswith("/swallowed"):
                yield item

class Early:
    def process_item(self, item):
        if item["url"].endswith("/early") and item["score"] > 0.5:
            raise DropItem("too early")
        if item["url"].endswith("/broken"):
            raise KeyError("broken")
        item["fields"]["words"] = len(item["text"].split())
        return dict(item)

class Late:
    def process_item(self, item):
        if item["url"].endswith("/late"):
            raise DropItem("too late")
        return item

class Proxy:
    @classmethod
    def from_crawler(cls, crawler):
        middleware = cls()
        middleware.proxy = crawler.settings["MY_PROXY"]
        return middleware

    def process_request(self, request):
        request.meta["proxy"] = self.proxy

class Watch:
    @classmethod
    def from_crawler(cls, crawler):
        watch = cls()
        watch.crawler, watch.seen = crawler, {"judged": {}, "refits": []}
        crawler.signals.connect(watch.judged, focused.signals.page_judged)
        crawler.signals.connect(watch.refitted, focused.signals.model_refitted)
        crawler.signals.connect(watch.stopped, signals.engine_stopped)
        return watch

    def judged(self, url, score, outcome):
        self.seen["judged"][url] = outcome

    def refitted(self, pages):
        self.seen["refits"].append(pages)

    def stopped(self):
        print(json.dumps(self.seen | {"stats": self.crawler.stats.get_stats()}, default=str))
"""
SPIDERS = """
from decimal import Decimal
import scrapy
from focused import FocusedSpider

class Shop(FocusedSpider):
    name = "shop"
    start_urls = ["http://a.test/"]
    allowed_domains = ["a.test"]
    custom_settings = {"USER_AGENT": "shopper/1"}

    def __init__(self, currency="EUR", **arguments):
        super().__init__(**arguments)
        self.currency = currency

    def parse(self, response):
        if hidden := response.xpath("//*/@data-next").get():
            yield response.follow(hidden)
        yield {"price": Decimal(response.css("footer b::text").get()), "currency": self.currency}

class Rows(FocusedSpider):
    name = "rows"

    def parse(self, response):
        for row in response.css("footer tr"):
            yield {"cell": row.css("td::text").get()}
        if response.url.endswith("/two"):
            yield {"a": 1}
            yield {"b": 2}

class Plain(scrapy.Spider):
    name = "plain"
    start_urls = ["http://a.test/"]

    def parse(self, response):
        yield {"agent": response.request.headers["User-Agent"].decode()}
"""


@pytest.fixture
def scrapy(work):
    """Runs `scrapy crawl` in a project that has nothing of the crawler but the add-on."""
    (work.path / "scrapy.cfg").write_text("[settings]\ndefault = settings\n")
    (work.path / "settings.py").write_text(
        'ADDONS = {"focused.Addon": 0}\nSPIDER_MODULES = ["spiders"]\nDOWNLOAD_DELAY = 0\nLOG_LEVEL = "WARNING"\n'
        'EXTENSIONS = {"components.Watch": 0}\n'
    )
    (work.path / "components.py").write_text(COMPONENTS)
    (work.path / "spiders.py").write_text(SPIDERS)

    def crawl(server, spider="focused", *flags, **options):
        options = {"topic": work.topic, "data": work.data} | options
        pairs = ((name, json.dumps(value) if isinstance(value, dict) else value) for name, value in options.items())
        words = [word for name, value in pairs for word in ("-s" if name.isupper() else "-a", f"{name}={value}")]
        command = [sys.executable, "-m", "scrapy", "crawl", spider, *words, *flags]
        env = server.as_proxy() if server else without_proxies()
        done = subprocess.run(command, cwd=work.path, env=env, capture_output=True, text=True, timeout=100, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[0]) | {"log": done.stderr}

    return crawl


def test_any_component_may_drop_a_page_or_raise(work, serve, scrapy):
    dropping = ["unwanted", "replaced", "advert", "bad-input", "bad-output", "swallowed", "early", "broken"]
    web = {f"http://a.test/{name}": page(name) for name in [*dropping, "late", "replacement", "beyond", "secret"]}
    web["http://a.test/"] = page("home", *dropping, "/late", "/other", "/secret", extra="<p>A PLACEHOLDER word.</p>")
    web["http://a.test/early"] = page("early", "/beyond")
    web["http://a.test/other"] = off("other")
    web["http://a.test/advert"] = html(f"<p class=advert>镕炉广告</p><p>{text(1, language='zh')}</p>").encode("gbk")
    web["http://a.test/robots.txt"] = Reply("User-agent: *\nDisallow: /secret", headers={"Content-Type": "text/plain"})
    server = serve(web)
    work.seeds("http://a.test/")
    seen = scrapy(
        server,
        "focused",
        "-O",
        "items.jsonl",
        DOWNLOADER_MIDDLEWARES={"components.Downloads": 500},
        SPIDER_MIDDLEWARES={"components.Spiders": 500},
        ITEM_PIPELINES={"components.Early": 15, "components.Late": 300},
    )

    why = {name: work.explain(f"http://a.test/{name}") for name in dropping}
    assert {one["outcome"] for one in why.values()} == {"dropped"}
    said = {"unwanted": "not this one", "advert": "镕炉广告", "bad-input": "bad input", "bad-output": "bad output"}
    for name, words in (said | {"early": "too early", "broken": "KeyError"}).items():
        assert words in why[name]["reason"]
    fetched = server.pages()
    assert len(fetched) == len(set(fetched)) and not {"http://a.test/unwanted", "http://a.test/secret"} & set(fetched)
    assert work.status()["paused_hosts"] == [] and work.status()["stopped"] == "no link is left"

    items = work.items()
    assert sorted(items) == [f"http://a.test/{name}" for name in ("", "beyond", "late", "replacement")]
    home = items["http://a.test/"]
    assert "A filled word." in home.text and home.fields == {"words": len(home.text.split())}
    fed = {item["url"] for item in json_lines((work.path / "items.jsonl").read_text())}
    assert fed == items.keys() - {"http://a.test/late"}

    assert seen["judged"] == dict.fromkeys(items, "kept") | {"http://a.test/other": "off topic"}
    stats = {name.removeprefix("focused/"): value for name, value in seen["stats"].items() if "focused/" in name}
    outcomes = {"kept": 4, "dropped": 8, "off topic": 1, "robots.txt": 1}
    counted = {f"outcomes/{outcome}": count for outcome, count in outcomes.items()}
    assert stats == {"pages": 11, "items": 4, "harvest": 0.3636, "refits": 0} | counted


@pytest.mark.parametrize("workers", [False, True])
def test_a_subclass_adds_fields_that_are_stored_exported_and_refreshed(work, serve, scrapy, request, workers):
    def priced(name, price, *targets, **options):
        return page(name, *targets, **options).replace("</body>", f"<footer><b>{price}</b></footer></body>")

    web = {
        "http://a.test/": priced("home", "1.50", "/free", "/other", "http://b.test/", extra="<i data-next=/hid></i>"),
        "http://a.test/hid": priced("hid", "7"),
        "http://a.test/free": page("free"),
        "http://a.test/other": priced("other", "3", subject="off"),
    }
    server = serve(web)
    (work.topic / "seeds.txt").unlink()
    flags = []
    if workers:
        request.getfixturevalue("start_redis")
        with (work.path / "settings.py").open("a") as settings:
            settings.write('COMMANDS_MODULE = "focused.scrapy_app.commands"\n')
        flags = ["--workers", "2"]
    seen = scrapy(server, "shop", *flags, currency="CNY")
    assert {request.headers["user-agent"] for request in server.log} == {"shopper/1"} and not server.pages("b.test")
    assert {url: item.fields for url, item in work.items().items()} == {
        "http://a.test/": {"price": "1.50", "currency": "CNY"},
        "http://a.test/hid": {"price": "7", "currency": "CNY"},
        "http://a.test/free": {},
    }
    assert "Spider error processing <GET http://a.test/free>" in seen["log"]

    collection = Collection(work.data)
    collection.set_verdict("http://a.test/other", "on")
    assert collection.catch_up() and work.items()["http://a.test/other"].fields["price"] == "3"
    if workers:
        return
    web["http://a.test/hid"] = priced("hid", "8")
    web["http://a.test/free"] = Reply(status=304)
    report = json_lines(work.focused("refresh", work.data, "--all", "--json", server=server).stdout)[-1]
    assert report["changed"] == ["http://a.test/hid"]
    exported = {item["url"]: item["fields"] for item in json_lines(work.focused("export", work.data).stdout)}
    assert exported["http://a.test/hid"] == {"price": "8", "currency": "CNY"}
    (work.path / "scrapy.cfg").unlink()
    assert "crawled by the spider 'shop'" in work.focused("refresh", work.data, server=server, expect=1).stderr


def test_all_that_a_spider_yields_is_kept(work, serve, scrapy):
    def with_rows(name, cells, *targets):
        rows = "".join(f"<tr><td>{cell}</td></tr>" for cell in cells)
        return page(name, *targets).replace("</body>", f"<footer><table>{rows}</table></footer></body>")

    cells = [f"zinc{letter}" for letter in "lkjihgfedcba"]
    web = {"http://a.test/": with_rows("home", cells, "/one", "/two"), "http://a.test/two": page("two")}
    web["http://a.test/one"] = with_rows("one", ["only"])
    server = serve(web)
    work.seeds("http://a.test/")
    scrapy(server, "rows", "-O", "items.jsonl")
    fed = json_lines((work.path / "items.jsonl").read_text())
    assert fed == json_lines(work.focused("export", work.data).stdout)
    assert {item["url"]: (item["fields"], item["records"]) for item in fed} == {
        "http://a.test/": ({}, [{"cell": cell} for cell in cells]),
        "http://a.test/one": ({"cell": "only"}, []),
        "http://a.test/two": ({"a": 1, "b": 2}, [{"a": 1}, {"b": 2}]),
    }
    assert [hit["url"] for hit in Collection(work.data).search("zinch")["hits"]] == ["http://a.test/"]
    rows = Collection(work.data).records(sort="cell")
    assert [row["cell"] for row in rows] == ["only", *sorted(cells), None, None]

    web["http://a.test/"] = with_rows("home", cells[1:], "/one", "/two")
    report = json_lines(work.focused("refresh", work.data, "--all", "--json", server=server).stdout)[-1]
    assert report["changed"] == ["http://a.test/"] and len(work.items()["http://a.test/"].records) == 11


def test_the_add_on_leaves_other_spiders_alone(work, serve, scrapy):
    seen = scrapy(serve({"http://a.test/": page(1)}), "plain", "-O", "plain.jsonl")
    assert json.loads((work.path / "plain.jsonl").read_text())["agent"].startswith("Scrapy/")
    assert not any(name.startswith("focused/") for name in seen["stats"])


def test_a_proxy_in_meta_the_cache_and_closespider(work, serve, scrapy):
    server = serve(tree(30))
    own = {"DOWNLOADER_MIDDLEWARES": {"components.Proxy": 100}, "MY_PROXY": server.url, "HTTPCACHE_ENABLED": True}
    seen = scrapy(None, **own, CLOSESPIDER_ITEMCOUNT=5, JOBDIR="job", DEPTH_LIMIT=1)
    assert seen["stats"]["finish_reason"] == "closespider_itemcount" and 5 <= len(work.items()) <= 7
    assert "JOBDIR keeps only spider.state" in seen["log"] and "DEPTH_LIMIT has no effect" in seen["log"]
    scrapy(None, **own, JOBDIR="job")
    assert len(work.items()) == len(server.pages()) == 30

    # A cached answer costs its host no delay, or this would time out.
    asked = len(server.log)
    scrapy(None, **own, data=work.path / "again", DOWNLOAD_DELAY=60, FOCUSED_DOMAIN_DELAY=0)
    assert len(list(Collection(work.path / "again").items())) == 30 and len(server.log) == asked


def test_autothrottle_follows_a_hosts_latency(work, serve):
    web = tree(3)
    server = serve(lambda request: Reply(web(request) or "", wait=0.1))
    settings = {"AUTOTHROTTLE_START_DELAY": 0, "AUTOTHROTTLE_TARGET_CONCURRENCY": 0.2}
    finish(work.start(server, AUTOTHROTTLE_ENABLED=True, **settings))
    assert len(server.log) == 4 and min(after.time - before.time for before, after in pairwise(server.log)) > 0.45


def test_a_refit_is_signalled(work, serve, scrapy):
    for sample in [*(work.topic / "negative").iterdir(), *sorted((work.topic / "positive").iterdir())[3:]]:
        sample.unlink()
    seen = scrapy(serve(tree(20)))
    assert seen["stats"]["focused/refits"] == len(seen["refits"]) in (1, 2)
    assert 16 <= seen["refits"][0] <= seen["refits"][-1] == 20
