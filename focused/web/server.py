"""The server: listens on an address, and serves the API and the static files behind the guard."""

import errno
import json
import logging
import os
import re
import socket
from asyncio import to_thread
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler

from focused.errors import FocusedError, FolderInUseError, RequestError
from focused.messages import Message, translated
from focused.service.editing import EditConflictError
from focused.service.served import NotYetError
from focused.service.unattended import Unattended
from focused.service.workspace import Workspace
from focused.web.api import Api
from focused.web.guard import MARKING_WINDOW, Tokens, add_headers, guard, is_reader
from focused.web.routes import ROUTES, Route

log = logging.getLogger(__name__)

_STATIC = Path(__file__).parent / "static"
# The system's own table may call a script text/plain, which a browser refuses to run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ROUTER_ERRORS = {404: Message("Not Found"), 405: Message("Method Not Allowed")}
_FOR_THE_LOGIN = ("login.js", "token.js", "i18n.js", "zh.js", "dom.js", "direction.js", "base.css", "icon.svg")


def serve(
    workspace: Workspace,
    host: str,
    port: int,
    tokens: Tokens,
    settings: Mapping[str, str],
    announce: Callable[[str], None],
) -> None:
    """Run the server until it is stopped. Once it listens, `announce` is called with the address to open."""
    with _listen(host, port) as listener:
        url = address(host, listener.getsockname()[1], tokens.full)
        # No access log, since an address may hold the token. `print` is called when signals are handled.
        web.run_app(
            make_app(workspace, tokens, settings),
            sock=listener,
            access_log=None,
            shutdown_timeout=2,
            print=lambda _: announce(url),
        )


def address(host: str, port: int, token: str | None) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/" + (f"?token={quote(token, safe='', errors='replace')}" if token else "")


def _listen(host: str, port: int) -> socket.socket:
    try:
        # IPv4 first, as more clients try it.
        family, *_, place = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda found: found[0])
        return socket.create_server(place, family=family)
    except (socket.gaierror, UnicodeError):
        raise FocusedError(f"--host takes a name or address of this machine, not {host!r}.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise FocusedError(f"Port {port} is in use; choose another with --port, or 0 for any free one.") from None
        raise FocusedError(
            "Cannot listen on {host}, port {port}: {cause}.",
            host=host,
            port=port,
            cause=os.strerror(error.errno or 0).lower(),
        ) from None


def make_app(workspace: Workspace, tokens: Tokens, settings: Mapping[str, str]) -> web.Application:
    """Build the application. `settings` are the Scrapy settings with which a new topic's samples are fetched."""
    unattended = Unattended(workspace)

    async def in_the_background(app: web.Application) -> AsyncIterator[None]:
        unattended.start()
        yield
        await to_thread(unattended.close)
        if any(served.retrainer.busy for served in workspace.all().values()):
            log.info("Learning from the last verdicts before stopping.")
        await to_thread(workspace.close)

    api = Api(workspace, unattended, settings)
    files = {f"/static/{path.name}": path for path in _STATIC.iterdir() if path.suffix in _TYPES}
    files |= {"/": _STATIC / "index.html", MARKING_WINDOW: _STATIC / "mark.html"}
    public = {MARKING_WINDOW, *(f"/static/{name}" for name in _FOR_THE_LOGIN)}
    access = {("GET", route): "none" if route in public else "reader" for route in files}
    access |= {(route.method, route.path): route.access for route in ROUTES}
    app = web.Application(middlewares=[_errors_as_json, guard(tokens, access)])
    app.add_routes(web.route(route.method, route.path, _answering(api, route)) for route in ROUTES)
    app.add_routes(_file(route, path) for route, path in files.items())
    app.on_response_prepare.append(add_headers)
    app.cleanup_ctx.append(in_the_background)
    return app


def _answering(api: Api, route: Route) -> Handler:
    async def answer(request: web.Request) -> web.StreamResponse:
        value = await api.answer(route, request)
        return value if isinstance(value, web.StreamResponse) else _as_json(request, value)

    return answer


def _as_json(request: web.Request, value: object, status: int = 200) -> web.Response:
    # A browser lists its languages by preference, and the first may be one that has no translation.
    known = re.findall(r"(?:^|,)\s*(en|zh)\b", request.headers.get("Accept-Language", "").lower())
    if known[:1] == ["zh"]:
        value = translated(value, "zh")
    body = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return web.Response(body=body, status=status, content_type="application/json", charset="utf-8")


def _file(route: str, path: Path) -> web.RouteDef:
    """Return a route that serves one static file, so that no request ever names a path on disk."""
    body = path.read_bytes()

    async def send(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8")

    return web.get(route, send)


def _described(error: FocusedError, to_a_reader: bool) -> dict[str, Any]:
    """Return an error's JSON. Any message may name a path, so a reader gets only those about the request itself."""
    if to_a_reader and isinstance(error, NotYetError):
        return {"error": Message("There is nothing to search yet.")}
    if to_a_reader and not isinstance(error, RequestError):
        log.warning("Could not answer a reader: %s", error)
        return {"error": Message("The collection can't be read just now; its owner can see why.")}
    described: dict[str, Any] = {"error": str(error)} | ({"field": error.field} if error.field else {})
    if isinstance(error, EditConflictError):
        described |= {"conflicts": error.conflicts, "stored": error.stored}
    return described


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except FocusedError as error:
        status = 409 if isinstance(error, NotYetError | FolderInUseError | EditConflictError) else 400
        return _as_json(request, _described(error, is_reader(request)), status)
    except web.HTTPError as error:
        reason = error.reason if isinstance(error.reason, Message) else _ROUTER_ERRORS.get(error.status, error.reason)
        response = _as_json(request, {"error": reason}, error.status)
        if error.status == 401 and request.path == "/":
            response = web.Response(body=(_STATIC / "login.html").read_bytes(), status=401, content_type="text/html")
        response.headers.update(
            {name: error.headers[name] for name in ("Allow", "WWW-Authenticate") if name in error.headers}
        )
        return response
    except ConnectionResetError:
        # The browser has called off a download.
        return web.Response(status=499)
    except Exception:
        log.exception("Could not answer %s.", request.path)
        return _as_json(request, {"error": Message("The server failed; its terminal says why.")}, 500)
