"""Chooses the pages to render, and turns what the browser shows into the response that is judged and stored."""

import asyncio
import logging
import math
import re
import shutil
import time
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler

from focused import urls
from focused.decoding import charset_label
from focused.engine.unfinished_pages import Cause
from focused.errors import FocusedError
from focused.frontier.entries import Entry
from focused.modes.summary import HOW_TO_RENDER
from focused.parsing.load_more import has_more
from focused.parsing.scripts import needs_scripts, shows_routes
from focused.reasons import Reason
from focused.records import ParsedPage, Rendering, Response
from focused.scrapy_app.rendering.layouts import Layouts
from focused.scrapy_app.rendering.resources import PageLoad, Resources
from focused.scrapy_app.rendering.screenfuls import Screenfuls, has_numbered_pages
from focused.scrapy_app.run import Run
from focused.scrapy_app.startup.fetch_settings import TIMEOUTS_FOR_A_LIST
from focused.topic.options import Options

if TYPE_CHECKING:
    from focused.scrapy_app.rendering.browser import Chromium

logger = logging.getLogger(__name__)

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
# The validators are those of the empty shell, which stays the same when the page's content changes.
_SHELL_HEADERS = frozenset(["etag", "last-modified", "content-length", "content-encoding"])
_LONGEST_REST = 30.0


@cache
def find_chromium() -> str | None:
    """Return Chromium's path, or None if it or scrapy-playwright is not installed."""
    return next(filter(None, map(shutil.which, _PROGRAMS)), None) if find_spec("scrapy_playwright") else None


def without_shell_headers(response: Response) -> dict[str, str]:
    return {name: value for name, value in response.headers.items() if name not in _SHELL_HEADERS}


def check_renderable(options: Options) -> None:
    if options.render and options.render_urls and not find_chromium():
        lacking = "Chromium" if find_spec("scrapy_playwright") else "the render extra"
        raise FocusedError(
            "render_urls needs a browser, but {lacking} is missing; {how_to_render}.",
            lacking=lacking,
            how_to_render=HOW_TO_RENDER,
        )


class Renderer:
    """Shares one browser among the pages of a run, a few tabs at a time."""

    def __init__(self, crawler: Crawler, run: Run, options: Options) -> None:
        self._run = run
        self._on = options.render
        self._settings = crawler.settings
        self._patterns = [re.compile(pattern) for pattern in options.render_urls]
        self._resources = Resources(crawler, run)
        self._tabs = asyncio.Semaphore(crawler.settings.getint("FOCUSED_RENDER_TABS"))
        self._chromium: Chromium | None = None
        self._broken = False
        self._unfinished = run.mode.unfinished
        self._layouts = Layouts()
        # No other page of its host is fetched while a list loads, which must leave time for them.
        self._list_time = min(TIMEOUTS_FOR_A_LIST * self._resources.page_timeout, (options.max_time or math.inf) / 4)
        crawler.signals.connect(self._resume, signals.spider_opened)

    async def _resume(self) -> None:
        """Ask again for the pages that earlier runs left with more to load, if this one can load it."""
        run = self._run
        unfinished = self._unfinished
        if not (unfinished and self._on) or run.workers:
            return
        left = await run.do(unfinished.left)
        if left and find_chromium():
            await run.do(partial(unfinished.revisit, self._list_time))

    async def wants(self, entry: Entry, page: ParsedPage) -> bool:
        # To run a captcha's scripts would be to work around a refusal.
        if not self._on or page.challenge or not page.markup:
            return False
        if self._is_made_by_scripts(entry, page):
            return True
        seems_to_grow = self._layouts.has_more(page) if entry.depth else has_more(page, is_seed=True)
        return seems_to_grow and await self._is_worth_loading(entry, page)

    def _is_made_by_scripts(self, entry: Entry, page: ParsedPage) -> bool:
        if any(pattern.search(entry.url) for pattern in self._patterns):
            return True
        return needs_scripts(page) or (urls.has_route(entry.url) and shows_routes(page))

    async def _is_worth_loading(self, entry: Entry, page: ParsedPage) -> bool:
        unfinished = self._unfinished
        if not unfinished or has_numbered_pages(page):
            return False
        return not entry.depth or bool(await self._run.do(lambda: unfinished.promising(entry, page.links)))

    async def render(
        self, entry: Entry, response: Response, page: ParsedPage
    ) -> tuple[Response | None, Rendering, str]:
        """Return the rendered response (None if the plain one must do), how rendering went, and why if it failed."""
        unfinished = self._unfinished
        rendered, rendering, cause = await self._render(entry, response, page)
        if unfinished and rendering == Rendering.NO_BROWSER and not self._run.stopping:
            await self._run.do(lambda: unfinished.note(entry, Cause.NO_BROWSER))
        return rendered, rendering, cause

    async def _render(
        self, entry: Entry, response: Response, page: ParsedPage
    ) -> tuple[Response | None, Rendering, str]:
        if self._broken or not (program := find_chromium()):
            return None, Rendering.NO_BROWSER, ""
        from focused.scrapy_app.rendering.browser import BrowserError, Chromium, NoBrowserError

        run = self._run
        is_list = has_more(page, is_seed=not entry.depth)
        asked_at = time.monotonic()
        chromium = self._chromium = self._chromium or Chromium(program, self._settings)
        # The browser is handed the page that was fetched, in the encoding that its bytes showed.
        kind = f"text/html; charset={charset_label(page.encoding)}"
        document = Response(200, {"content-type": kind}, response.body)
        async with self._tabs:
            if run.stopping or self._broken:
                return None, Rendering.NO_BROWSER, ""
            paused = await run.do(lambda: [host.name for host in run.dispatcher.frontier.hosts.paused()])
            # The wait for a tab counts towards a list's time, or that wait could outlast the lease.
            list_time = max(self._list_time - (time.monotonic() - asked_at), self._list_time / TIMEOUTS_FOR_A_LIST)
            others = [host for host in paused or () if host != entry.host]
            load = PageLoad(entry, self._resources, others, list_time, is_list)
            screenfuls = Screenfuls(run, entry, page, load, self._layouts)
            try:
                html = await chromium.render(load, document, screenfuls, lambda: run.stopping)
            except NoBrowserError as error:
                self._give_up(f"{program} did not start ({error})")
                return None, Rendering.NO_BROWSER, ""
            except BrowserError as error:
                return None, Rendering.FAILED, str(error)
            finally:
                await run.do(partial(self._repay_delays, entry.host, load.own_requests))
        await screenfuls.finish()
        if load.logged_out:
            # The shell is the same for everyone, so its data's answer stands for the page's.
            return Response(401), Rendering.FAILED, ""
        if len(body := html.encode(errors="replace")) > self._resources.max_size:
            return None, Rendering.FAILED, Reason.GREW_TOO_LARGE()
        headers = without_shell_headers(response)
        headers["content-type"] = "text/html; charset=utf-8"
        # It has been heeded.
        headers.pop("retry-after", None)
        if asked := ["noindex"] * page.noindex + ["nofollow"] * page.nofollow:
            # A script may have removed the tag that asked for this.
            headers["x-robots-tag"] = "\n".join(filter(None, [headers.get("x-robots-tag"), ", ".join(asked)]))
        if load.leads_to:
            # Like a meta refresh, it is then a redirect on an empty page, and a link on any other.
            headers["refresh"] = f"0; url={load.leads_to}"
        return (
            replace(response, headers=headers, body=body, analysed=None),
            Rendering.PARTIAL if load.incomplete else Rendering.WHOLE,
            "",
        )

    def _repay_delays(self, host: str, requests: int) -> None:
        """Hold a host for the delays that it is owed, since a page's requests went out with none between them."""
        dispatcher = self._run.dispatcher
        hosts = dispatcher.frontier.hosts
        now = dispatcher.frontier.now()
        if requests and (delay := max(hosts.get(host).delay, dispatcher.settings.limits.delay)):
            hosts.hold(host, now + max(min(requests * delay, _LONGEST_REST, dispatcher.settings.max_wait / 2), delay))
        if asked := self._resources.wait_left(host):
            dispatcher.responses.backoff.asked_to_wait(host, now, asked)

    def _give_up(self, cause: str) -> None:
        if self._patterns:
            self._run.fail(FocusedError("render_urls needs a browser, but {cause}.", cause=cause))
        elif not (self._broken or self._run.stopping):
            logger.warning("No page will be rendered: %s.", cause)
        self._broken = True

    async def close(self) -> None:
        if self._chromium:
            await self._chromium.close()
