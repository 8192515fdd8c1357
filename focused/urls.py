"""Normalises URLs, and keeps the URL to fetch apart from the page's identity.

`resolve` gives what a browser would request. `identity` maps every spelling of a page to one string, which is
never fetched. Both are idempotent. Both keep a *route*, which is a fragment such as `#/story/3` that tells a site's
script which page to show, and drop any other fragment.
"""

import functools
import ipaddress
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_to_bytes

import ada_url

from focused.messages import Message
from focused.text import fingerprint

MAX_URL_LENGTH = 4096

_TRACKING = (
    r"utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|srsltid|fbclid|msclkid|yclid|twclid|ttclid|igshid|mc_[ce]id"
    r"|_ga|_gl|_hs(?:enc|mi)|mkt_tok|(?:pk|mtm)_(?:campaign|kwd|source|medium|content)|spm|spm_id_from|vd_source|bd_vid"
)
_SESSION = r"jsessionid|phpsessid|aspsessionid\w*|session_?id|sessid|cfid|cftoken|oscsid|zenid"
# `sid` and `s` often name a story or a search, so only a value that looks like a token counts.
_NOISE = re.compile(rf"(?i)(?:{_TRACKING}|{_SESSION})(?:=|$)|(?:sid|s|sess|session)=[0-9a-f]{{32}}$")
_PATH_SESSION = re.compile(rf"(?i);(?:{_SESSION})=[^/;]*|/\((?:[a-z]\([\w-]{{20,}}\))+\)(?=/)")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}|%")
_UNRESERVED = re.compile(rb"[A-Za-z0-9._~-]")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_PARTS = re.compile(r"(https?)://([^/]*)([^?#]*)\??([^#]*)")
# A bare "#/" is the document itself, and "#!" or "#!name" is a common way to write a link that leads nowhere.
_ROUTE = re.compile(r"!?/[^#]|![^#/=]+[/=][^#]")
_POSTED = "#post:"
_ROUTE_START = re.compile(r"^!?/?")
# React Router gives each visit a key.
_VISIT_KEY = re.compile(r"_k=[a-z0-9]{6}$")
_CREDENTIALS = re.compile(r"(?<=://)[^/?#\s]*@")
# A password that was typed with a bare / or #, or in a URL with no scheme, makes an error that must not show it.
_MISTYPED_CREDENTIALS = re.compile(r"(?:(?<=://)|(?<!\S))(?!mailto:)[\w.%-]+:(?!//|\d+(?:[/?#\s]|$))\S*@")
_WITH_CREDENTIALS = re.compile(r"(?i)(?<![=/\w])(https?://)((?:(?!https?:)[^/?#\s])*)@([\w.:\[\]-]+)")
_VARIABLE = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{12,}|\d+")


class Parts(NamedTuple):
    """A URL cut into the parts that a crawl looks at."""

    scheme: str
    host: str
    """The host name, with the port unless that is the default."""
    path: str
    query: str


def resolve(href: str, base: str = "", encoding: str = "utf-8") -> str | None:
    """Return the URL that a browser would open, less credentials and any plain fragment; None if it isn't http(s).

    Raises ValueError for a malformed link. `encoding` is that of the page that holds the link.
    """
    href, mark, fragment = href.partition("#")
    if mark and not href and has_route(base) and not (fragment.startswith(("/", "!/")) or _ROUTE.match(fragment)):
        # A section of a route's page is no more another page than any other section is.
        fragment = base.partition("#")[2]
    if not href.isascii() and not encoding.startswith("utf"):
        # Browsers send the path as UTF-8 and the query in the page's encoding.
        path, mark, query = href.partition("?")
        href = path + mark + _NOT_ASCII.sub(lambda c: quote(c[0].encode(encoding, "xmlcharrefreplace"), ""), query)
    url: str = ada_url.join_url(base, href) if base else ada_url.normalize_url(href)
    if not url.startswith(("http://", "https://")):
        return None
    if "/" in fragment or "=" in fragment:
        url += _route(fragment)
    return _CREDENTIALS.sub("", url, 1) if "@" in split(url).host else url


def _route(fragment: str) -> str:
    """Return a fragment's route, with its "#" and escaped as a browser does it, or "" if it is no route."""
    # A route may itself end in a section, or in a passage to highlight.
    route = re.split("#|:~:", fragment)[0]
    route = ada_url.normalize_url(f"http://host/#{route}").partition("#")[2]
    return f"#{route}" if _ROUTE.match(route) else ""


def without_fragment(url: str) -> str:
    """Return the part of a URL that its server sees."""
    return url.partition("#")[0]


def has_route(url: str) -> bool:
    return "#" in url and _ROUTE.match(url.partition("#")[2]) is not None


def posting(url: str, fields: str) -> str:
    """Return the URL that stands for posting a form's encoded fields. No link can spell it, as it has no route."""
    return f"{without_fragment(url)}{_POSTED}{fields}"


def posted_fields(url: str) -> str:
    """Return the fields in a URL that `posting` made, or "" for any other."""
    return url.partition(_POSTED)[2]


def route_as_path(url: str) -> str:
    """Return a URL with its route as the end of its path and query, for reading its words and its shape."""
    if not has_route(url):
        return url
    scheme, host, path, query = split(url)
    route, _, own_query = _ROUTE_START.sub("", url.partition("#")[2]).partition("?")
    query = "&".join(filter(None, [query, own_query]))
    return f"{scheme}://{host}{path.rstrip('/')}/{route}{'?' * bool(query)}{query}"


def fetchable(href: str, base: str = "", encoding: str = "utf-8") -> str | None:
    """Return the resolved URL, or None if the link is malformed, not http or https, or too long."""
    try:
        url = resolve(href, base, encoding or "utf-8")
    except ValueError:
        return None
    return url if url and len(url) <= MAX_URL_LENGTH else None


def from_typed(text: str) -> str:
    """Return the URL that a user meant, who may have left out the scheme. Raises ValueError with the cause."""
    text = text.strip()
    if re.match(r"\S+\s", text) and "/" not in text.split()[0]:
        raise ValueError(Message("it has a space in its host name"))
    bare = not _SCHEME.match(text) or re.match(r"[^:/]+:\d+(?:[/?#]|$)", text)
    try:
        url = resolve("http://" + text.removeprefix("//") if bare else text)
    except ValueError:
        raise ValueError(Message("it is not a valid URL")) from None
    if url is None:
        raise ValueError(Message("only http and https are fetched"))
    name = hostname(split(url).host)
    if not (address(name) or re.fullmatch(r"[\w-]+(?:\.[\w-]+)*\.?", name)):
        raise ValueError(Message("its host name is not valid"))
    if bare and "." not in name and name != "localhost" and name == split(url).host:
        raise ValueError(Message("it has neither a scheme nor a domain"))
    if len(url) > MAX_URL_LENGTH:
        raise ValueError(Message("it is longer than {limit} characters", limit=MAX_URL_LENGTH))
    return url


def host_from_typed(text: str) -> str:
    """Return the host in `example.org`, `*.example.org` or `https://example.org/`. Raises ValueError."""
    parts = split(from_typed(text if "://" in text else f"http://{text.strip().lstrip('*.')}"))
    if parts.path != "/" or parts.query:
        raise ValueError(Message("it names a page"))
    return parts.host.rstrip(".")


def split(url: str) -> Parts:
    """Return the parts of a URL that `resolve` returned. Its route is in none of them."""
    match = _PARTS.match(url)
    if not match:
        raise ValueError(Message("not an http or https URL: {url}", url=url))
    return Parts(*match.groups())


def origin(url: str) -> str:
    parts = split(url)
    return f"{parts.scheme}://{parts.host}"


def identity(url: str) -> str:
    """Return one string for all spellings of a URL: no tracking or session parameters, escapes alike, query sorted."""
    if "#" in url:
        document, _, fragment = url.partition("#")
        return identity(document) + _fragment_identity(fragment)
    scheme, host, path, query = split(url)
    name = hostname(host)
    if name.endswith("."):
        host = (name.rstrip(".") or name) + host[len(name) :]
    if "%" in path or "%" in query:
        path = _ESCAPE.sub(_plain_escape, path)
        query = _ESCAPE.sub(_plain_escape, query)
    if ";" in path or "(" in path:
        path = _PATH_SESSION.sub("", path)
    if query:
        query = _query_identity(query)
    return f"{scheme}://{host}{path}?{query}" if query else f"{scheme}://{host}{path}"


def _query_identity(query: str) -> str:
    kept = (pair for pair in query.split("&") if pair and not _NOISE.match(pair))
    # The sort is stable, since the order of a repeated parameter's values can matter.
    return "&".join(sorted(kept, key=lambda pair: pair.partition("=")[0]))


def _fragment_identity(fragment: str) -> str:
    path, _, query = _ESCAPE.sub(_plain_escape, fragment).partition("?")
    query = _query_identity("&".join(pair for pair in query.split("&") if not _VISIT_KEY.match(pair)))
    if query:
        return f"#{path}?{query}"
    return f"#{path}" if path.strip("!/") else ""


def _plain_escape(match: re.Match[str]) -> str:
    if match[0] == "%":
        return "%25"
    byte = unquote_to_bytes(match[0])
    return byte.decode() if _UNRESERVED.match(byte) else match[0].upper()


@functools.lru_cache(20_000)
def key(url: str) -> int:
    """Return the number under which a page is stored."""
    return fingerprint(identity(url))


def hostname(host: str) -> str:
    """Return a host without its port or brackets."""
    return host[1 : host.index("]")] if host.startswith("[") else host.partition(":")[0]


def address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


@functools.lru_cache(20_000)
def domain(host: str) -> str:
    """Return a host's registered domain, such as example.co.uk for news.example.co.uk, or an IP address as it is."""
    name = hostname(host).rstrip(".")
    if address(name):
        return host
    return _domain_splitter()(name).top_domain_under_public_suffix or ".".join(name.split(".")[-2:])


def without_credentials(text: str) -> str:
    """Remove user names and passwords from the URLs in a text, so that it is safe to show."""
    return _MISTYPED_CREDENTIALS.sub("", _CREDENTIALS.sub("", text))


def credentials_in(typed: str) -> list[tuple[str, str]]:
    """Return the origin and the `user:password` of each URL that has them, in what a user typed."""
    found = ((fetchable(scheme + host), given) for scheme, given, host in _WITH_CREDENTIALS.findall(typed))
    return [(origin(url), given) for url, given in found if url and given]


@functools.lru_cache(4_096)
def pattern(url: str) -> str:
    """Return the shape that similar URLs share, such as `example.org/calendar/*/*` or `example.org/list?page`."""
    _, host, path, query = split(route_as_path(identity(url)))
    first, *rest = _VARIABLE.sub("N", path[1:]).split("/")
    if not rest and not query and not re.fullmatch(r"[A-Za-z]{0,12}[N_.-]*N[\w.]{0,6}", first):
        first = "*"
    names = [pair.partition("=")[0] for pair in query.split("&")]
    return f"{host}/{first}{'/*' * min(len(rest), 3)}" + (f"?{names[0] if len(names) == 1 else '*'}" if query else "")


def escape_raw_bytes(header: str) -> str:
    """Percent-encode the bytes of a header's URL that weren't UTF-8, as browsers do."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) - 0xDC00:02X}", header)


def within(host: str, domains: Iterable[str]) -> bool:
    """Return whether a host is in one of the domains. Each covers its subdomains, and any port unless it names one."""
    spellings = f".{host}", "." + re.sub(r"\.?(:\d+)?$", "", host)
    return any(spelling.endswith(f".{domain}") for domain in domains for spelling in spellings)


def loops(url: str) -> int:
    """Count the segments of a path that repeat earlier ones, past the one repeat that ordinary paths have."""
    segments = [segment for segment in split(url).path.split("/") if segment and not segment.isdigit()]
    if len(segments) < 3:
        return 0
    return max(sum(count - 1 for count in Counter(segments).values()) - 1, 0)


@functools.cache
def _domain_splitter() -> Any:
    # It imports requests, which would slow the start of every command.
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
