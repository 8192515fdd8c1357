"""The JSON API: checks the parameters, and asks the collection in a thread."""

import json
from asyncio import to_thread
from typing import Any

from aiohttp import web

from focused.errors import FocusedError
from focused.web.creation import LARGEST_REQUEST, Creation
from focused.web.reading import markdown_tree
from focused.web.served import Retrainer, Served

_LONGEST_LIST = 100
_LAST_PAGE = 1_000_000
_LARGEST_BODY = 2**20
_FILTERS = ("site", "language", "after", "before", "category", "kind", "concept")


class Api:
    """The handlers under /api/, each named as its route is."""

    def __init__(self, served: Served, retrainer: Retrainer, creation: Creation) -> None:
        self.served = served
        self.retrainer = retrainer
        self.creation = creation

    def routes(self) -> list[web.RouteDef]:
        readers = (self.search, self.similar, self.page, self.reading, self.status, self.explain, self.hot, self.review)
        return [
            *(web.get(f"/api/{read.__name__}", read) for read in (*readers, self.topic)),
            *(web.post(f"/api/{write.__name__}", write) for write in (self.verdict, self.mark, self.new)),
            web.get("/api/mark", self.marked),
        ]

    async def topic(self, request: web.Request) -> web.Response:
        return answer(await to_thread(self.served.describe))

    async def search(self, request: web.Request) -> web.Response:
        filters = {name: request.query.get(name, "").strip() or None for name in _FILTERS}
        query = request.query.get("q", "")
        page, count = _paging(request)
        return answer(await to_thread(self.served.collection().search, query, page, count, **filters))

    async def similar(self, request: web.Request) -> web.Response:
        return answer(await to_thread(self.served.collection().similar, _url(request), *_paging(request)))

    async def page(self, request: web.Request) -> web.Response:
        return answer(await to_thread(self.served.collection().page, _url(request)))

    async def reading(self, request: web.Request) -> web.Response:
        page = await to_thread(self.served.collection().page, _url(request))
        return answer(page | {"tree": await to_thread(markdown_tree, page["markdown"])})

    async def explain(self, request: web.Request) -> web.Response:
        return answer(await to_thread(self.served.collection().explain, _url(request)))

    async def hot(self, request: web.Request) -> web.Response:
        return answer(await to_thread(self.served.collection().hot, _number(request, "top", 10)))

    async def status(self, request: web.Request) -> web.Response:
        # Read first, so that "learning": false never comes with figures from before the learning.
        learning = {"learning": self.retrainer.busy}
        return answer(await to_thread(self.served.collection().status, _number(request, "top", 10)) | learning)

    async def review(self, request: web.Request) -> web.Response:
        learning = {"learning": self.retrainer.busy}
        return answer(await to_thread(self.served.collection().review, _number(request, "count", 20)) | learning)

    async def verdict(self, request: web.Request) -> web.Response:
        match await _body(request):
            case {"url": str(url), "verdict": "on" | "off" | None as verdict}:
                await to_thread(self.served.collection().set_verdict, url, verdict)
                self.retrainer.ask()
                return answer({"url": url, "verdict": verdict})
        raise FocusedError('A verdict is a JSON object with "url", and with "verdict" as "on", "off" or null.')

    async def marked(self, request: web.Request) -> web.Response:
        return answer(await to_thread(self.served.marks().get, _url(request)))

    async def mark(self, request: web.Request) -> web.Response:
        match {"title": "", "text": "", "seed": False} | await _body(request):
            case {
                "url": str(url),
                "verdict": "on" | "off" | None as verdict,
                "title": str(title),
                "text": str(text),
                "seed": bool(seed),
            }:
                marked = await to_thread(self.served.marks().put, url, verdict, title, text, seed)
                self.retrainer.ask()
                return answer(marked)
        raise FocusedError(
            'A mark is a JSON object with "url", "title" and "text" as strings, "verdict" as "on", "off" or null, '
            'and "seed" as true or false.'
        )

    async def new(self, request: web.Request) -> web.Response:
        return answer(await self.creation.run(await _body(request, LARGEST_REQUEST)))


async def _body(request: web.Request, largest: int = _LARGEST_BODY) -> dict[str, Any]:
    # A form on another site can send any other type without asking first.
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(reason="Send the body as application/json.")
    if (size := request.content_length or 0) > largest:
        raise web.HTTPRequestEntityTooLarge(largest, size, reason=f"The limit is {largest // 2**20} MB.")
    try:
        body = json.loads(await request.clone(client_max_size=largest).read())
        # JSON can spell half a surrogate pair, which no file or argument can hold.
        body = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise FocusedError("The body must be a JSON object.")
    return body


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
