"""Fetches what a page's scripts ask for, through the crawl's own downloader and under its rules."""

import asyncio
import math
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from weakref import WeakValueDictionary

from cachetools import LRUCache, TTLCache
from scrapy import Request
from scrapy.crawler import Crawler

from focused import urls
from focused.frontier.entries import Entry
from focused.frontier.leases import SetAside
from focused.http import robots_rules, robotstxt
from focused.http.backoff import retry_after
from focused.http.reading_posts import ask_for_queries, holds_mutation, only_reads
from focused.http.refusals import is_login_url
from focused.http.responses import KEEPS_METHOD, is_temporary, redirect_location
from focused.parsing.actions import is_only_action, leads_to_action
from focused.reasons import Reason
from focused.records import Outcome, Response
from focused.scrapy_app.responses import plain_response
from focused.scrapy_app.run import Run

_REDIRECTS = 5
_SIZES_FOR_A_PAGE = 3
_KEPT_SCRIPTS = 32 * 2**20
_BUSY_FOR = 10.0
_SHORT_WAIT = 3.0
_NO_RULES_FOR = 60.0
# The downloader sets these, and the rest would have a server take a GET for something else.
_NOT_PASSED_ON = re.compile(
    r"host|cookie|user-agent|accept-encoding|connection|upgrade.*|content-length|(?:sec|proxy|if)-.*|.*method.*"
)
_PASSED_BACK = re.compile(r"content-type|link|access-control-.*|x-.*")
_ALLOWED_ORIGIN = "access-control-allow-origin"


class Resources:
    """The downloader, limits and caches that the rendered pages of a run share."""

    def __init__(self, crawler: Crawler, run: Run) -> None:
        self.run = run
        self._crawler = crawler
        self.dispatcher = run.dispatcher
        self.max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE") or 2**40
        self.most_requests = crawler.settings.getint("FOCUSED_RENDER_REQUESTS")
        self.page_timeout = crawler.settings.getfloat("FOCUSED_RENDER_TIMEOUT")
        self.timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self.scripts: TTLCache[tuple[str, str], Response] = TTLCache(
            _KEPT_SCRIPTS, 3_600, getsizeof=lambda script: len(script.body) + 1_000
        )
        self.rules: LRUCache[str, robotstxt.Rules] = LRUCache(1_000)
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    def turn(self, name: str, at_a_time: int) -> asyncio.Semaphore:
        return self._turns.setdefault(name, asyncio.Semaphore(at_a_time))

    async def download(self, request: Request) -> Response | None:
        try:
            response = plain_response(await self._crawler.engine.download_async(request))
        except Exception:  # To the page, one failure is like another.
            return None
        await self.run.do(lambda: self._note_wait(urls.split(request.url).host, response))
        return response

    def _note_wait(self, host: str, response: Response) -> None:
        now = self.dispatcher.frontier.now()
        if wait := retry_after(response.headers, now) or _BUSY_FOR * (response.status in (429, 503)):
            self.dispatcher.responses.backoff.note_wait(host, now + wait)

    def hold_for_delays(self, url: str, count: int) -> float:
        """Keep the crawl off a URL's host for some of its delays, and return that delay. Call it through `run.do`."""
        frontier = self.dispatcher.frontier
        origin = urls.origin(url)
        crawled = self.dispatcher.responses.robots.rules(origin, -math.inf)
        rules = crawled or self.rules.get(origin)
        delay = max(rules.delay if rules else 0.0, self.dispatcher.settings.limits.delay)
        # The frontier knows only the hosts that the crawl has met.
        if delay and (frontier.state.robots[origin] or frontier.entry(urls.key(url))):
            frontier.hosts.hold(urls.split(url).host, frontier.now() + count * delay)
        return delay

    def wait_left(self, host: str) -> float:
        """Return the seconds left of the wait that a host has asked for. Call it through `run.do`."""
        return max(self.dispatcher.responses.backoff.asked_until.get(host, 0.0) - self.dispatcher.frontier.now(), 0.0)


class PageLoad:
    """Makes the requests of one page, within limits on their number, their bytes and their time."""

    def __init__(
        self, entry: Entry, resources: Resources, paused: Sequence[str], list_time: float, is_list: bool
    ) -> None:
        self.url = entry.url
        self.max_size = resources.max_size
        self.seconds = resources.page_timeout
        self.deadline = math.inf
        """When the page, or its latest screenful, is taken as it stands. Waiting for a host's delay puts it off."""
        self.list_time = list_time
        """The seconds for which further screenfuls may be asked for."""
        self._last_moment = math.inf
        self.is_list = is_list
        """The page was served with a list that has more, so any data that it asks for may be a further screenful."""
        self._is_growing = False
        self._opens_action = urls.has_route(entry.url) and (leads_to_action(entry.url) or is_only_action(entry.anchor))
        self.was_put_off = False
        """The page's own site has not answered a request for the latest screenful, or has asked for a wait."""
        self._shared = resources
        self._paused = paused
        self.leads_to: str | None = None
        """Where a script tried to take the reader."""
        self.own_requests = 0
        """The number of requests that went to the page's own host without waiting for its delay."""
        self.incomplete = False
        self.logged_out = False
        """The page's data was refused for want of the user's login."""
        self._requests_left = resources.most_requests
        self._bytes_left = _SIZES_FOR_A_PAGE * resources.max_size
        self._deadlines: list[asyncio.Timeout] = []

    def begin(self) -> None:
        self.deadline = time.monotonic() + self.seconds
        self._last_moment = time.monotonic() + self.list_time

    def begin_screenful(self) -> bool:
        """Allow the time and the requests for a further screenful, or return False if the page can have no more."""
        now = time.monotonic()
        if now > self._last_moment or self._bytes_left <= 0:
            return False
        self._is_growing = True
        self.was_put_off = False
        self.deadline = now + self.seconds
        self._requests_left = self._shared.most_requests
        return True

    def end(self) -> None:
        self._requests_left = 0
        for deadline in self._deadlines:
            with suppress(RuntimeError):  # It has not begun, or is over.
                deadline.reschedule(0)

    async def post(self, asked: str, headers: Mapping[str, str], body: bytes) -> Response | None:
        """Return the response to a script's POST, which is sent only if it does nothing but read."""
        # On a route such as #/cart/add/3, what looks like the lookup of an item may be the order for it.
        if self._opens_action:
            return None
        if only_reads(asked, headers.get("content-type", ""), body):
            return await self.fetch(asked, headers, is_script=False, body=body)
        answer = ask_for_queries(body)
        return Response(200, {"content-type": "application/json"}, answer) if answer else None

    async def fetch(
        self, asked: str, headers: Mapping[str, str], is_script: bool, body: bytes | None = None
    ) -> Response | None:
        """Return the response to a script's request, or None if that is not allowed or fails."""
        url = urls.fetchable(asked, self.url)
        shared = self._shared
        origin = urls.origin(self.url)
        if url is None:
            return None
        # A script is kept for the site that asked, since it may have come with that site's login.
        if is_script and (kept := shared.scripts.get((origin, url))):
            return kept
        passed = {name: value for name, value in headers.items() if not _NOT_PASSED_ON.fullmatch(name)}
        is_paced = body is not None or self._is_growing or (self.is_list and not is_script)
        end, response = await self._follow(
            url, passed, shared.max_size, body=body, is_paced=is_paced, is_script=is_script
        )
        if shared.dispatcher.settings.logins.reaches(self.url, url) and not is_login_url(url):
            self.logged_out |= is_login_url(end) or (response is not None and response.status == 401)
        if response is None or len(response.body) > shared.max_size:
            return None
        shown = {name: value for name, value in response.headers.items() if _PASSED_BACK.fullmatch(name)}
        # The browser saw no redirect, and so can't tell that this is another site's data.
        moved = urls.origin(end) not in (urls.origin(url), origin)
        if moved and not is_script and shown.get(_ALLOWED_ORIGIN) not in ("*", origin):
            return None
        # Where this header is missing, playwright would add one that lets any page read the response.
        shown.setdefault(_ALLOWED_ORIGIN, urls.origin(end))
        answer = Response(response.status, sendable(shown), response.body)
        if is_script and response.status == 200 and "no-store" not in response.headers.get("cache-control", ""):
            with suppress(ValueError):  # It is larger than the cache.
                shared.scripts[origin, url] = answer
        return answer

    async def _follow(
        self,
        url: str,
        headers: Mapping[str, str],
        size: int,
        is_rules: bool = False,
        body: bytes | None = None,
        is_paced: bool = False,
        is_script: bool = False,
    ) -> tuple[str, Response | None]:
        via: list[str] = []
        while len(via) <= _REDIRECTS and await self._is_allowed(url, is_rules, is_script):
            response = await self._send(url, headers, via, size, body, is_paced)
            if response is None or is_temporary(response.status):
                self.was_put_off |= urls.domain(urls.split(url).host) == urls.domain(urls.split(self.url).host)
            if not (response and 300 <= response.status < 400):
                return url, response
            if not (target := redirect_location(url, response)):
                break
            if wait := retry_after(response.headers, time.time()):
                if wait > _SHORT_WAIT:
                    self.incomplete = True
                    break
                await asyncio.sleep(wait)
            kind = headers.get("content-type", "")
            body = body if response.status in KEEPS_METHOD else None
            if body is not None and not only_reads(target, kind, body):
                break
            if urls.origin(target) != urls.origin(url):
                headers = {"accept": headers.get("accept", "*/*")} | ({} if body is None else {"content-type": kind})
            via = [*via, url]
            url = target
        return url, None

    async def _is_allowed(self, url: str, is_rules: bool, is_script: bool) -> bool:
        run = self._shared.run
        dispatcher = self._shared.dispatcher
        if urls.split(url).host in self._paused or not self._has_room():
            return False
        # What a button is labelled need not be what it does, and to open a route is to press its button.
        is_guarded = (self._is_growing or self._opens_action) and not _is_file(url, is_script)
        if (is_guarded and leads_to_action(url)) or holds_mutation(url):
            return False
        if not await run.do(lambda: dispatcher.scope.allows_resource(url)):
            return False
        return is_rules or not (await self._rules(urls.origin(url))).rejection(url)

    def _has_room(self) -> bool:
        room = self._requests_left > 0 and self._bytes_left > 0 and not self._shared.run.stopping
        self.incomplete |= not room
        return room

    async def _rules(self, origin: str) -> robotstxt.Rules:
        """Return a site's robots.txt rules, fetching them here since the frontier may have no slot to spare."""
        shared = self._shared
        known = self._shared.dispatcher.responses.robots
        now = time.time()
        if rules := await shared.run.do(lambda: known.rules(origin, shared.dispatcher.frontier.now())):
            return rules
        async with shared.turn(origin, 1):
            if (rules := shared.rules.get(origin)) and rules.expires > now:
                return rules
            _, response = await self._follow(f"{origin}/robots.txt", {}, robots_rules.MAX_SIZE, is_rules=True)
            if response and not is_temporary(response.status):
                rules = known.read(response, now)
            else:
                # Having run out of requests is this page's trouble alone.
                expires = now + _NO_RULES_FOR if self._requests_left > 0 else now
                rules = robotstxt.Rules(expires, unreachable=SetAside(Outcome.FORBIDDEN, Reason.ROBOTS_UNKNOWN()))
            shared.rules[origin] = rules
            return rules

    async def _send(
        self, url: str, headers: Mapping[str, str], via: list[str], size: int, body: bytes | None, is_paced: bool
    ) -> Response | None:
        """Send a request, at once or, if it `is_paced`, after its host's delay."""
        shared = self._shared
        host = urls.split(url).host
        is_own = host == urls.split(self.url).host
        if not is_paced:
            return await self._download(url, headers, via, size, body, is_owed=is_own)
        hold = partial(shared.hold_for_delays, self.url if is_own else url)
        async with shared.turn(f"delay {host}", 1):
            if not self._has_room():
                return None
            # One delay parts it from what the crawl has just sent, and one from what it sends next.
            delay = await shared.run.do(lambda: hold(2)) or 0.0
            if time.monotonic() + delay > self._last_moment + self.seconds:
                self.incomplete = True
                return None
            self.deadline = min(self.deadline + delay, self._last_moment + 2 * self.seconds)
            await asyncio.sleep(delay)
            response = await self._download(url, headers, via, size, body, is_owed=False)
            await shared.run.do(lambda: hold(1))
            return response

    async def _download(
        self, url: str, headers: Mapping[str, str], via: list[str], size: int, body: bytes | None, is_owed: bool
    ) -> Response | None:
        shared = self._shared
        host = urls.split(url).host
        async with shared.turn(host, shared.dispatcher.settings.limits.concurrency):
            while wait := await shared.run.do(lambda: shared.wait_left(host)):
                if wait > _SHORT_WAIT or not self._has_room():
                    self.incomplete = True
                    return None
                await asyncio.sleep(wait)
            if not self._has_room():
                return None
            self._requests_left -= 1
            self.own_requests += is_owed
            self._deadlines.append(deadline := asyncio.timeout(shared.timeout))
            meta = {"verbatim_url": True, "cookiejar": urls.domain(host), "deadline": deadline, "cut_off_at": size}
            meta |= {"for_page": self.url, "via": [self.url, *via]}
            method = "GET" if body is None else "POST"
            request = Request(url, method=method, headers=dict(headers), body=body, meta=meta, dont_filter=True)
            response = await shared.download(request)
        self._bytes_left -= len(response.body) if response else 0
        return response


def _is_file(url: str, is_script: bool) -> bool:
    """Return whether a request is for a file, which may have any name. A call to /cart/add.js is for none."""
    return urls.split(url).path.endswith((".js", ".mjs") if is_script else ".md")


def sendable(headers: Mapping[str, str]) -> dict[str, str]:
    """Return headers as the browser takes them: on one line, in ASCII."""
    return {name: re.sub(r"[^ -~]", "", value.replace("\n", ", ")) for name, value in headers.items()}
