"""Scrapy's cookies, in one jar for each registered domain, and only so many jars."""

from typing import Any

from cachetools import LRUCache
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http.cookies import CookieJar


class _Jars(LRUCache[Any, CookieJar]):
    def __missing__(self, key: Any) -> CookieJar:
        jar = self[key] = CookieJar()
        return jar


class BoundedCookies(CookiesMiddleware):
    def __init__(self, debug: bool = False) -> None:
        super().__init__(debug)
        self.jars = _Jars(5_000)  # type: ignore[assignment]
