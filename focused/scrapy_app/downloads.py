"""The download handler, on aiohttp.

Scrapy's own can't check the address that it connects to, resolve names asynchronously, or say when a request was
sent, which is when a host's delay must start.
"""

import asyncio
import time
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from yarl import URL

from focused import urls
from focused.frontier.entries import Entry, Kind
from focused.http import content, robots_rules
from focused.http.compression import decompress
from focused.http.dns import Resolver
from focused.reasons import Reason
from focused.records import FetchError, Outcome
from focused.scrapy_app import connections
from focused.scrapy_app.responses import scrapy_response
from focused.scrapy_app.run import lease_of, run_of

# A request that has been sent is taken to have arrived after this long, unless its answer comes sooner.
_TRANSIT = 0.1
_WATCH_EVERY = 0.5
_GRACE_ROUNDS = 3
_PREFETCH = 32
_ERROR_BODY = 2**16
_PIECE = 2**17
_OPENING = 2**10
_NO_LIMIT = 2**40
_CUT_OFF_SIZES: dict[int, int] = {Kind.ROBOTS: robots_rules.MAX_SIZE, Kind.SITEMAP: content.MAX_SITEMAP_SIZE}
"""The size at which each of these is cut off. They are not pages, so they may be of any type."""


class AbandonedError(Exception):
    """A download was cut short because the crawl is stopping."""


class GuardedHandler(BaseDownloadHandler):
    """Downloads from the addresses that the guard allows, and stops early at what is no page."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._run = run_of(crawler)
        self._max_size = settings.getint("DOWNLOAD_MAXSIZE")
        self._timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._names = Resolver(
            settings.getlist("FOCUSED_DNS_SERVERS"), settings.getint("DNSCACHE_SIZE"), settings.getfloat("DNS_TIMEOUT")
        )
        self._guard = self._run.dispatcher.scope.guard
        self._prefetching: bool | None = None
        trace = aiohttp.TraceConfig()
        context = connections.tls(settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"))
        trace.on_request_headers_sent.append(self._sent)
        self._direct = connections.open_session(connections.GuardedResolver(self._names, self._guard), context, trace)
        # This one only ever looks up the proxy's own name.
        self._proxied = connections.open_session(aiohttp.ThreadedResolver(), context, trace)
        self._deadlines: set[asyncio.Timeout] = set()
        self._watcher = asyncio.create_task(self._watch())

    async def download_request(self, request: Request) -> Response:
        lease = lease_of(request)
        # Looking up names would tell the resolver what goes through a proxy.
        self._prefetching = not request.meta.get("proxy") and self._prefetching is not False
        attempt = SimpleNamespace(entry=lease and lease.entry, sent_at=None, timer=None)
        if not self._guard.allows(urls.hostname(urls.split(request.url).host)):
            raise FetchError(Outcome.PRIVATE, Reason.PRIVATE_HOST())
        # The browser ends its own requests when it is done with their page.
        deadline = request.meta.get("deadline") or asyncio.timeout(self._timeout)
        try:
            async with deadline:
                self._deadlines.add(deadline)
                return await self._download(request, attempt)
        except (TimeoutError, aiohttp.ClientError) as error:
            if self._run.stopping:
                raise AbandonedError from None
            raise self._explain(error, sent=attempt.sent_at is not None) from None
        finally:
            self._deadlines.discard(deadline)
            if attempt.timer:
                attempt.timer.cancel()

    async def _download(self, request: Request, attempt: SimpleNamespace) -> Response:
        headers = [
            (name.decode(), value.decode(errors="surrogateescape"))
            for name, values in request.headers.items()
            for value in values
        ]
        for_proxy = [header for header in headers if header[0] == "Proxy-Authorization"]
        proxy = request.meta.get("proxy")
        # Plain HTTP goes to the proxy itself; in a tunnel, the proxy's password would reach the site.
        tunnelled = request.url.startswith("https:")
        async with (self._proxied if proxy else self._direct).request(
            request.method,
            URL(request.url, encoded=True),
            data=request.body or None,
            headers=[header for header in headers if header not in for_proxy or (proxy and not tunnelled)],
            proxy=proxy and (proxy if "://" in proxy else f"http://{proxy}"),
            proxy_headers=for_proxy if proxy and tunnelled else None,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(),
            trace_request_ctx={"attempt": attempt},
        ) as answer:
            request.meta["download_latency"] = time.monotonic() - (attempt.sent_at or time.monotonic())
            body = await self._read(answer, attempt.entry, request.meta.get("cut_off_at"))
            received = Headers()
            for name, value in answer.raw_headers:
                received.appendlist(name, value)
            return scrapy_response(request, answer.status, received, body)

    async def _read(self, answer: aiohttp.ClientResponse, entry: Entry | None, cut_off_at: int | None) -> bytes:
        """Return the body, decompressed. The size limit holds both before and after that, so a bomb is stopped too."""
        headers = content.join_headers(answer.headers.items())
        if not 200 <= answer.status < 300:
            # A redirect or a refusal holds, whatever becomes of its body.
            with suppress(aiohttp.ClientPayloadError):
                return decompress(await _receive(answer, _ERROR_BODY), headers, _ERROR_BODY)[0]
            return b""
        if most := cut_off_at or _CUT_OFF_SIZES.get(entry.kind if entry else Kind.PAGE):
            body, sound = decompress(await _receive(answer, most), headers, most)
        else:
            content.check_headers(headers, self._max_size)
            most = self._max_size or _NO_LIMIT
            body = await answer.content.read(_PIECE)
            if opening := decompress(body, headers, _OPENING)[0]:
                content.check_opening(opening, headers)
            body += await _receive(answer, most - len(body))
            content.check_size(len(body), most)
            body, sound = decompress(body, headers, most)
            content.check_size(len(body), most)
            if body:
                content.check_opening(body, headers)
        if not sound:
            raise FetchError(Outcome.BROKEN, Reason.BAD_COMPRESSION())
        return body

    async def _sent(
        self, _: aiohttp.ClientSession, context: SimpleNamespace, sent: aiohttp.TraceRequestHeadersSentParams
    ) -> None:
        attempt = (context.trace_request_ctx or {}).get("attempt")
        if attempt and sent.method != "CONNECT":
            attempt.sent_at = time.monotonic()
            if attempt.entry:
                attempt.timer = asyncio.get_running_loop().call_later(_TRANSIT, self._run.arrived, attempt.entry)

    def _explain(self, error: Exception, sent: bool) -> FetchError:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return FetchError(
                Outcome.CERTIFICATE, getattr(error.certificate_error, "verify_message", Reason.INVALID_CERTIFICATE())
            )
        if isinstance(error, aiohttp.ClientSSLError):
            return FetchError(Outcome.CERTIFICATE, Reason.TLS_FAILED())
        if isinstance(error, TimeoutError):
            reason = Reason.NO_RESPONSE if sent else Reason.NO_CONNECTION
            return FetchError(Outcome.TIMEOUT if sent else Outcome.CONNECTION, reason(seconds=self._timeout))
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return FetchError(Outcome.CONNECTION, Reason.PROXY(status=error.status))
        # These errors' own repr holds the request's headers.
        cause = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)
        cause = urls.without_credentials(" ".join(cause.split()))[:200] or type(error).__name__
        if isinstance(error, aiohttp.ClientConnectorError):
            cause = Reason.CANNOT_CONNECT(host=error.host, port=error.port, error=type(error.os_error).__name__)
        return FetchError(Outcome.BROKEN if sent else Outcome.CONNECTION, cause)

    async def _watch(self) -> None:
        """Look up the hosts that are next in line; and once the crawl is stopping, cut slow downloads short."""
        rounds_stopping = 0
        while True:
            await asyncio.sleep(_WATCH_EVERY)
            rounds_stopping += self._run.stopping
            if rounds_stopping >= _GRACE_ROUNDS:
                for deadline in self._deadlines:
                    if not deadline.expired():
                        deadline.reschedule(0)
            elif self._prefetching and not rounds_stopping:
                self._run.submit(partial(self._run.dispatcher.upcoming_hosts, _PREFETCH), self._prefetch)

    def _prefetch(self, hosts: list[str]) -> None:
        for name in map(urls.hostname, hosts):
            if urls.address(name) is None and not self._run.stopping:
                self._names.prefetch(name)

    async def close(self) -> None:
        self._watcher.cancel()
        await asyncio.gather(self._direct.close(), self._proxied.close(), self._names.close())


async def _receive(answer: aiohttp.ClientResponse, most: int) -> bytes:
    """Return the rest of the body as it was sent, or a little more than `most` bytes of it."""
    body = bytearray()
    while len(body) <= most and (piece := await answer.content.read(_PIECE)):
        body += piece
    return bytes(body)
