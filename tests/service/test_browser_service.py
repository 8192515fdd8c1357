"""The workspace in Chromium: from an empty folder to a spreadsheet, troubled hosts, and a proxy in front."""

import asyncio
import re
import ssl
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

import aiohttp
import openpyxl
import trustme
from aiohttp import web
from playwright.sync_api import expect

from benchmarks.server import Reply, without_proxies
from tests.pages import page
from tests.service import test_browser, test_service
from tests.service.test_browser_topics import beside_playwright, tab_of
from tests.service.test_serve import crawled, serving

browser = test_browser.browser
project = test_service.project
LONG = 90_000


def tls_for(*names):
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(*names).configure_cert(context)
    return authority, context


def test_from_a_sentence_to_a_spreadsheet_on_an_https_site(browser, tmp_path, serve):
    authority, context = tls_for("127.0.0.1")
    authority.cert_pem.write_to_path(tmp_path / "root.pem")
    (folder := tmp_path / "empty").mkdir()
    answer = lambda request: page(request.path, *(f"/{n}" for n in range(12))) if request.path[1:].isdigit() else None  # noqa: E731
    site = beside_playwright(serve, answer, tls=context)
    env = without_proxies() | {"SSL_CERT_FILE": str(tmp_path / "root.pem")}
    with serving(cwd=folder, env=env) as address, tab_of(browser) as tab:
        tab.goto(address)
        tab.get_by_label("What is it about?").fill("lithium battery cathodes, anodes and electrolytes, not football")
        tab.get_by_label("Name").fill("电池")
        tab.get_by_label("Seeds").fill(f"{site.url}/0")
        tab.get_by_role("button", name="Show its terms").click()
        tab.get_by_role("button", name="Create the topic").click(timeout=LONG)
        tab.get_by_role("link", name="Or first choose").click(timeout=LONG)
        tab.get_by_label("Seconds between").fill("0")
        tab.get_by_label("Schedule").fill("often")
        tab.get_by_role("button", name="Save").click()
        expect(tab.get_by_label("Schedule")).to_have_attribute("aria-invalid", "true")
        tab.get_by_label("Schedule").fill("daily")
        tab.get_by_role("button", name="Save").click()
        expect(tab.locator(".saved")).to_be_visible()

        tab.get_by_role("link", name="Crawl", exact=True).click()
        expect(tab.get_by_role("button", name="Start the crawl")).to_be_visible()
        tab.get_by_label("Pages to fetch").fill("5")
        tab.get_by_role("button", name="Start the crawl").click()
        expect(tab.locator(".controls")).to_contain_text(re.compile("budget is spent.*next refresh"), timeout=LONG)
        expect(tab.locator(".view")).to_contain_text("ended")
        tab.locator(".card", has_text="Best waiting links").get_by_role("link").first.click()
        expect(tab.locator(".reason")).to_have_text("the page budget is spent")
        tab.get_by_role("button", name="Fetch 1,000 more pages").click()
        expect(tab.locator(".controls")).to_contain_text("no link is left", timeout=LONG)

        tab.get_by_role("link", name="Export").click()
        with tab.expect_download() as download:
            tab.get_by_role("link", name="Excel").click()
        assert download.value.suggested_filename.endswith(".xlsx")
        download.value.save_as(tmp_path / "items.xlsx")
        header, *rows = openpyxl.load_workbook(tmp_path / "items.xlsx").active.values
        assert len(rows) >= 8 and all(row[header.index("url")].startswith("https://") for row in rows)

        tab.get_by_role("link", name="Settings").click()
        tab.get_by_text("Delete this topic").click()
        tab.get_by_label("Type its name").fill("电池")
        tab.get_by_role("button", name="Delete for good").click()
        expect(tab.get_by_text("There is no topic yet.")).to_be_visible()


def test_slow_failing_and_paused_hosts(browser, project, serve):
    def answer(request):
        if request.path == "/robots.txt":
            return None
        if request.host == "paused.test":
            return Reply(status=429, headers={"Retry-After": "86400"})
        if request.host == "failing.test":
            return Reply(status=500)
        others = (f"http://{host}.test/{n}" for host in ("slow", "failing", "paused") for n in range(2))
        return Reply(page(request.url, *others, f"{request.url}0"), wait=2 if request.host == "slow.test" else 0.2)

    proxy = beside_playwright(serve, answer)
    with serving("cells", cwd=project, env=proxy.as_proxy()) as address, tab_of(browser, locale="zh-CN") as tab:
        tab.goto(f"{address}#/topics")
        tab.get_by_role("link", name="cells", exact=True).click()
        tab.get_by_role("button", name="开始抓取").click()
        expect(tab.locator(".card", has_text="已暂停的主机")).to_contain_text("要求等待 86400 秒", timeout=LONG)
        expect(tab.locator("table", has_text="HTTP 错误")).to_be_visible(timeout=LONG)
        expect(tab.locator(".view")).to_contain_text("最多还需")
        tab.get_by_role("button", name="暂停").click()
        expect(tab.get_by_role("button", name="恢复")).to_be_visible(timeout=LONG)


@contextmanager
def https_proxy(target):
    """Serves the target under /crawler/, and passes `Host` on. Gives its own address."""

    async def forward(request):
        headers = {**request.headers, "X-Forwarded-Proto": "https"}
        url = target + request.raw_path.removeprefix("/crawler/")
        async with aiohttp.request(request.method, url, headers=headers, data=await request.read()) as reply:
            return web.Response(body=await reply.read(), status=reply.status, headers=reply.headers)

    async def start():
        app = web.Application()
        app.router.add_route("*", "/crawler/{rest:.*}", forward)
        await (runner := web.AppRunner(app)).setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls_for("127.0.0.1")[1]).start()
        return runner

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    runner = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield f"https://127.0.0.1:{runner.addresses[0][1]}/crawler/"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)


def test_a_shared_link_behind_a_proxy_asks_for_the_token_once(browser, tmp_path, trained, serve):
    work = crawled(tmp_path, trained)
    with (
        serving(work.data, "--token", "owner", "--read-token", "guest", cwd=tmp_path) as address,
        https_proxy(f"http://{urlsplit(address).netloc}/") as public,
        tab_of(browser, ignore_https_errors=True) as tab,
    ):
        link = f'<a href="{public}#/search?q=zeppelin">Look</a>'
        elsewhere = beside_playwright(serve, lambda request: link, address="127.0.0.2")
        tab.goto(elsewhere.url)
        tab.get_by_role("link", name="Look").click()
        tab.get_by_label("Token").fill("wrong")
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("alert")).to_have_text("That is not the token.")
        tab.get_by_label("Token").fill("guest")
        tab.keyboard.press("Enter")
        expect(tab.locator(".hits li")).to_have_count(1)
        expect(tab.locator("nav a, #tools a")).to_have_text(["Search", "Records", "Topics"])
        tab.locator(".hits h2 a").click()
        expect(tab.locator("article mark")).to_have_text("zeppelin")
        expect(tab.get_by_role("button", name="On topic")).to_have_count(0)

        tab.goto(elsewhere.url)
        tab.get_by_role("link", name="Look").click()
        expect(tab.locator(".hits li")).to_have_count(1)
        assert tab.url == f"{public}#/search?q=zeppelin" and tab.context.cookies()[0]["secure"]
