"""Shows one page in a tab of the browser, and scrolls it or presses its "Load more" when it is told to."""

import asyncio
import time
from contextlib import suppress
from importlib.resources import files
from typing import Any

from playwright.async_api import BrowserContext, Error, Page, Request, Route

from focused.parsing.load_more import Control
from focused.reasons import Reason
from focused.records import Response
from focused.scrapy_app.rendering.resources import PageLoad

POLL = 0.1

_HELPERS = files(__package__).joinpath("tab.js").read_text(encoding="utf-8")
_FETCHED = frozenset(["script", "xhr", "fetch"])
_QUIET = 0.4
_QUIET_IF_EMPTY = 2.5
_RESTLESS = 5.0
_LONGEST_ANSWER = 2.0
_EMPTY = 200


class Tab:
    """A page in the browser, whose requests all go through its `PageLoad`."""

    _page: Page

    def __init__(self, load: PageLoad, document: Response) -> None:
        self._load = load
        self._document = document
        self._opened = False
        self._pending = 0
        self._last_request = time.monotonic()
        self._shown: list[Any] = []

    @property
    def text_length(self) -> int:
        """The length of the text that the page showed when it last came to rest."""
        return int(self._shown[0])

    async def open(self, context: BrowserContext) -> None:
        """Load the page, and wait until it has settled or its time is up."""
        await context.add_init_script(_HELPERS)
        await context.route("**/*", self._route)
        self._page = await context.new_page()
        await self._page.goto(self._load.url, wait_until="commit", timeout=0)
        await self._settle(patience=0)

    async def html(self) -> str:
        if not self._page.url.startswith(("http://", "https://")):
            raise Error(Reason.LEFT_ITS_DOCUMENT())
        await self._page.evaluate("focusedTab.markSections()")
        return await self._page.evaluate("focusedTab.withShadowRoots()") or await self._page.content()

    async def watches_scrolling(self) -> bool:
        return bool(await self._page.evaluate("focusedTab.watchesScrolling()"))

    async def ask_for_more(self, control: Control | None, patience: float) -> None:
        """Press a control, or with None scroll to the end. Wait `patience` seconds for the page to begin to answer."""
        if control:
            acted = await self._page.evaluate("control => focusedTab.press(control)", control._asdict())
        else:
            acted = await self._page.evaluate("focusedTab.scroll()")
        if acted:
            await self._settle(patience)

    async def _settle(self, patience: float) -> None:
        began = changed = self._last_request = time.monotonic()
        links_before = self._shown[1:2]
        while True:
            shown = await self._page.evaluate("focusedTab.shown()")
            now = time.monotonic()
            if shown != self._shown or self._pending:
                self._shown = shown
                changed = now
            # An empty page may be waiting for a timer, and so may one that has only begun to say "Loading".
            empty = shown[0] < _EMPTY and not (shown[1] or self._load.leads_to)
            awaited = now - began < patience and shown[1:2] == links_before
            at_rest = now - max(changed, self._last_request) > (_QUIET_IF_EMPTY if empty else _QUIET)
            # A ticker never rests.
            restless = not self._pending and now - self._last_request > _RESTLESS
            if (at_rest and not awaited) or restless or now > self._load.deadline:
                break
            await asyncio.sleep(POLL)
        self._load.incomplete |= self._pending > 0

    async def _route(self, route: Route, request: Request) -> None:
        # The tab may have closed meanwhile.
        with suppress(Error):
            try:
                answer = await self._answer(request)
            except Error:
                # A pop-up's first request has no frame yet.
                answer = None
            if answer:
                await route.fulfill(status=answer.status, headers=dict(answer.headers), body=answer.body)
            else:
                await route.abort("aborted")

    async def _answer(self, request: Request) -> Response | None:
        # Frames are left to the crawl, which follows them as links.
        if request.frame != self._page.main_frame:
            return None
        if request.method != "GET" and not (request.method == "POST" and request.resource_type in ("xhr", "fetch")):
            return None
        if request.is_navigation_request():
            if not self._opened:
                self._opened = True
                return self._document
            self._load.leads_to = request.url
            return None
        if request.resource_type == "stylesheet":
            # Some apps wait for theirs, and stop if it fails.
            return Response(200, {"content-type": "text/css"})
        if request.resource_type not in _FETCHED or request.headers.keys() & {"purpose", "sec-purpose"}:
            return None
        self._pending += 1
        try:
            if request.method == "GET":
                return await self._load.fetch(request.url, request.headers, request.resource_type == "script")
            body = request.post_data_buffer or b""
            if await self._is_form_action(request.url, body):
                return None
            return await self._load.post(request.url, request.headers, body)
        finally:
            self._pending = self._pending - 1
            self._last_request = time.monotonic()

    async def _is_form_action(self, url: str, body: bytes) -> bool:
        sent = [url, body.decode(errors="replace")]
        # A page that has made a synchronous request can't answer. The request's own names must then do.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_ANSWER):
                return bool(await self._page.evaluate("sent => focusedTab.isFormAction(...sent)", sent))
        return False
