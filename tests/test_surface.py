"""The public interface as it was released. Additions pass; a removal or a changed default fails.

Add to these lists at each release, and never take from them. Only public names are used, but for `Options`,
which holds the options' defaults.
"""

import dataclasses
import inspect
import json
import re
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pyarrow.parquet
import pytest
from scrapy.settings import Settings
from scrapy.spiderloader import SpiderLoader
from scrapy.utils.misc import load_object

from focused import api
from focused.topic.options import Options
from tests.released.unpacked import answers, fetch, focused, start, unpack
from tests.workspace import finish, json_lines

# Arguments in order, with ? if they are optional and ... if they repeat; then flags, with = if they take a value,
# and any default after that.
COMMANDS = {
    "new": (
        "NAME",
        "--like= --unlike= --keywords= --seeds= --table= --taxonomy= --want= --bookmarks= --folder= --history= "
        "--words= --site= --schema= --field= --regex= --language= --records= -y --yes --dry-run -s= --set= --json",
    ),
    "train": ("TOPIC", "--data= --retry --dry-run -s= --set= --json"),
    "classify": ("TOPIC FILE...", "--data= -s= --set= --json"),
    "fields": ("DATA URL? NAME=VALUE?...", "--names= --json"),
    "evaluate": ("TOPIC", "--model= --plot= --json"),
    "crawl": (
        "TOPIC",
        "--max-pages= --data= --strategy= --precision= --replay= --fresh --workers= -a= -s= --set= -o= --output= -O= "
        "--overwrite-output= --json",
    ),
    "refresh": ("DATA", "--all --max-pages=1000 --favour=changes --every= --workers= -a= -s= --set= --json"),
    "status": ("DATA...", "--top=10 --plot= -s= --set= --json"),
    "explain": ("DATA URL", "--json"),
    "search": ("DATA QUERY?...", "--like= --all --sort= --page=1 --count=10 --json"),
    "hot": ("DATA", "--top=10 --json"),
    "review": ("DATA", "--on= --off= --undo= --count=10 --only= --json"),
    "serve": ("DATA?", "--host=127.0.0.1 --port=8300 --token= -s= --set="),
    "export": (
        "DATA",
        "--format= -o= -O= --output= --min-score= --max-score= --after= --before= --host= --language= --category= "
        "--since= --precision= --query= --chunk-overlap= --plain-text --records --json",
    ),
    "merge": ("OUT DATA...", "--topic= --json"),
}

# As -a takes them. An empty list is the empty string.
OPTION_DEFAULTS = {
    "max_pages": "1000",
    "until": "budget",
    "allowed_domains": "",
    "denied_domains": "",
    "allowed_urls": "",
    "denied_urls": "",
    "same_site": "false",
    "languages": "",
    "kinds": "",
    "strategy": "adaptive",
    "copies": "merge",
    "records": "",
    "classifier": "",
    "link_scorer": "",
    "semantic": "",
    "sitemaps": "true",
    "search_forms": "false",
    "render": "true",
    "render_urls": "",
    "captions": "false",
    "transcribe": "",
    "transcribe_size": "30",
    "transcribe_time": "5m",
    "ocr": "false",
    "ocr_pages": "20",
    "ocr_time": "2m",
    "about": "",
    "llm_calls": "200",
    "engines": "",
    "max_queries": "20",
    "schedule": "",
    "refresh_pages": "1000",
    "webhook": "",
}
UNSET_OPTIONS = "max_items max_time max_depth max_pages_per_host max_disk threshold precision processes"
DEFAULT_EXTRACTOR = "thorough"
EVERY_OPTION = """
max_pages = 50
max_items = 40
max_time = "30m"
max_depth = 5
max_pages_per_host = 30
allowed_domains = ["cells.test"]
denied_domains = ["sport.test"]
allowed_urls = ['/']
denied_urls = ['/tag/']
same_site = true
languages = ["zh", "en"]
threshold = 0.5
strategy = "bfs"
copies = "keep"
records = ""
extractor = "thorough"
semantic = ""
sitemaps = false
search_forms = true
render = false
render_urls = []
categories = ["energy"]
bookmark_folders = []
history_words = []
history_sites = []
"""

SETTINGS_MODULE = "focused.scrapy_app.settings"
# A running crawl has other values for these, as it keeps to them itself and not through Scrapy's downloader.
PACE_DEFAULTS = {"DOWNLOAD_DELAY": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
SETTING_DEFAULTS = {
    "DOWNLOAD_DELAY_JITTER": 0,
    "CONCURRENT_REQUESTS": 64,
    "ROBOTSTXT_OBEY": True,
    "RETRY_TIMES": 2,
    "REDIRECT_MAX_TIMES": 20,
    "DOWNLOAD_TIMEOUT": 30,
    "DOWNLOAD_MAXSIZE": 10_485_760,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DNSCACHE_SIZE": 10_000,
    "DNS_TIMEOUT": 5,
    "LOG_LEVEL": "WARNING",
    "FEED_EXPORT_ENCODING": "utf-8",
    "FOCUSED_DOMAIN_DELAY": None,
    "FOCUSED_DOMAIN_CONCURRENCY": None,
    "FOCUSED_PATIENCE": 5,
    "FOCUSED_MAX_WAIT": 600,
    "FOCUSED_OUTAGE_WAIT": 120,
    "FOCUSED_ROBOTS_EXPIRY": 86_400,
    "FOCUSED_PRIVATE_HOSTS": [],
    "FOCUSED_DNS_SERVERS": [],
    "FOCUSED_MIN_BODY_SCORE": 0,
    "FOCUSED_WORKER_TIMEOUT": 30,
    "FOCUSED_REDIS_WAIT": 3_600,
    "FOCUSED_RENDER_TABS": 4,
    "FOCUSED_RENDER_TIMEOUT": 30,
    "FOCUSED_RENDER_REQUESTS": 100,
    "FOCUSED_COOKIES_FILE": None,
    "FOCUSED_HEADERS_FILE": None,
    "FOCUSED_LOGIN_HOSTS": [],
}
# What a user's settings hold if they spell out the released components, to add their own among them.
COMPONENTS = {
    "SPIDER_MODULES": ["focused.scrapy_app.spiders"],
    "COMMANDS_MODULE": "focused.scrapy_app.commands",
    "SCHEDULER": "focused.scrapy_app.scheduler.FrontierScheduler",
    "ITEM_PIPELINES": {
        "focused.scrapy_app.pipelines.ScorePipeline": 10,
        "focused.scrapy_app.pipelines.FeedbackPipeline": 20,
        "focused.scrapy_app.pipelines.FilterPipeline": 30,
    },
    "DOWNLOAD_HANDLERS": {
        "http": "focused.scrapy_app.downloads.GuardedHandler",
        "https": "focused.scrapy_app.downloads.GuardedHandler",
    },
    "DOWNLOADER_MIDDLEWARES": {
        "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.MetaRefreshMiddleware": None,
        "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
        "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": None,
        "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": None,
        "focused.scrapy_app.logins.SendLogins": 690,
        "focused.scrapy_app.cookies.BoundedCookies": 700,
    },
    "EXTENSIONS": {
        "scrapy.extensions.feedexport.FeedExporter": None,
        "focused.scrapy_app.feeds.ResumingFeeds": 0,
        "focused.scrapy_app.progress.Progress": 0,
    },
    "FEED_EXPORTERS": {"csv": "focused.scrapy_app.feeds.SpreadsheetSafeCsv"},
}
OWN_PIPELINE = """
import json

class Pipeline:
    @classmethod
    def from_crawler(cls, crawler):
        with open("settings.json", "w") as file:
            json.dump(dict(crawler.settings), file, default=str)
        return cls()

    def process_item(self, item):
        with open("piped.jsonl", "a") as file:
            print(json.dumps(item), file=file)
        return item
"""

# A dot leads into an object, or into the first object of a list.
ITEM = "url title text score language depth parent_url fetched_at canonical_url author published category fields media"
MEDIA = "media.type media.url media.caption"
TRAINING = (
    "topic model positive negative keywords categories precision recall f1 threshold words_for words_against "
    "mislabelled quality advice"
)
NEW = f"{TRAINING} path seeds failed"
PREVIEW = "path positive negative chosen.url chosen.title chosen.on_topic chosen.category"
CLASSIFIED = "language score threshold on_topic matches reason category fields words.word words.effect"
SUMMARY = "topic data stopped pages items paused_hosts unrendered more_to_load expired_logins advice own_items replaced"
REFRESH = "data since added changed removed checked failed items finished paused_hosts expired_logins"
STATUS = (
    "topic data running stopped pages max_pages judged items harvest waiting categories outcomes errors notes "
    "hosts.host hosts.pages hosts.items best_links.url best_links.priority best_links.depth best_links.anchor "
    "dead_links.url dead_links.outcome dead_links.reason dead_links.linked_from paused_hosts mirrors traps team "
    "precision"
)
TEAM = (
    "pages items waiting outcomes harvest errors team.name team.as_of team.workers.name team.workers.state "
    "team.workers.pid team.workers.pages team.workers.items team.workers.leases team.workers.seen_at"
)
WHY = (
    "url outcome reason strategy priority depth in_links path.url path.anchor path.score redirected_from "
    "evidence.signal evidence.value evidence.weight evidence.effect"
)
WHY_KEPT = f"{WHY} title score threshold words.word words.effect copies template category fields"
HIT = (
    "url title score host language encoding author published fetched_at category fields snippet marks title_marks "
    "length in_degree copies verdict rank passages records record_count"
)
RESULTS = "total page pages sort category " + " ".join(f"hits.{key}" for key in HIT.split())
HOT = (
    "terms.term terms.pages terms.rise stories.url stories.title stories.copies stories.in_degree hubs.url hubs.title "
    "hubs.items sites.host sites.items sites.rank"
)
DOUBTFUL = "url title score threshold outcome excerpt why group_keywords"
REVIEW = "verdicts " + " ".join(f"pages.{key}" for key in DOUBTFUL.split())
PAGE = (
    "url title text outcome reason score threshold language encoding author published fetched_at keywords copies "
    f"category fields verdict {MEDIA}"
)
MARK = "url verdict seed stored"

SIGNATURES = {
    "new": lambda name, *, dry_run=False, settings=None, **materials: None,
    "train": lambda topic, data=None, settings=None, retry=False: None,
    "classify": lambda topic, *pages, data=None: None,
    "crawl": lambda topic, data=None, settings=None, *, workers=None, **options: None,
    "search": lambda text, page=1, count=10, **filters: None,
    "Collection": lambda data_or_topic: None,
    "Collection.items": lambda self, **filters: None,
    "Collection.chunks": lambda self, size=None, overlap=0, *, plain_text=False, fields=(), **filters: None,
    "Collection.changes": lambda self, since, **filters: None,
    "Collection.search": (
        lambda self, text, page=1, count=10, site=None, language=None, after=None, before=None, category=None: None
    ),
    "Collection.similar": lambda self, url, page=1, count=10: None,
    "Collection.page": lambda self, url: None,
    "Collection.status": lambda self, top=10: None,
    "Collection.explain": lambda self, url: None,
    "Collection.hot": lambda self, top=10: None,
    "Collection.review": lambda self, count=20, only=None: None,
    "Collection.threshold_for": lambda self, precision: None,
    "Collection.set_verdict": lambda self, url, verdict: None,
    "Collection.catch_up": lambda self: None,
}
MATERIALS = "like unlike keywords seeds table taxonomy want bookmarks folder history words site schema fields regex"

URL = "http://cells.test/2"


@pytest.fixture
def crawled(tmp_path, monkeypatch):
    """In the current folder, the topic `batteries` and its crawl, in which each field of an item is filled."""
    monkeypatch.chdir(tmp_path)
    return unpack("ccb3802/refreshed", tmp_path)


def assert_keys(found, keys):
    for key in keys.split():
        value = found
        for step in key.split("."):
            value = value[0] if isinstance(value, list) else value
            assert step in value, key
            value = value[step]


def assert_starts_with(found, names):
    assert list(found)[: len(names.split())] == names.split()


def printed(*words):
    return json_lines(focused(*words, "--json"))[0]


def flags_in(help_text):
    """Written as in COMMANDS."""
    flags = set()
    for entry in re.split(r"\n  (?=-)", help_text.partition("\nOptions:")[2])[1:]:
        head = re.split(r"\s\s", entry)[0].replace(",", "").split()
        names = [word for word in head if word.startswith("-")]
        default = re.search(r"\[default:\s+([^;\]]+)", entry)
        value = "=" + (default[1] if default else "") if names != head else ""
        flags |= {name + value for name in names}
    return flags


def shapes_of(arguments):
    """For each argument, whether it is optional and whether it repeats. Its name is never typed, so may change."""
    return [("?" in word or word.startswith("["), word.endswith("...")) for word in arguments.split()]


@pytest.mark.parametrize("command", COMMANDS)
def test_commands_keep_their_arguments_flags_and_defaults(command):
    arguments, flags = COMMANDS[command]
    help_text = focused(command, "--help")
    assert set(flags.split()) <= flags_in(help_text)
    found = shapes_of(help_text.split("\n\n")[0].partition("[OPTIONS]")[2])
    released = shapes_of(arguments)
    assert len(found) >= len(released)
    for (optional, repeats), (was_optional, repeated) in zip(found, released, strict=False):
        assert optional >= was_optional
        assert repeats >= repeated
    assert all(optional for optional, _ in found[len(released) :])


def test_the_command_is_installed_and_tells_its_version():
    assert entry_points(group="console_scripts", name="focused")
    assert re.fullmatch(r"focused \d+\.\d+\S*\n", focused("--version"))
    assert "FOCUSED_TOKEN" in focused("serve", "--help")


def test_commands_keep_their_json_keys(crawled):
    Path("page.html").write_text(crawled["web"][URL]["body"], encoding="utf-8")
    assert_keys(printed("status", "batteries"), STATUS)
    assert_keys(printed("explain", "batteries", URL), WHY_KEPT)
    assert_keys(printed("explain", "batteries", "http://cells.test/private"), f"{WHY} leads_on trap_factor")
    assert_keys(printed("search", "batteries", "lithium"), HIT)
    assert_keys(printed("search", "batteries", "--like", URL), HIT)
    assert_keys(printed("hot", "batteries"), HOT)
    assert_keys(printed("export", "batteries"), ITEM)
    assert_keys(printed("classify", "batteries", "page.html"), f"source {CLASSIFIED}")
    assert_keys(printed("merge", "all", "data/batteries"), "data pages judged items new")
    assert_keys(printed("review", "batteries"), DOUBTFUL)
    assert_keys(printed("review", "batteries", "--on", URL), "verdicts applied")
    assert_keys(printed("train", "batteries"), TRAINING)
    assert_keys(printed("train", "batteries", "--dry-run"), "path chosen")
    assert_keys(printed("new", "other", "--like", URL, "--dry-run"), PREVIEW)
    assert_keys(printed("new", "other", "--keywords", "lithium", "--seeds", URL), NEW)


def test_a_refresh_keeps_its_json_keys(crawled, serve):
    assert_keys(fetch(serve(answers(crawled["web"])), "refresh", "batteries", "--max-pages", 1), REFRESH)


def test_a_topic_may_set_each_option(crawled):
    focused("export", "batteries", "-o", "pages.warc")
    Path("topics/batteries/topic.toml").write_text(EVERY_OPTION)
    assert printed("crawl", "batteries", "--replay", "pages.warc", "--data", "again", "--max-pages", 1)["items"] == 1
    for strategy in ("adaptive", "best-first", "bfs", "dfs"):
        focused(
            "crawl", "batteries", "--replay", "pages.warc", "--data", "again", "--max-pages=1", "--strategy", strategy
        )
        assert api.Collection("again").explain("http://cells.test/")["strategy"] == strategy


def test_options_keep_their_defaults():
    assert Options().model_dump() == Options(**OPTION_DEFAULTS, **dict.fromkeys(UNSET_OPTIONS.split())).model_dump()


def test_the_default_extractor_is_the_thorough_one(crawled):
    focused("export", "batteries", "-o", "pages.warc")

    def extracted(name, *words):
        focused("crawl", "batteries", "--replay", "pages.warc", "--data", name, "--max-pages", 6, *words)
        return {item.url: (item.title, item.text, item.markdown, item.kind) for item in api.Collection(name).items()}

    usual = extracted("usual")
    assert usual == extracted("named", "-a", f"extractor={DEFAULT_EXTRACTOR}")
    assert usual != extracted("fast", "-a", "extractor=fast")


def test_a_crawl_in_redis_keeps_its_json_keys_and_runs_to_its_end(tmp_path, monkeypatch, serve, start_redis):
    monkeypatch.chdir(tmp_path)
    reported = unpack("ccb3802/distributed", tmp_path)
    setting = f"REDIS_URL={start_redis('--appendonly', 'no').url}"
    assert_keys(printed("status", "batteries", "-s", setting), TEAM)
    summary = fetch(serve(answers(reported["web"])), "crawl", "batteries", "--data", "third", "-s", setting)
    assert_keys(summary, SUMMARY)
    # None of the limits that are off by default has stopped it.
    assert summary["stopped"] == "no link is left"
    assert api.Collection("third").status()["max_pages"] == 1000


def test_the_settings_module_keeps_its_spider_and_its_pace():
    settings = Settings()
    settings.setmodule(SETTINGS_MODULE)
    assert "focused" in SpiderLoader.from_settings(settings).list()
    assert {name: settings[name] for name in PACE_DEFAULTS} == PACE_DEFAULTS


def test_dotted_paths_still_load():
    for path in re.findall(r'"(focused\.[\w.]+)"', json.dumps(COMPONENTS)):
        is_class = path.rpartition(".")[2][0].isupper()
        assert load_object(path) if is_class else import_module(path)


def test_a_project_that_names_the_released_components_crawls_with_the_released_defaults(crawled, serve):
    lines = [f"from {SETTINGS_MODULE} import *", *(f"{name} = {value!r}" for name, value in COMPONENTS.items())]
    Path("own_settings.py").write_text("\n".join([*lines, "ITEM_PIPELINES['own_pipeline.Pipeline'] = 31"]))
    Path("own_pipeline.py").write_text(OWN_PIPELINE)
    Path("scrapy.cfg").write_text("[settings]\ndefault = own_settings\n")
    Path("topics/batteries/seeds.txt").write_text(f"{URL}\nhttp://sport.test/\n")
    server = serve(answers(crawled["web"]))
    words = ["-a", "topic=batteries", "-a", "data=own", "-a", "max_pages=2", "-O", "items.csv", "--json"]
    # Scrapy prefers this to scrapy.cfg, and another test may have left it set.
    env = {"SCRAPY_SETTINGS_MODULE": "own_settings"}
    done = finish(start(server, "crawl", "focused", *words, module="scrapy", env=env))

    assert_keys(json.loads(done.stdout), SUMMARY)
    (item,) = json_lines(Path("piped.jsonl").read_text())
    assert item["url"] == URL
    assert_keys(item, f"{ITEM} {MEDIA}")
    assert_starts_with(Path("items.csv").read_text(encoding="utf-8").splitlines()[0].split(","), ITEM)
    settings = json.loads(Path("settings.json").read_text())
    assert {name: settings.get(name, "missing") for name in SETTING_DEFAULTS} == SETTING_DEFAULTS
    assert all(request.headers["user-agent"].startswith("focused/") for request in server.log)


def test_items_keep_their_fields_in_order(crawled):
    assert_starts_with((field.name for field in dataclasses.fields(api.Item)), ITEM)
    item = next(api.Collection("batteries").items())
    assert isinstance(item, api.Item)
    with pytest.raises(dataclasses.FrozenInstanceError):
        item.title = ""
    assert_starts_with(printed("export", "batteries"), ITEM)
    header = focused("export", "batteries", "--format", "csv").splitlines()[0]
    assert_starts_with(header.split(","), f"\ufeff{ITEM}")
    focused("export", "batteries", "-o", "items.parquet")
    assert_starts_with(pyarrow.parquet.read_schema("items.parquet").names, ITEM)
    changes = {
        change["change"]: change
        for change in json_lines(focused("export", "batteries", "--since", crawled["refresh"]["since"]))
    }
    assert_starts_with(changes["added"], f"change changed_at {ITEM}")
    assert_starts_with(changes["removed"], "change changed_at url reason")


def test_exports_keep_their_formats_and_the_file_names_that_choose_them(crawled):
    formats = {
        "jsonl": (b'{"url"', ".jsonl .jl .jsonlines .ndjson"),
        "csv": ("\ufeffurl,".encode(), ".csv"),
        "parquet": (b"PAR1", ".parquet"),
        "elasticsearch": (b'{"index"', ".bulk .bulk.json .bulk.jsonl .bulk.ndjson"),
        "warc": (b"WARC/", ".warc"),
        "graph": ("\ufeffsource,target,anchor".encode(), ".graph.csv"),
    }
    for name, (beginning, endings) in formats.items():
        focused("export", "batteries", "--format", name, "-o", name)
        assert Path(name).read_bytes().startswith(beginning), name
        for ending in endings.split():
            focused("export", "batteries", "-o", f"out{ending}")
            assert Path(f"out{ending}").read_bytes().startswith(beginning), ending
    focused("export", "batteries", "-o", "out.warc.gz")
    assert Path("out.warc.gz").read_bytes().startswith(b"\x1f\x8b")
    focused("export", "batteries", "--format", "markdown", "-o", "notes")
    assert next(Path("notes").glob("*.md")).read_bytes().startswith(b"---\n")


@pytest.mark.parametrize("name", SIGNATURES)
def test_the_api_takes_each_call_that_it_took(name):
    assert name.partition(".")[0] in api.__all__
    function = api
    for step in name.split("."):
        function = getattr(function, step)
    found = dict(inspect.signature(function).parameters)
    order = list(found)
    for place, old in enumerate(inspect.signature(SIGNATURES[name]).parameters.values()):
        # These may be spelt out. Other tests pass each name that they took.
        if old.kind == old.VAR_KEYWORD:
            continue
        assert old.name in found
        new = found.pop(old.name)
        assert old.default is old.empty or new.default == old.default, old.name
        if old.kind != old.KEYWORD_ONLY:
            assert new.kind == old.kind, old.name
            assert order.index(old.name) == place
    for added in found.values():
        assert added.default is not added.empty or added.kind in (added.VAR_KEYWORD, added.VAR_POSITIONAL)


def test_the_api_keeps_its_keywords_and_its_answers(crawled):
    assert {"FocusedError", "Item"} <= set(api.__all__)
    with pytest.raises(api.FocusedError):
        api.Collection("nowhere")
    collection = api.Collection("batteries")
    filters = {
        "min_score": 0.1,
        "max_score": 1,
        "after": "2024-03-02",
        "before": "2024-03-03",
        "hosts": ["cells.test"],
        "languages": ["en"],
        "categories": ["energy"],
    }
    assert [item.url for item in collection.items(**filters)] == [URL]
    assert [change["url"] for change in collection.changes("2000", **filters) if "title" in change] == [URL]
    assert_keys(collection.search("lithium"), RESULTS)
    assert_keys(collection.similar(URL), RESULTS)
    assert_keys(collection.page(URL), PAGE)
    assert_keys(collection.status(), f"{STATUS} curve")
    assert_keys(collection.explain(URL), WHY_KEPT)
    assert_keys(collection.hot(), HOT)
    assert_keys(collection.review(), REVIEW)
    assert_keys(api.classify("batteries", crawled["web"][URL]["body"].encode())[0], CLASSIFIED)
    assert_keys(api.new("other", like=URL, dry_run=True), PREVIEW)


@pytest.mark.parametrize("material", MATERIALS.split())
def test_the_api_makes_a_topic_from_each_material(material, tmp_path):
    value = {"heading": "css:h1"} if material == "fields" else "nothing"
    try:
        api.new(tmp_path / "topic", dry_run=True, **{material: value})
    except api.FocusedError as error:
        # The value may be refused, but not the name.
        assert "Unknown argument" not in str(error)


@pytest.mark.parametrize("named", [["batteries"], []])
def test_the_server_keeps_its_routes_and_their_keys(crawled, serve, named):
    process = start(serve({}), "serve", *named, "--port", 0)
    try:
        address = process.stdout.readline().removeprefix("Serving at ").strip()
        check = check_routes if named else check_creation
        check(asking(address.rstrip("/")))
    finally:
        process.kill()
        process.communicate()


def asking(address):
    opener = build_opener(ProxyHandler({}))

    def ask(path, body=None):
        data = body and json.dumps(body).encode()
        with opener.open(Request(address + path, data, {"Content-Type": "application/json"}), timeout=60) as reply:
            return json.load(reply) if path.startswith("/api/") else reply.headers.get_content_type()

    return ask


def check_creation(ask):
    assert_keys(ask("/api/new", {"name": "other", "like": [URL], "dry_run": True}), PREVIEW)
    form = {"name": "other", "keywords": "lithium", "seeds": [URL], "like": [], "unlike": [], "schema": ""}
    assert_keys(ask("/api/new", form | {"folder": "", "table": None, "bookmarks": None}), f"{NEW} commands")


def check_routes(ask):
    assert ask("/") == "text/html"
    # Bookmarklets that users have saved open this.
    assert ask("/mark") == "text/html"
    assert_keys(ask("/api/topic"), "name crawled command")
    assert_keys(ask("/api/search?q=lithium"), RESULTS)
    narrowed = ask("/api/search?site=cells.test&language=en&after=2024-03-02&before=2024-03-05&page=2&count=2")
    assert narrowed["total"] == 3
    assert len(narrowed["hits"]) == 1
    assert ask("/api/search?category=energy")["total"] > ask("/api/search?site=cells.test")["total"]
    assert len(ask("/api/search")["hits"]) == 10
    assert_keys(ask(f"/api/similar?url={URL}&page=1&count=2"), RESULTS)
    assert_keys(ask(f"/api/fields?url={URL}"), "site fields lines")
    assert_keys(ask("/api/records"), "total page pages sort columns rows")
    assert_keys(ask(f"/api/page?url={URL}"), PAGE)
    assert_keys(ask("/api/status"), f"{STATUS} curve learning")
    assert len(ask("/api/status?top=1")["hosts"]) == 1
    assert_keys(ask(f"/api/explain?url={URL}"), WHY_KEPT)
    assert_keys(ask("/api/hot?top=2"), HOT)
    assert_keys(ask("/api/review?count=2"), f"{REVIEW} learning")
    assert len(ask("/api/review")["pages"]) == 20
    assert_keys(ask(f"/api/mark?url={URL}"), MARK)
    assert_keys(ask("/api/mark", {"url": URL, "verdict": "on", "title": "", "text": "", "seed": False}), MARK)
    assert ask("/api/verdict", {"url": URL, "verdict": None}).items() >= {"url": URL, "verdict": None}.items()
