"""Has a release write its fixtures, as COMMIT.tar.xz in this folder.

    git clone . /tmp/release && git -C /tmp/release checkout COMMIT
    python -m tests.released.write /tmp/release

To add a release, run that with a Python that has the release's dependencies, and redis-server on the PATH. Then list
its crawls at the top of tests/test_released.py. If it stores something new, add a case to `CASES` first. Never write
an archive again to make a test pass: it stands for what users have on their disks.

An archive has a folder for each case, with the files as the release left them, and `reported.json`: what the release
said of them, what it had fetched, and the web as it was then and after one more round of changes. The only absolute
path in it is that of a temporary folder that is gone, so a crawl finds its topic as it does after any move.

Most of an archive's size is wordfreq's word frequencies, which each model holds. That data is under CC BY-SA 4.0.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

from benchmarks.redis_server import RedisServer
from benchmarks.server import Reply, Server
from tests.released import web

QUICK = ["-s", "DOWNLOAD_DELAY=0"]
QUERIES = ["lithium", "perovskite", '"holds its charge"', "cathode -cobalt", "锂电池", "battery site:news.test"]
# A worker is named after its machine.
SITECUSTOMIZE = "import socket\nsocket.gethostname = lambda: 'worker.test'\n"
PROJECT = {
    "scrapy.cfg": "[settings]\ndefault = own_settings\n",
    "own_settings.py": """ADDONS = {"focused.Addon": 0}
COMMANDS_MODULE = "focused.scrapy_app.commands"
SPIDER_MODULES = ["own_spiders"]
LOG_LEVEL = "WARNING"
DOWNLOAD_MAXSIZE = 50_000
DOWNLOAD_WARNSIZE = 0
RETRY_TIMES = 0
""",
    "own_spiders.py": """from focused import FocusedSpider


class ArticleSpider(FocusedSpider):
    name = "articles"
    label = "unsorted"

    def parse(self, response):
        yield {"heading": response.css("h1::text").get(), "label": self.label, "sizes": [len(response.body)]}
""",
}
ONTOLOGY = """@prefix : <http://things.test/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:things skos:prefLabel "Things"@en ; skos:narrower :battery, :football .
:football skos:prefLabel "Football"@en, "足球"@zh ; skos:altLabel "referee"@en, "orchestra"@en .
:battery skos:prefLabel "Battery"@en, "电池"@zh ; skos:narrower :electrode, :electrolyte, :lithium .
:electrode skos:prefLabel "Electrode"@en, "电极"@zh ; skos:narrower :cathode, :anode .
:cathode skos:prefLabel "Cathode"@en, "正极"@zh .
:anode skos:prefLabel "Anode"@en, "负极"@zh ; skos:altLabel "graphite"@en .
:electrolyte skos:prefLabel "Electrolyte"@en, "电解液"@zh .
:lithium skos:prefLabel "Lithium"@en, "锂电池"@zh .
"""
# This runs in the release.
REPORT = """
import dataclasses, json, sys
from focused import api

topic, data, queries, texts, others = json.load(sys.stdin)
collection = api.Collection(data)
items = [dataclasses.asdict(item) for item in collection.items()]
print(json.dumps({
    "items": items,
    "status": collection.status(100),
    "searches": {query: collection.search(query, count=100) for query in queries},
    "pages": [collection.page(url) for url in [*(item["url"] for item in items), "http://sport.test/"]],
    "explained": [collection.explain(item["url"]) for item in items],
    "others": [collection.explain(url) for url in others],
    "changes": list(collection.changes("2000")) if hasattr(collection, "changes") else None,
    "classified": dict(zip(texts, api.classify(topic, *texts, data=data))),
}))
"""


class Case:
    """One folder, in which the release is run as a user would."""

    def __init__(self, checkout, folder):
        self.checkout = checkout
        self.folder = folder
        # The first release had only samples, one process and links.
        self.first = not (checkout / "docs/refresh.md").exists()
        self.topic = "batteries"
        self.data = "data/batteries"
        self.edition = 0
        self.holds = lambda request: False
        self.fetched = []
        self.open = []
        self.more = {}
        self.more_web = {}
        self.queries = list(QUERIES)
        self.explained = []
        self.server = Server(self.answer)
        self.env = self.server.as_proxy() | {"PYTHONPATH": os.pathsep.join(map(str, [checkout, folder.parent]))}
        # Bytecode would hold the paths of this machine.
        self.env["PYTHONDONTWRITEBYTECODE"] = "1"
        folder.mkdir()
        found = self.python("-c", "import focused; print(focused.__file__)")
        assert Path(found.strip()).is_relative_to(checkout), found

    def site(self, later=0):
        return web.edition(self.edition + later, listings=not self.first) | self.more_web

    def answer(self, request):
        if self.holds(request):
            self.open.append(request.url)
            return Reply(wait=600)
        self.fetched.append(request.url)
        return web.answer(self.site(), request)

    def python(self, *words, given=None):
        command = [sys.executable, *words]
        options = {"cwd": self.folder, "env": self.env, "input": given, "text": True}
        return subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout

    def focused(self, *words):
        return self.python("-m", "focused", *words)

    def write(self, name, content):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, encoding="utf-8")

    def write_topic(self, on="positive", off="negative"):
        self.write("topics/batteries/seeds.txt", "\n".join(web.SEEDS))
        self.write("topics/batteries/topic.toml", "max_depth = 6\n")
        for number in range(10):
            language = ("en", "zh")[number % 2]
            self.write(f"topics/batteries/{on}/{number}.txt", web.text(number, "on", language))
            self.write(f"topics/batteries/{off}/{number}.txt", web.text(number, "off", language))

    def hold_some(self):
        """Leaves a page and a sitemap unanswered, with more waiting behind each."""

        def holds(request):
            answered = sum(url.startswith(f"http://{request.host}/") for url in self.fetched)
            last_sitemap = request.path in ("/a.xml", "/b.xml") and any(
                url.endswith(("/a.xml", "/b.xml")) for url in self.fetched
            )
            return last_sitemap or (request.host == "cells.test" and answered >= 6)

        self.holds = holds

    def kill_when_stuck(self, *commands):
        # The held requests must neither time out nor keep the other hosts waiting.
        settings = ["-s", "DOWNLOAD_TIMEOUT=600", "-s", "FOCUSED_PATIENCE=0"]
        processes = [
            subprocess.Popen([sys.executable, "-m", "focused", *words, *settings], cwd=self.folder, env=self.env)
            for words in commands
        ]
        try:
            while len(self.open) < (1 if self.first else 2) or time.monotonic() < self.server.log[-1].time + 4:
                assert all(process.poll() is None for process in processes)
                time.sleep(0.1)
        finally:
            for process in processes:
                process.kill()
                process.wait()

    def report(self):
        texts = [web.text("new", subject, language) for subject in ("on", "off") for language in ("en", "zh")]
        texts.append("The league reports a battery of lithium cells in the stadium, and a recipe for the season.")
        given = json.dumps([self.topic, self.data, self.queries, texts, self.explained])
        report = json.loads(self.python("-c", REPORT, given=given))
        report["graph"] = self.focused("export", self.data, "--format", "graph")
        report |= {"topic": self.topic, "data": self.data, "fetched": self.fetched, "open": self.open}
        return report | self.more | {"edition": self.edition, "web": self.site(), "later_web": self.site(later=1)}


def finished(case):
    """With verdicts that go against the model."""
    case.write_topic()
    case.focused("crawl", case.topic, *QUICK)
    give_verdicts(case)


def give_verdicts(case):
    verdicts = {"http://sport.test/2": "on", "http://cells.test/9": "off"}
    case.focused("review", case.data, *(f"--{side}={url}" for url, side in verdicts.items()))
    case.more["verdicts"] = verdicts


def killed(case):
    case.write_topic()
    case.hold_some()
    case.kill_when_stuck(["crawl", case.topic, *QUICK])


def refreshed(case):
    """With a taxonomy and a data pattern, so that each field of an item is filled."""
    case.write_topic("categories/energy/batteries", "categories/sport")
    case.write("topics/batteries/topic.toml", 'categories = ["energy"]\n')
    case.write("topics/batteries/pattern.toml", '[fields]\nheading = "css:h1"\n')
    case.focused("crawl", case.topic, *QUICK)
    case.edition = 1
    case.more["refresh"] = json.loads(case.focused("refresh", case.data, "--all", "--json", *QUICK))


def provisional(case):
    """From keywords alone, stopped by its budget. The topic is given by its path, so the model is with the crawl."""
    case.topic = "./batteries"
    case.focused("new", case.topic, "--keywords", "battery, lithium, cathode, 电池, 储能", "--seeds", *web.SEEDS)
    case.focused("crawl", case.topic, "--max-pages", "28", "-s", "DOWNLOAD_DELAY=0.3")
    assert (case.folder / case.data / "refitted/model.json").exists()


def varied(case):
    """By a spider of the user's own, with verdicts, a template, a split article, copies and many outcomes."""
    case.write_topic()
    case.write("topics/batteries/seeds.txt", "\n".join(web.SEEDS + web.VARIED_SEEDS))
    scope = 'languages = ["en", "zh"]\ndenied_urls = ["/tag/"]\ndenied_domains = ["denied.test"]\n'
    case.write("topics/batteries/topic.toml", scope)
    for name, content in PROJECT.items():
        case.write(name, content)
    case.more_web = web.varied()
    case.queries += ["zanzibar OR quokka", "site:volt.test"]
    unanswered = ["cells.test/dead", "cells.test/private", "odd.test/tag/cells", "denied.test/"]
    case.explained = [*case.site(), *(f"http://{url}" for url in unanswered)]
    case.explained = [url for url in case.explained if not url.endswith("/robots.txt")]
    case.more["scrapy"] = ["crawl", "articles", "-a", f"topic={case.topic}", "-a", "label=cells"]
    case.python("-m", "scrapy", *case.more["scrapy"], *QUICK)
    give_verdicts(case)


def ontology(case):
    """From a branch of an ontology, whose own file is gone."""
    case.write("things.ttl", ONTOLOGY)
    case.focused("new", case.topic, "--ontology", "things.ttl", "--concept", "Battery", "--seeds", *web.SEEDS)
    (case.folder / "things.ttl").unlink()
    case.queries += ["concept:electrode", "concept:正极 -concept:lithium"]
    case.focused("crawl", case.topic, *QUICK)


def distributed(case):
    """Two workers, both killed. What is reported is of their merged folders, and `team` is from Redis."""
    case.write_topic()
    case.focused("train", case.topic)
    case.hold_some()
    workers = ["data/first", "data/second"]
    # Uncompressed, so that it can be searched for paths.
    with RedisServer(case.folder.parent / "server", "--rdbcompression", "no") as redis:
        # The delay gives the slower worker time to get its share.
        settings = ["-s", f"REDIS_URL={redis.url}", "-s", "DOWNLOAD_DELAY=1", "-s", "CONCURRENT_REQUESTS=3"]
        case.kill_when_stuck(*(["crawl", case.topic, "--data", folder, *settings] for folder in workers))
        redis.client.save()
        case.more["team"] = json.loads(case.focused("status", case.topic, "--json", *settings[:2]))
    assert all(worker["pages"] for worker in case.more["team"]["team"]["workers"])
    (case.folder / "redis").mkdir()
    shutil.copy(case.folder.parent / "server/dump.rdb", case.folder / "redis")
    case.more["workers"] = workers


def multilingual(case):
    """One worker, which has collected every page of a site in five languages."""
    case.write("topics/batteries/seeds.txt", "http://tram.test/\nhttp://sport.test/\n")
    case.write("topics/batteries/keywords.txt", "tram\nBatterie\nаккумулятор\n")
    case.write("topics/batteries/topic.toml", "threshold = 0\n")
    case.more_web = web.multilingual() | {"http://sport.test/": web.page("sport", subject="off")}
    case.queries = ["Straßenbahnen", "аккумуляторы", "café"]
    with RedisServer(case.folder.parent / "multilingual-server", "--rdbcompression", "no") as redis:
        case.focused("crawl", case.topic, "-s", f"REDIS_URL={redis.url}", *QUICK)
        redis.client.save()
    (case.folder / "redis").mkdir()
    shutil.copy(case.folder.parent / "multilingual-server/dump.rdb", case.folder / "redis")


CASES = [killed, refreshed, provisional, varied, ontology, distributed, multilingual]
EARLIER_CASES = {
    "bf04c6d": [finished, killed],
    "ccb3802": [finished, killed, refreshed, provisional, distributed],
    "f90b62e": [killed, refreshed, provisional, varied, ontology, distributed],
    "3ae9881": [provisional, distributed, multilingual],
}


def run(make, case, kept):
    make(case)
    # Reading would fold a killed crawl's write-ahead log into its database.
    shutil.copytree(case.folder, kept)
    if "workers" in case.more:
        case.focused("merge", case.data, *case.more["workers"])
    (kept / "reported.json").write_text(json.dumps(case.report(), ensure_ascii=False, indent=1), encoding="utf-8")


def check_neutral(folder, checkout):
    words = [str(checkout), str(Path.cwd()), str(Path.home()), sys.prefix, f"{socket.gethostname()}:"]
    for file in filter(Path.is_file, folder.rglob("*")):
        for word in words:
            assert word.encode() not in file.read_bytes(), f"{file} holds {word}"


def without_owner(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main(checkout):
    commit = subprocess.check_output(["git", "rev-parse", "--short=7", "HEAD"], cwd=checkout, text=True).strip()
    with tempfile.TemporaryDirectory(prefix="focused-", dir="/tmp") as temporary:
        root = Path(temporary)
        (root / "sitecustomize.py").write_text(SITECUSTOMIZE)
        for make in EARLIER_CASES.get(commit, CASES):
            case = Case(checkout, root / make.__name__)
            with case.server:
                run(make, case, root / "kept" / make.__name__)
        check_neutral(root / "kept", checkout)
        with tarfile.open(Path(__file__).with_name(f"{commit}.tar.xz"), "w:xz", preset=9) as archive:
            for folder in sorted((root / "kept").iterdir()):
                archive.add(folder, folder.name, filter=without_owner)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
