"""Making a topic and gathering its samples, in Chromium."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from html import escape

from playwright.sync_api import expect

from benchmarks.server import Reply
from focused import urls
from focused.topic.folder import Topic
from tests.pages import html, off, page, text
from tests.service import test_browser
from tests.service.test_serve import MARKUP, Client, serving

browser = test_browser.browser


@contextmanager
def tab_of(browser, **options):
    errors = []
    with browser.new_context(**{"locale": "en-GB"} | options) as context:
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert not errors


def beside_playwright(start, *args, **options):
    """A server sets up an event loop, and this thread already runs Playwright's."""
    with ThreadPoolExecutor(1) as other:
        return other.submit(start, *args, **options).result()


def click_bookmark(tab, address):
    """As the browser's own bar does it, from outside the page. Gives the window that opens."""
    with tab.context.expect_page() as opened:
        tab.context.new_cdp_session(tab).send("Page.navigate", {"url": address})
    return opened.value


def members_only(request):
    if request.path == "/login":
        return Reply(status=302, headers={"Set-Cookie": "member=1; HttpOnly", "Location": "/story"})
    if "member=1" not in request.headers.get("cookie", ""):
        return Reply(status=403)
    story = f"<p id=first>{escape(MARKUP)} zeppelin</p><p>{text('story', language='zh', sentences=2000)}</p>"
    policy = "default-src 'none'; require-trusted-types-for 'script'"
    headers = {"Content-Security-Policy": policy, "Content-Type": "text/html; charset=utf-8"}
    return Reply(html(f"<nav><a href=/>Menu</a></nav><div>{story}</div>", "100% 电池 & #1"), headers=headers)


def test_the_bookmarklet_walk_through(browser, work, serve):
    # Another address is another site, so the token's cookie is withheld from the window's first request.
    site = beside_playwright(serve, members_only, address="127.0.0.2")
    url = f"{site.url}/story"
    sample = work.topic / "positive" / "verdicts" / f"{urls.key(url):016x}.txt"
    with serving("topic", "--token", "sesame", cwd=work.path) as address, tab_of(browser) as tab:
        tab.goto(address)
        expect(tab.locator(".command")).to_have_text(f"focused crawl {work.topic}")
        tab.get_by_role("link", name="Bookmarklet", exact=True).click()
        bookmark = tab.get_by_role("link", name="Mark for focused").get_attribute("href")
        assert "sesame" not in bookmark

        tab.goto(f"{site.url}/login")
        window = click_bookmark(tab, bookmark)
        expect(window.locator(".excerpt")).to_contain_text(MARKUP)
        assert window.evaluate("[opener, location.hash, window.ran]") == [None, "", None]
        assert not sample.exists()
        window.get_by_role("checkbox").check()
        window.get_by_role("button", name="On topic").click()
        expect(window.get_by_role("status")).to_contain_text("You marked it on topic")
        stored = sample.read_text(encoding="utf-8")
        assert stored.startswith(f"100% 电池 & #1\n{MARKUP} zeppelin\n") and 29_000 < len(stored) < 31_000
        assert Topic(work.topic).seeds() == ["http://h0.test/0", url]
        window.get_by_role("button", name="Undo").click()
        expect(window.get_by_role("status")).to_have_text("")
        assert not sample.exists() and Topic(work.topic).seeds() == ["http://h0.test/0"]
        window.close()

        for fragment, kept in (("#!/story/3#top", "#!/story/3"), ("#top", "")):
            tab.evaluate("hash => { location.hash = hash }", fragment)
            window = click_bookmark(tab, bookmark)
            expect(window.locator("span.url")).to_have_attribute("title", url + kept)
            window.close()

        tab.locator("#first").select_text()
        window = click_bookmark(tab, bookmark)
        window.get_by_role("button", name="中文").click()
        window.get_by_role("button", name="不相关").click()
        expect(window.get_by_role("status")).to_have_text("你已标为不相关")
        (negative,) = (work.topic / "negative" / "verdicts").iterdir()
        assert negative.read_text(encoding="utf-8") == f"100% 电池 & #1\n{MARKUP} zeppelin\n"
        window.close()

        tab.goto(address.partition("?")[0])
        expect(tab.locator(".command")).to_be_visible()

        def once_the_empty_crawl_is_shown(asked):
            expect(tab.locator(".empty")).to_have_text("还没有收录任何网页。")
            return page("first") if asked == "http://h0.test/0" else None

        work.replay(once_the_empty_crawl_is_shown, data=work.data / "topic")
        expect(tab.locator(".hits li")).to_have_count(1)


def test_a_topic_is_created_from_nothing(browser, tmp_path, serve):
    liked, marked, unliked = (f"http://h0.test/{name}" for name in ("liked", "marked", "unliked"))
    web = beside_playwright(serve, {liked: page("liked"), marked: page("marked"), unliked: off("unliked")})
    bookmarks = f"""<!DOCTYPE NETSCAPE-Bookmark-file-1><DL>
        <DT><H3>电池</H3><DL><DT><A HREF="{marked}">{escape(MARKUP)}</A></DL>
        <DT><H3>Bank</H3><DL><DT><A HREF="http://bank.test/">Mine</A></DL></DL>"""
    table = f"网址,标签\r\n{unliked},否\r\n".encode("gb18030")
    with serving("-s", "DOWNLOAD_DELAY=0", cwd=tmp_path, env=web.as_proxy()) as address, tab_of(browser) as tab:
        assert "no topic" in Client(address).get("search", 409)["error"]
        tab.goto(f"{address}#/review")
        expect(tab.locator("nav a, #tools a")).to_have_text(["Topics", "New topic"])
        tab.get_by_label("Name").fill("储能")
        tab.get_by_label("Pages like it").fill(f"{liked}\n\nhttp://h0.test/gone")
        tab.get_by_label("Keywords").fill("锂电池，cathode, $(touch ran)")
        for label, name, content in (("Exported", "b.html", bookmarks.encode()), ("table", "../t.CSV", table)):
            tab.get_by_label(label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
        tab.get_by_role("button", name="Show what is chosen").click()
        expect(tab.locator(".error")).to_contain_text("Name the folders of b.html")
        tab.get_by_label("Bookmark folder").fill("电池")
        tab.get_by_role("button", name="中文").click()
        tab.get_by_role("button", name="查看选中的内容").click()
        expect(tab.locator(".chosen tr", has_text="h0.test/marked")).to_contain_text(MARKUP)
        expect(tab.locator(".chosen tr", has_text="h0.test/unliked")).to_contain_text("不相关")
        assert not web.log and not any(tmp_path.iterdir())

        tab.get_by_role("button", name="创建主题").click()
        expect(tab.locator(".command")).to_have_text("focused crawl '储能'", timeout=90_000)
        expect(tab.locator(".facts").first).to_contain_text("2 个相关样本1 个不相关样本3 个关键词")
        expect(tab.locator("table")).to_contain_text("h0.test/gone")
        expect(tab.locator("#topic")).to_have_text("储能")
        assert set(web.pages()) == {liked, marked, unliked, "http://h0.test/gone"}
        assert "focused crawl" in Client(address).get("search", 409)["error"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["models", "topics"]


def test_categories_and_fields(browser, work):
    for category, language in (("cells/english", "en"), ("cells/中文", "zh")):
        (folder := work.topic / "categories" / category).mkdir(parents=True)
        for number in range(4):
            (folder / f"{number}.txt").write_text(text(number, language=language), encoding="utf-8")
    (work.topic / "pattern.toml").write_text('[fields]\nprice = "css:.price"\n')
    price = f"<p class=price>{escape(MARKUP)}</p>"
    chinese = page("chinese", language="zh", extra="<p class=price>12 元</p>")
    work.replay({"http://h0.test/0": page("english", "/1", extra=price), "http://h0.test/1": chinese})
    with serving(work.data) as address, tab_of(browser) as tab:
        tab.goto(address)
        expect(tab.locator(".hits li")).to_have_count(2)
        tab.get_by_text("Filters and syntax").click()
        tab.get_by_label("Category").select_option("cells/english")
        expect(tab.locator(".hits .badge")).to_have_text(["cells/english"])
        expect(tab.locator(".hits dd")).to_have_text([MARKUP])
        tab.locator(".hits h2 a").click()
        expect(tab.locator(".read .fields > *")).to_have_text(["price", MARKUP])


def test_a_sentence_shows_its_terms_for_editing(browser, tmp_path):
    with serving(cwd=tmp_path) as address, tab_of(browser) as tab:
        tab.goto(f"{address}#/new")
        tab.get_by_label("What is it about?").fill("battery makers, not phone reviews")
        tab.get_by_label("Name").fill("cells")
        tab.get_by_label("A search engine").fill("searxng:http://search.test")
        tab.get_by_role("button", name="Show its terms").click()
        terms = tab.get_by_label("Its terms")
        expect(terms).to_have_value(re.compile(r"battery makers[\s\S]*phone reviews: -"))
        expect(tab.locator("form")).to_contain_text("The sentence was read as English.")
        tab.get_by_label("Its language").fill("fi")
        tab.get_by_role("button", name="Show its terms").click()
        expect(tab.locator("form")).to_contain_text(re.compile("read as Finnish.*put a - before"), timeout=90_000)
        terms.fill("cathode: 2\n-phone")
        tab.get_by_role("button", name="Create the topic").click()
        expect(tab.locator("h1")).to_have_text("cells is ready", timeout=90_000)
    assert (tmp_path / "topics/cells/keywords.txt").read_text() == "cathode: 2\nphone: -1\n"
    assert 'about = "battery makers, not phone reviews"' in (tmp_path / "topics/cells/topic.toml").read_text()


def test_a_mistake_is_marked_in_its_field_and_nothing_typed_is_lost(browser, tmp_path):
    with serving(cwd=tmp_path) as address, tab_of(browser) as tab:
        tab.goto(address)
        tab.get_by_label("Name").fill("cells")
        sheet = "关键词,权重\r\n锂电池,2\r\n足球,-1\r\n".encode("gb18030")
        tab.get_by_label("table").set_input_files({"name": "词.csv", "mimeType": "text/csv", "buffer": sheet})
        tab.get_by_role("button", name="Show what is chosen").click()
        tab.get_by_role("link", name="Topics").click()
        tab.get_by_role("link", name="New topic").click()
        expect(tab.locator("#mistake")).to_contain_text("Say where the crawl should start")
        expect(tab.get_by_label("Seeds")).to_have_attribute("aria-invalid", "true")
        tab.get_by_label("Seeds").fill("ftp://h0.test/")
        tab.get_by_role("button", name="Show what is chosen").click()
        expect(tab.locator("#mistake")).to_have_text(re.compile("^Seeds, line 1[^-]*$"))
        tab.get_by_label("Seeds").fill("http://h0.test/")
        tab.get_by_role("button", name="Show what is chosen").click()
        expect(tab.locator("form .facts")).to_contain_text("2 keywords")
        tab.reload()
        expect(tab.get_by_label("Name")).to_have_value("cells")
        expect(tab.get_by_label("Seeds")).to_have_value("http://h0.test/")
    assert not any(tmp_path.iterdir())
