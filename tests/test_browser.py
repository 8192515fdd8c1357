"""The browser UI, in Chromium."""

import re
import shutil
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from focused.records import Outcome
from focused.web.reading import markdown_tree
from tests.test_serve import MARKUP, MARKUP_URL, SEED, crawled, serving
from tests.workspace import ROOT

FLAGS = ["--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(missing):
    if not (chromium := shutil.which("chromium")):
        missing("chromium is not on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=FLAGS) as browser:
        yield browser


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory, trained):
    with serving(crawled(tmp_path_factory.mktemp("browsed"), trained).data, "--token", "sesame") as url:
        yield url


@pytest.fixture
def visit(browser, address):
    """Opens a view. No test may raise in a script, or ask another server for anything."""
    errors, requests = [], []
    with ExitStack() as contexts:

        def visit(view, locale="en-GB", width=1100):
            context = browser.new_context(locale=locale, viewport={"width": width, "height": 800})
            tab = contexts.enter_context(context).new_page()
            tab.on("pageerror", lambda error: errors.append(error))
            tab.on("request", lambda request: requests.append(request.url))
            tab.goto(f"{address}#/{view}")
            return tab

        yield visit
    assert not errors
    assert all(url.startswith(address.partition("?")[0]) for url in requests)


def move(tab, view, **params):
    tab.evaluate("hash => { location.hash = hash }", f"#/{view}?{urlencode(params)}")


def test_search_page_filter_and_read(visit):
    tab = visit("search")
    hits = tab.locator(".hits li")
    expect(hits).to_have_count(10)
    assert "token" not in tab.url
    tab.get_by_role("link", name="Next").click()
    expect(hits).to_have_count(7)
    tab.get_by_text("Filters and syntax").click()
    tab.get_by_label("Kind").select_option("thread")
    expect(tab.get_by_text("Nothing matches")).to_be_visible()
    tab.get_by_label("Kind").select_option("article")
    expect(hits).to_have_count(10)
    tab.get_by_label("Language").select_option("zh")
    expect(hits).to_have_count(3)
    tab.get_by_role("searchbox").fill("电池")
    tab.keyboard.press("Enter")
    expect(tab.locator(".snippet mark").first).to_contain_text("电池")
    tab.locator(".hits h2 a").first.click()
    expect(tab.locator("article")).to_contain_text("电池")
    tab.get_by_role("link", name="More like this").click()
    expect(hits.first).to_contain_text("h1.test")
    move(tab, "search", q="after:soon")
    expect(tab.locator(".error")).to_contain_text("soon")


def test_crawled_text_is_never_markup(visit):
    tab = visit("search?q=zeppelin")
    # The emoji before the word would shift a mark that was counted in UTF-16.
    expect(tab.locator("mark")).to_have_text(["zeppelin", "zeppelin"])
    for view in ("search", "read", "why"):
        move(tab, view, q="zeppelin", url=MARKUP_URL)
        expect(tab.locator(f".view.{view}")).to_contain_text(MARKUP)
        assert tab.locator("main img, main script").count() == 0
        expect(tab.locator("a.url").first).to_have_attribute("rel", "noopener noreferrer")

    page = {"url": "javascript:window.ran=1", "title": MARKUP, "excerpt": MARKUP, "outcome": MARKUP}
    page |= {"why": "group", "group_keywords": [MARKUP]}
    tab.route("**/api/review?*", lambda route: route.fulfill(json={"verdicts": 0, "pages": [page]}))
    move(tab, "review")
    expect(tab.locator(".excerpt")).to_have_text(MARKUP)
    expect(tab.locator(".why-shown")).to_have_text(f"Typical of a group of kept pages: {MARKUP}")
    assert tab.locator("main img, main script, main a:not([href^='#/'])").count() == 0
    assert tab.evaluate("window.ran") is None
    # Even a slip in the UI's own code could not parse text as markup.
    assert tab.evaluate("() => { try { document.body.innerHTML = '<b>' } catch { return 'refused' } }") == "refused"


MARKDOWN = f"""{MARKUP} and **bold** [a link](https://a.test/x)
[a script](javascript:window.ran=1) [mail](mailto:a@a.test)

# 电池

3. One
   - Inner
4. Two

> Quoted `code`

| Cell | Voltage | {"Wide" * 20} |
| --- | --- | --- |
| 磷酸铁锂 | | 3.2 |

```py
if a < b:
    print("{"long " * 30}")
```

![A chart](https://a.test/chart.png) [![Inner](https://a.test/small.png)](https://a.test/large)
"""


@pytest.mark.parametrize(
    ("locale", "source", "parts"), [("en", "Source: 新华社", "Parts"), ("zh", "来源：新华社", "分页")]
)
def test_reading_shows_markdown(visit, locale, source, parts):
    tab = visit("search", locale=locale, width=360)
    item = {"markdown": MARKDOWN, "tree": markdown_tree(MARKDOWN), "site_name": "Cell News", "source": "新华社"}
    item["parts"] = [SEED, f"{SEED}_2"]
    tab.route("**/api/reading?*", lambda route: route.fulfill(json=route.fetch().json() | item), times=1)
    move(tab, "read", url=SEED)
    article = tab.locator("article")
    expect(article).to_contain_text(MARKUP)
    shown = {"h2": "电池", "strong": "bold", "ol[start='3'] ul li": "Inner", "blockquote code": "code"}
    for selector, words in shown.items():
        expect(article.locator(selector)).to_have_text(words)
    expect(article.locator("td")).to_have_text(["磷酸铁锂", "", "3.2"])
    assert article.locator("pre").inner_text().startswith("if a < b:\n    print")
    links = article.locator("a").evaluate_all("links => links.map((link) => [link.href, link.rel])")
    assert links == [[f"https://a.test/{path}", "noopener noreferrer"] for path in ("x", "chart.png", "large")]
    assert tab.locator("main img, main script").count() == 0
    expect(tab.locator(".facts").first).to_contain_text(re.compile(f"Cell News.*{source}"))
    expect(tab.locator(".card", has_text=parts).locator("a")).to_have_count(2)
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")

    tab.route("**/api/reading?*", lambda route: route.fulfill(json=route.fetch().json() | {"markdown": "", "tree": []}))
    move(tab, "read", url=MARKUP_URL)
    expect(article).to_contain_text("zeppelin")


def test_the_crawl_refreshes_and_explains(visit):
    tab = visit("crawl")
    expect(tab.get_by_role("img", name=re.compile("^17 kept of"))).to_be_visible()
    expect(tab.locator(".card", has_text="Dead links")).to_contain_text("h0.test/gone")
    expect(tab.locator(".card", has_text="Best sites")).to_contain_text("h1.test")
    expect(tab.locator(".precision")).to_contain_text("To estimate the precision")
    tab.get_by_role("textbox").fill("h0.test/off1")
    news = {"running": True, "precision": {"estimate": 0.9, "low": 0.75, "high": 0.97, "verdicts": 30}}
    tab.route("**/api/status?*", lambda route: route.fulfill(json=route.fetch().json() | news))
    expect(tab.get_by_text("Running")).to_be_visible()
    expect(tab.locator(".precision")).to_contain_text("about 90%, and very likely between 75% and 97%")
    tab.unroute_all(behavior="wait")
    tab.get_by_role("button", name="Why this page?").click()
    expect(tab.locator(".why .badge")).to_have_text("off topic")
    expect(tab.locator(".card", has_text="The path from a seed")).to_contain_text("h0.test/0")


def test_chinese_on_a_phone(visit):
    tab = visit("search", locale="zh-CN", width=360)
    expect(tab.locator("nav a")).to_have_text(["搜索", "抓取", "审核"])
    for view, last in {
        "search": ".pager",
        "read": "article",
        "crawl": ".curve",
        "why": "table",
        "review": "h2",
    }.items():
        move(tab, view, url=SEED)
        expect(tab.locator(f".view.{view} {last}").first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
    tab.get_by_role("button", name="English").click()
    tab.reload()
    expect(tab.locator("nav a")).to_have_text(["Search", "Crawl", "Review"])


def test_review_by_key_with_undo(visit):
    tab = visit("review")
    shown, progress = tab.locator(".candidate .url"), tab.locator(".progress")
    first = shown.inner_text()
    expect(tab.locator(".why-shown")).to_have_text("The model is unsure of this page.")
    for key in "yns":
        tab.keyboard.press(key)
    expect(tab.locator(".last")).to_contain_text("Skipped")
    expect(progress).to_contain_text("2 verdicts")
    expect(shown).not_to_have_text(first)
    for key in "uu":
        tab.keyboard.press(key)
    expect(tab.locator(".last")).to_contain_text("You marked it on topic")
    move(tab, "read", url=first)
    expect(tab.get_by_role("button", pressed=True)).to_have_text("On topic")
    tab.go_back()
    expect(progress).to_contain_text("1 verdict ")
    tab.keyboard.press("u")
    expect(progress).to_contain_text("0 verdicts")
    expect(shown).to_have_text(first)


def test_every_wording_has_its_chinese():
    scripts = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "focused/web/static").glob("*.js")}
    wordings = set(re.findall(r'\b(?:t|table|field|figure)\(\s*("[^"]+")', "".join(scripts.values())))
    assert len(wordings) > 50
    wordings |= {f'"{outcome}"' for outcome in Outcome}
    assert not {wording for wording in wordings if f"{wording}:" not in scripts["zh.js"]}
