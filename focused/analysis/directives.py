"""What a page asks of robots and browsers, in its tags and headers."""

import re
from collections.abc import Iterable
from typing import Any

MAX_REFRESH_DELAY = 10

_REFRESH = re.compile(r"""(?is)\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""")
_VALUED = frozenset(["unavailable_after", "max-snippet", "max-image-preview", "max-video-preview"])
_CANONICAL = re.compile(r"""(?i)<([^>]*)>[^,<]*;\s*rel\s*=\s*"?canonical\b""")


def robots_directives(values: Iterable[str], agent: str) -> set[str]:
    """The directives for `agent` in robots tags or X-Robots-Tag headers, where "name:" addresses one robot."""
    found: set[str] = set()
    for value in values:
        addressed = True
        for part in value.lower().split(","):
            name, colon, rest = part.partition(":")
            if colon:
                if name.strip() in _VALUED or not re.fullmatch(r"\s*[\w*-]+\s*", name):
                    continue
                addressed = name.strip() in (agent, "*", "robots")
                part = rest
            if addressed:
                found.update(part.replace(";", " ").split())
    return found | {"noindex", "nofollow"} if "none" in found else found


def refresh_target(content: str) -> tuple[int, str] | None:
    """The delay and the link of a refresh that leads elsewhere."""
    match = _REFRESH.match(content)
    href = match and (match[2] or match[3] or match[4] or "").strip()
    return (int(match[1]), href) if match and href else None


def canonical_link(header: str) -> str | None:
    match = _CANONICAL.search(header)
    return match[1] if match else None


def says_nofollow(document: Any) -> bool:
    tags = document.query_selector_all('meta[name="robots" i][content]')[:]
    return any(re.search(r"(?i)\b(?:nofollow|none)\b(?<!:none)", tag.getattr("content")) for tag in tags)
