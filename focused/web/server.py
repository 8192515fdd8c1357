"""Listens on an address, and serves until it is stopped."""

import errno
import os
import socket
from collections.abc import Callable, Mapping
from urllib.parse import quote

from aiohttp import web

from focused.errors import FocusedError
from focused.web.app import make_app
from focused.web.guard import token_for
from focused.web.served import Served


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
