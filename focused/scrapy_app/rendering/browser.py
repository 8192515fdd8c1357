"""Drives Chromium, which has no network of its own. This imports playwright, so it is imported when first needed.

scrapy-playwright starts and stops it. Its download handler is not used, since that lets the browser make its own
connections, and follow redirects that no route sees.
"""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import Browser, Error
from scrapy.settings import BaseSettings, Settings
from scrapy_playwright.handler import Config
from scrapy_playwright.provider import PlaywrightBrowserProvider

from focused.reasons import Reason
from focused.records import Response
from focused.scrapy_app.rendering.resources import PageLoad
from focused.scrapy_app.rendering.screenfuls import Screenfuls
from focused.scrapy_app.rendering.tab import POLL, Tab

logger = logging.getLogger(__name__)

_FLAGS = [
    # No name or address resolves, so whatever escapes the tab's route, such as a WebSocket or a prefetch, goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    # WebRTC's UDP alone needs no resolver. The switch's name depends on the build.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--blink-settings=imagesEnabled=false",
    "--js-flags=--max-old-space-size=512",
    "--disable-gpu",
]
_WIDTH = 1_280
_HEIGHT = 720
_LIST_HEIGHT = 50
"""In a taller window, a list would load screenfuls until it is full, which nobody has asked for or counted."""
_GRACE = 5.0
"""The seconds allowed for a browser's step that takes no time unless it hangs."""


class NoBrowserError(Exception):
    """Chromium can't be started."""


class BrowserError(Exception):
    """A page could not be rendered. The message is the page's note."""


class Chromium:
    """A browser that starts when it is first needed, and again after it has died."""

    def __init__(self, program: str, settings: BaseSettings) -> None:
        given = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
        options = {
            "executable_path": program,
            "ignore_default_args": ["--disable-popup-blocking"],
            "chromium_sandbox": not hasattr(os, "geteuid") or os.geteuid() != 0,
            "handle_sigint": False,
            "timeout": 60_000,
            **given,
            "args": [*given.get("args", ()), *_FLAGS],
        }
        self._config = Config.from_settings(Settings({"PLAYWRIGHT_LAUNCH_OPTIONS": options}))
        self._agent = settings["USER_AGENT"]
        self._provider: PlaywrightBrowserProvider | None = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()

    async def start(self) -> Browser:
        """Return the browser, starting it if it has not started or has died."""
        async with self._starting:
            if not (self._browser and self._browser.is_connected()):
                try:
                    if self._provider is None:
                        self._provider = PlaywrightBrowserProvider(self._config)
                        await self._provider.start()
                    self._browser = await self._launch(self._provider)
                except Exception as error:  # A driver that dies raises no class of its own.
                    raise NoBrowserError(str(error).strip().partition("\n")[0][:200]) from None
            return self._browser

    async def _launch(self, provider: PlaywrightBrowserProvider) -> Browser:
        try:
            browser: Browser = await provider.launch_browser()
        except Error as error:
            if not (self._config.launch_options["chromium_sandbox"] and "sandbox" in str(error).lower()):
                raise
            logger.warning("Chromium's sandbox can't run on this system, so pages are rendered without it.")
            self._config.launch_options["chromium_sandbox"] = False
            browser = await provider.launch_browser()
        return browser

    async def render(
        self, load: PageLoad, document: Response, screenfuls: Screenfuls, stopping: Callable[[], bool]
    ) -> str:
        """Return the page's HTML once it has settled and loaded its list, or as it stands when the time is up."""
        browser = await self.start()
        context = None
        load.begin()
        grace = min(_GRACE, load.seconds / 2)
        try:
            async with asyncio.timeout(None) as limit:
                watcher = asyncio.create_task(
                    _expire_when(lambda: stopping() or time.monotonic() > load.deadline + grace, limit)
                )
                try:
                    # A context of its own leaves no storage, cookie or runaway script to the next page.
                    context = await browser.new_context(
                        user_agent=self._agent,
                        service_workers="block",
                        accept_downloads=False,
                        viewport={"width": _WIDTH, "height": _LIST_HEIGHT if load.is_list else _HEIGHT},
                    )
                    tab = Tab(load, document)
                    await tab.open(context)
                    await screenfuls.load(tab)
                    return screenfuls.html()
                finally:
                    watcher.cancel()
        except Exception as error:  # No page may end the crawl.
            logger.debug("Could not render %s: %r", load.url, error)
            if html := screenfuls.html():
                # Only a further screenful has failed.
                load.incomplete = True
                return html
            hung = isinstance(error, TimeoutError)
            raise BrowserError(Reason.BROWSER_HUNG() if hung else Reason.BROWSER_FAILED()) from None
        finally:
            load.end()
            try:
                async with asyncio.timeout(_GRACE):
                    await (context or browser).close()
            except Exception:
                # The whole browser is stuck or gone.
                if browser is self._browser:
                    await self.close()

    async def close(self) -> None:
        """Close the browser. The driver kills one that doesn't close, also when this process is killed."""
        provider = self._provider
        self._provider = None
        self._browser = None
        if provider:
            with suppress(Exception):
                await provider.close()


async def _expire_when(is_over: Callable[[], bool], limit: asyncio.Timeout) -> None:
    while not is_over():
        await asyncio.sleep(POLL)
    limit.reschedule(0)
