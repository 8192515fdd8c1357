"""Adds the user's login to each request that may carry it. A redirect is a new request, and is judged anew."""

import logging
from functools import partial
from typing import Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from focused import urls
from focused.frontier.entries import Entry, Kind
from focused.scrapy_app.cookies import LOGIN_JAR
from focused.scrapy_app.spiders import FetchingSpider, SetAsideError

logger = logging.getLogger(__name__)

_ALSO_OF_PAGES = frozenset(["cache-control", "pragma", "date", "link"])


class SendLogins:
    def __init__(self, spider: FetchingSpider) -> None:
        self._spider = spider
        dispatcher = spider.run.job.dispatcher
        self._logins = dispatcher.fetch_settings.logins
        self._scope = dispatcher.scope
        self._warned: set[str] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls(cast(FetchingSpider, crawler.spider))
        if not middleware._logins.sites:
            raise NotConfigured
        return middleware

    async def process_request(self, request: Request) -> None:
        url = request.url
        host = urls.split(request.url).host
        logins = self._logins
        if not logins.covers(host):
            return
        entry: Entry | None = request.cb_kwargs.get("entry")
        if entry is not None and await self._spider.run.do(partial(self._spider.logins.turns_back, entry)):
            raise SetAsideError
        if (page := request.meta.get("for_page")) and not logins.reaches(page, url):
            return
        via = entry.via if entry else request.meta.get("via", ())
        if may_travel := logins.may_travel(url, via, self._scope.plain_domains):
            request.meta["cookiejar"] = LOGIN_JAR
            request.headers.update(logins.headers_for(url))
        withheld = not may_travel or logins.headers_for(url) != logins.headers_for(f"https://{host}/")
        if withheld and entry and entry.kind == Kind.PAGE and (domain := urls.domain(host)) not in self._warned:
            self._warned.add(domain)
            logger.warning(
                "The login to %s is not sent over plain http. If the site has no https, name it as http://%s.",
                *[host] * 2,
            )

    def process_response(self, request: Request, response: Response) -> Response:
        """A site may send a token back, and a page's headers are stored."""
        for name in self._logins.headers_for(request.url).keys() - _ALSO_OF_PAGES:
            response.headers.pop(name, None)
        return response
