"""The server: listens on an address, and serves the API and the static files behind the guard."""

import errno
import logging
import os
import socket
from asyncio import to_thread
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler

from focused.errors import FocusedError
from focused.web.api import Api, answer
from focused.web.creation import Creation
from focused.web.guard import MARKING_WINDOW, add_headers, guard, token_for
from focused.web.served import NotYetError, Retrainer, Served

log = logging.getLogger(__name__)

_STATIC = Path(__file__).parent / "static"
# The system's own table may call a script text/plain, which a browser refuses to run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def serve(
    served: Served,
    host: str,
    port: int,
    token: str | None,
    settings: Mapping[str, str],
    announce: Callable[[str], None],
) -> None:
    """`announce` is given the address to open, once the server listens."""
    token = token_for(host, token)
    with _listen(host, port) as listener:
        url = address(host, listener.getsockname()[1], token)
        # No access log, since an address may hold the token. `print` is called when signals are handled.
        web.run_app(
            make_app(served, token, settings),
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
        raise FocusedError(f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0).lower()}.") from None


def make_app(served: Served, token: str | None, settings: Mapping[str, str]) -> web.Application:
    """`settings` are Scrapy's, for fetching a new topic's samples."""
    retrainer = Retrainer(served.catch_up)

    async def finish_learning(app: web.Application) -> None:
        if retrainer.busy:
            log.info("Learning from the last verdicts before stopping.")
        await to_thread(retrainer.close)

    app = web.Application(middlewares=[_errors_as_json, guard(token)])
    app.add_routes(Api(served, retrainer, Creation(served, settings)).routes())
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
