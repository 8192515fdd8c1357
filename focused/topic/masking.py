"""Finds the secrets in URLs that a user wrote, to mask them, to put them back behind a mask, or to leave them out."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from focused.errors import FocusedError

MASK = "***"

# The second way to match is a mistyped URL: its password has a bare /, ? or #, or it has no scheme.
_USERINFO = re.compile(
    r"(?i)(?:(?<=//)(?:(?!https?:)[^/?#\s])+"
    r"|(?:(?<=//)|(?<!\S))(?!mailto:|searxng:|mediawiki:|opensearch:|focused:|cdx:)"
    r"[\w.%-]+:(?!//|\d+(?:[/?#\s]|$))(?:(?!://)\S)+)"
    r"@(?=([\w.:\[\]-]+))"
)
_SECRET_NAME = re.compile(r"(?i).*(?:token|key|secret|pass(?:word|wd)?|auth|sig(?:nature)?|code)")
_PARAMETER = re.compile(r"(?<=[?&])([^=&#\s]+)=([^&#\s{}]+)(?:&|(?=#|$))")
_TOKEN_IN_A_PATH = re.compile(r"(?<=/)(?:[^/]{16,}|\*\*\*)(?=/|$)")
_ORIGIN = re.compile(r"(?i)(?:.*?(https?://))?(?:[^/?#]*@)?([^/?#]*)")


class Secret(NamedTuple):
    """Where a secret stands in a line."""

    purpose: tuple[str, ...]
    """The origin that it is sent to, and as what. It is never put back for another purpose."""
    value: slice
    whole: slice
    """The value with its user name or parameter name."""


Finder = Callable[[str], Iterator[Secret]]


def passwords(line: str) -> Iterator[Secret]:
    """Find the password of each URL in a line. A user name that stands alone is a token, and counts as one."""
    for found in _USERINFO.finditer(line) if "@" in line else ():
        user, colon, password = found[0].removesuffix("@").partition(":")
        start = found.start() + (len(user + colon) if password else 0)
        scheme = "https" if line[: found.start()].lower().endswith("https://") else "http"
        purpose = (scheme, found[1].lower(), user if password else "")
        yield Secret(purpose, slice(start, found.end() - 1), slice(*found.span()))


def engine_secrets(url: str) -> Iterator[Secret]:
    """Find the password of a service's URL, and the parameters that are named like a token or a key."""
    yield from passwords(url)
    for found in _PARAMETER.finditer(url):
        if _SECRET_NAME.fullmatch(found[1]):
            yield Secret((*_origin(url)[0], "?", found[1]), slice(*found.span(2)), slice(*found.span()))


def webhook_secrets(url: str) -> Iterator[Secret]:
    """Find a service's secrets, and the long parts of the path, which is where chat services put their token."""
    yield from engine_secrets(url)
    origin, path_start = _origin(url)
    for found in _TOKEN_IN_A_PATH.finditer(url.partition("?")[0], path_start):
        position = str(url.count("/", path_start, found.start()))
        yield Secret((*origin, "/", position), slice(*found.span()), slice(*found.span()))


def listed_urls(value: object) -> list[str]:
    """Return the URLs of an option, which may be written as a list or as one text."""
    if isinstance(value, str):
        return [part for part in re.split(r"[,;]?\s+|,(?=\w+:\S*//)", value) if part]
    return [str(one) for one in value] if isinstance(value, list | tuple) else []


def masked(line: str, find: Finder = passwords) -> str:
    """Return a line with a mask in place of each secret."""
    return _replaced(line, ((secret.value, MASK) for secret in find(line)))


def without_secrets(line: str, find: Finder = passwords) -> str:
    """Return a line whose URLs have no secrets, and none of the names that go with them."""
    return _replaced(line, ((secret.whole, "") for secret in find(line)))


def without_engine_secrets(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return a crawl's arguments without the passwords and tokens in the addresses of its search engines."""
    engines = listed_urls(arguments.get("engines"))
    cleaned = [without_secrets(url, engine_secrets) for url in engines]
    return {**arguments, "engines": cleaned} if cleaned != engines else dict(arguments)


def unmasked(typed: Sequence[str], stored: Sequence[str], find: Finder = passwords) -> list[str]:
    """Return the typed lines, with each mask replaced by the stored secret that it stands for."""
    unchanged: dict[str, list[str]] = {}
    values: dict[tuple[str, ...], str] = {}
    for line in stored:
        unchanged.setdefault(masked(line, find), []).append(line)
    # A line that is commented out may hold an old password, so the others come last and win.
    for line in sorted(stored, key=lambda line: not line.lstrip().startswith("#")):
        values |= {secret.purpose: line[secret.value] for secret in find(line)}

    def restored(line: str) -> str:
        if unchanged.get(line):
            return unchanged[line].pop(0)
        masks = [secret for secret in find(line) if line[secret.value] == MASK]
        if any(secret.purpose not in values for secret in masks):
            shown = masked(line, find).strip()[:100]
            raise FocusedError("No password is stored for {shown!r}; type it in place of the stars.", shown=shown)
        return _replaced(line, ((secret.value, values[secret.purpose]) for secret in masks))

    return [restored(line) for line in typed]


def _origin(url: str) -> tuple[tuple[str, str], int]:
    """Return a URL's scheme and host, and the position at which they end."""
    found = _ORIGIN.match(url)
    assert found
    return ((found[1] or "").lower(), found[2].lower()), found.end()


def _replaced(line: str, replacements: Iterable[tuple[slice, str]]) -> str:
    pieces = []
    done = 0
    for span, text in sorted(replacements, key=lambda pair: pair[0].start):
        if span.start >= done:
            pieces += [line[done : span.start], text]
        done = max(done, span.stop)
    return "".join(pieces) + line[done:]
