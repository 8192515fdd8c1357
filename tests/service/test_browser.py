"""The browser UI, in Chromium."""

import re
import shutil
from contextlib import ExitStack
from datetime import date, timedelta
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from focused.records import Outcome
from focused.web.reading import markdown_tree
from tests.service.test_serve import DROPPED, MARKUP, MARKUP_URL, SEED, crawled, serving
from tests.workspace import ROOT, json_lines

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


def test_a_question_shows_passages_whose_pages_can_be_exported(visit):
    tab = visit("search?" + urlencode({"q": "Where is the zeppelin?"}))
    expect(tab.locator(".passage mark")).to_have_text("zeppelin")
    tab.get_by_role("link", name="Export these results").click()
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Plain chunks").click()
    chunks = json_lines(download.value.path().read_text(encoding="utf-8"))
    assert len({chunk["item_url"] for chunk in chunks}) == 1 and any("zeppelin" in chunk["text"] for chunk in chunks)
    tab.go_back()
    tab.get_by_text("Filters and syntax").click()
    tab.get_by_label("Search in").select_option("true")
    expect(tab.locator(".hits .badge", has_text="topic")).to_have_count(1)
    tab.locator(".hits h2 a").click()
    expect(tab.locator("article")).to_contain_text("zeppelin")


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
    tab.route("**/api/review?*", lambda route: route.fulfill(json={"verdicts": 0, "pages": [page], "trust": None}))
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
    expect(tab.locator(".precision")).to_contain_text("the model's own guess, with no answer from you")
    tab.get_by_role("textbox").fill("h0.test/off1")
    expect(tab.locator(".view")).to_contain_text(re.compile(r"began .*ended .*pages a second"))
    (focused := tab.locator(".card", has_text="Dead links").get_by_role("link")).focus()
    news = {"precision": {"estimate": 0.9, "low": 0.75, "high": 0.97, "verdicts": 30}}
    news["precision"] |= {"expected_f1": 0.7, "gain": 0.12, "sheet_would_pay": True}
    tab.route("**/api/status?*", lambda route: route.fulfill(json=route.fetch().json() | news))
    expect(tab.locator(".precision")).to_contain_text(re.compile("About 90% .* 75% and 97%.* 30 answers.* 70% to 82%"))
    expect(focused).to_be_focused()
    tab.unroute_all(behavior="wait")
    tab.get_by_role("button", name="Why this page?").click()
    expect(tab.locator(".why .badge")).to_have_text("off topic")
    expect(tab.locator(".card", has_text="The path from a seed")).to_contain_text("h0.test/0")
    expect(tab.locator(".reasons li").first).to_contain_text(re.compile(r"^[A-Z][a-z' -]+\.$"))
    expect(tab.get_by_text("base rate")).to_be_hidden()


def test_chinese_on_a_phone(visit):
    tab = visit("search", locale="zh-CN", width=360)
    expect(tab.locator("nav a")).to_have_text(["搜索", "记录", "抓取", "审核", "导出", "设置"])
    for view, last in {
        "search": ".pager",
        "read": "article",
        "crawl": ".curve",
        "why": "table",
        "review": ".sheet li",
        "settings": "textarea",
        "exports": "li",
        "topics": ".card",
    }.items():
        move(tab, view.replace("exports", "export"), url=SEED)
        expect(tab.locator(f".view.{view} {last}").first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
    tab.get_by_role("button", name="English").click()
    tab.reload()
    expect(tab.locator("nav a")).to_have_text(["Search", "Records", "Crawl", "Review", "Export", "Settings"])


def test_the_evidence_about_a_dropped_page_has_one_scale(visit):
    tab = visit(f"why?url={DROPPED}")
    expect(tab.locator(".card", has_text="Evidence against")).to_contain_text("where every page starts")
    bars = tab.locator(".weighing tbody tr").evaluate_all(
        "rows => rows.map((row) => [row.lastChild.textContent, parseFloat(row.querySelector('i').style.width)])"
    )
    effects = [abs(float(effect.replace("−", "-"))) for effect, _ in bars]
    assert [width for _, width in bars] == pytest.approx([4 * one / max(effects) for one in effects], abs=0.03)
    assert tab.locator(".card", has_text="Evidence against").locator("i.on").count() == 0
    tab.get_by_role("button", name="中文").click()
    expect(tab.locator(".card", has_text="反对的依据")).to_contain_text("所有网页的起始值")


def test_filters_narrow_and_stay(visit):
    today = date.today() + timedelta(days=1)
    tab = visit(f"search?after=1960-01-01&until={today}")
    tab.locator(".hits li", has_text="h0.test").first.get_by_role("link", name="Only this site").click()
    expect(tab.get_by_role("status")).to_have_text("14 results")
    expect(tab.get_by_label("Until")).to_have_value(str(today))
    tab.get_by_role("link", name="More like this").first.click()
    tab.locator(".similar").get_by_label("Language").select_option("zh")
    expect(tab.locator(".similar .empty")).to_have_text("No other page is like it.")
    expect(tab.get_by_label("Site")).to_have_value("h0.test")


def test_a_phrase_is_marked_in_the_page_and_going_back_keeps_the_place(visit):
    tab = visit('search?q="the cell" OR battery', width=400)
    (last := tab.locator(".hits h2 a").last).scroll_into_view_if_needed()
    place = tab.evaluate("scrollY")
    # Playwright's own click may scroll once more.
    last.evaluate("link => link.click()")
    expect(tab.locator("article mark").first).to_have_text(re.compile("the cell|battery"))
    tab.go_back()
    tab.wait_for_function(f"() => scrollY > 0 && Math.abs(scrollY - {place}) < 5")


def test_typed_text_the_last_page_and_a_slow_query(visit):
    tab = visit("search?page=99")
    expect(tab.locator(".pager b")).to_have_text("2")
    assert tab.url.endswith("page=2")
    tab.get_by_role("searchbox").fill("half typed")
    tab.get_by_role("button", name="中文").click()
    expect(tab.locator(".count")).to_contain_text("个网页")
    expect(tab.get_by_role("searchbox")).to_have_value("half typed")
    move(tab, "search", q="after:soon")
    expect(tab.locator(".error")).to_contain_text("应为日期")
    tab.route("**/api/search?*", lambda route: None)
    move(tab, "search", q="slow")
    expect(tab.locator(".waiting")).to_be_visible()
    tab.unroute_all(behavior="ignoreErrors")


def test_a_rising_term_leads_to_the_pages_that_were_counted(visit):
    tab = visit("crawl")
    row = tab.locator(".card", has_text="Rising terms").locator("tbody tr").first
    count = row.locator("td").nth(1).inner_text()
    row.get_by_role("link").click()
    expect(tab.locator(".count")).to_have_text(f"{count} results")


def test_every_wording_has_its_chinese():
    scripts = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "focused/web/static").glob("*.js")}
    wordings = set(re.findall(r'\b(?:t|table|field|figure)\(\s*("[^"]+")', "".join(scripts.values())))
    assert len(wordings) > 50
    wordings |= {f'"{outcome}"' for outcome in Outcome}
    assert not {wording for wording in wordings if f"{wording}:" not in scripts["zh.js"]}
