"""The application: the API and the static files, behind the guard."""

import logging
from asyncio import to_thread
from collections.abc import Mapping
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from focused.errors import FocusedError
from focused.web.api import Api, answer
from focused.web.creation import Creation
from focused.web.guard import MARKING_WINDOW, add_headers, guard
from focused.web.learning import Learning
from focused.web.served import NotYetError, Served

log = logging.getLogger(__name__)

_STATIC = Path(__file__).parent / "static"
# The system's own table may call a script text/plain, which a browser refuses to run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def make_app(served: Served, token: str | None, settings: Mapping[str, str]) -> web.Application:
    """`settings` are Scrapy's, for fetching a new topic's samples."""
    learning = Learning(served.catch_up)

    async def finish_learning(app: web.Application) -> None:
        if learning.busy:
            log.info("Learning from the last verdicts before stopping.")
        await to_thread(learning.close)

    app = web.Application(middlewares=[_errors_as_json, guard(token)])
    app.add_routes(Api(served, learning, Creation(served, settings)).routes())
    app.add_routes([_file("/", _STATIC / "index.html"), _file(MARKING_WINDOW, _STATIC / "mark.html")])
    app.add_routes(_file(f"/static/{path.name}", path) for path in _STATIC.iterdir() if path.suffix in _TYPES)
    app.on_response_prepare.append(add_headers)
    app.on_cleanup.append(finish_learning)
    return app


def _file(route: str, path: Path) -> web.RouteDef:
    """One route a file, so that no request ever names a path on disk."""
    body = path.read_bytes()

    async def send(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8")

    return web.get(route, send)


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except FocusedError as error:
        return answer({"error": str(error)}, 409 if isinstance(error, NotYetError) else 400)
    except web.HTTPError as error:
        response = answer({"error": error.reason}, error.status)
        response.headers.update(
            {name: error.headers[name] for name in ("Allow", "WWW-Authenticate") if name in error.headers}
        )
        return response
    except Exception:
        log.exception("Could not answer %s.", request.path)
        return answer({"error": "The server failed; its terminal says why."}, 500)
