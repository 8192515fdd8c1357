"""The JSON API: checks the parameters, and asks the collection in a thread."""

import json
from asyncio import to_thread

from aiohttp import web

from focused.crawl.collection import Collection
from focused.errors import FocusedError
from focused.web.learning import Learning

_LONGEST_LIST = 100
_LAST_PAGE = 1_000_000


class Api:
    def __init__(self, collection: Collection, learning: Learning) -> None:
        self.collection, self.learning = collection, learning

    def routes(self) -> list[web.RouteDef]:
        readers = (self.search, self.similar, self.page, self.status, self.explain, self.hot, self.review)
        return [*(web.get(f"/api/{read.__name__}", read) for read in readers), web.post("/api/verdict", self.verdict)]

    async def search(self, request: web.Request) -> web.Response:
        site, language, after, before = (
            request.query.get(name, "").strip() or None for name in ("site", "language", "after", "before")
        )
        query, (page, count) = request.query.get("q", ""), _paging(request)
        return answer(await to_thread(self.collection.search, query, page, count, site, language, after, before))

    async def similar(self, request: web.Request) -> web.Response:
        return answer(await to_thread(self.collection.similar, _url(request), *_paging(request)))

    async def page(self, request: web.Request) -> web.Response:
        return answer(await to_thread(self.collection.page, _url(request)))

    async def explain(self, request: web.Request) -> web.Response:
        return answer(await to_thread(self.collection.explain, _url(request)))

    async def hot(self, request: web.Request) -> web.Response:
        return answer(await to_thread(self.collection.hot, _number(request, "top", 10)))

    async def status(self, request: web.Request) -> web.Response:
        # Read first, so that "learning": false never comes with figures from before the learning.
        learning = {"learning": self.learning.busy}
        return answer(await to_thread(self.collection.status, _number(request, "top", 10)) | learning)

    async def review(self, request: web.Request) -> web.Response:
        learning = {"learning": self.learning.busy}
        return answer(await to_thread(self.collection.review, _number(request, "count", 20)) | learning)

    async def verdict(self, request: web.Request) -> web.Response:
        # A form on another site can send any other type without asking first.
        if request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(reason="Send the verdict as application/json.")
        try:
            body = json.loads(await request.read())
        except (ValueError, RecursionError):
            body = None
        match body:
            case {"url": str(url), "verdict": "on" | "off" | None as verdict}:
                await to_thread(self.collection.set_verdict, url.encode(errors="replace").decode(), verdict)
                self.learning.ask()
                return answer({"url": url, "verdict": verdict})
        raise FocusedError('A verdict is a JSON object with "url", and with "verdict" as "on", "off" or null.')


def answer(value: object, status: int = 200) -> web.Response:
    body = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return web.Response(body=body, status=status, content_type="application/json", charset="utf-8")


def _url(request: web.Request) -> str:
    if url := request.query.get("url", "").strip():
        return url
    raise FocusedError("Name the page with the parameter url.")


def _paging(request: web.Request) -> tuple[int, int]:
    return _number(request, "page", 1, _LAST_PAGE), _number(request, "count", 10)


def _number(request: web.Request, name: str, default: int, most: int = _LONGEST_LIST) -> int:
    typed = request.query.get(name) or str(default)
    if typed.isdecimal() and len(typed) <= len(str(most)) and 1 <= int(typed) <= most:
        return int(typed)
    raise FocusedError(f"{name} must be a whole number from 1 to {most}, not {typed[:40]!r}.")
