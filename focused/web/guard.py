"""Who may talk to the server, and what a browser may do with its answers."""

import hashlib
import hmac
import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from focused import urls

MARKING_WINDOW = "/mark"
"""Other sites open this, so the browser withholds the cookie. It is a fixed page, whose own requests carry it."""

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    """By spelling alone: what any other name resolves to is up to whoever owns it."""
    address = urls.address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def token_for(host: str, given: str | None) -> str | None:
    """The token that a server on this address asks for, if any."""
    return given or (None if is_loopback(host) else secrets.token_urlsafe(24))


def guard(token: str | None) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = _named(f"http://{request.headers.get('Host', '')}")
        # A rebound name has no cookie, so with a token the server may go by any name.
        if host is None or not (token or is_loopback(host.raw_host or "")):
            raise web.HTTPForbidden(reason="This server answers only to localhost, unless it is given a --token.")
        if _from_another_site(request, host):
            raise web.HTTPForbidden(reason="Requests from other sites are refused.")
        if not token or request.path == MARKING_WINDOW:
            return await handler(request)
        # Cookies are shared between ports, and two collections may be served side by side.
        cookie = f"focused-{host.port}"
        expected = _digest(token)
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        in_header = scheme.lower() == "bearer" and _same(_digest(bearer.strip()), expected)
        in_address = _same(_digest(request.query.get("token", "")), expected)
        if not (in_header or in_address or _same(request.cookies.get(cookie, ""), expected)):
            raise web.HTTPUnauthorized(
                reason="The token is missing or wrong; open the address that `focused serve` printed.",
                headers={"WWW-Authenticate": "Bearer"},
            )
        response = await handler(request)
        if in_address:
            response.set_cookie(cookie, expected, httponly=True, samesite="Strict")
        return response

    return check


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _from_another_site(request: web.Request, host: URL) -> bool:
    if (sent := request.headers.get("Origin")) is not None:
        origin = _named(sent)
        # The scheme is not compared, as a proxy in front may speak HTTPS.
        return origin is None or (origin.raw_host, origin.explicit_port) != (host.raw_host, host.explicit_port)
    # An <img> or <script> sends no Origin. A link to the UI itself is harmless.
    return request.path.startswith("/api/") and request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")


def _named(address: str) -> URL | None:
    try:
        url = URL(address)
        return url if url.raw_host and url.port and not url.raw_user else None
    except ValueError:
        return None


def _digest(token: str) -> str:
    """Any token becomes a value of one length that is safe in a cookie."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(errors="replace"), other.encode())
