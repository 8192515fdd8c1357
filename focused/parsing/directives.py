"""Reads what a page asks of robots and browsers, in its tags and headers."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

MAX_REFRESH_DELAY = 10

_REFRESH = re.compile(r"""(?is)\s*(\d{1,9})[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.+))""")
# A directive with its value, or what follows a colon in a number or a time of day.
_VALUE = re.compile(r"\b(?:max-[a-z-]{1,30}|unavailable_after)\s*[:=]\s*[^\s,;]*|:\s*-?\d+\b")
_WORD = re.compile(r"([\w*-]+)(?:/[\w.]*)?\s*(:?)")
_OBEYED = {"noindex": {"noindex"}, "nofollow": {"nofollow"}, "none": {"noindex", "nofollow"}}
_CANONICAL = re.compile(r"""(?i)<([^>]*)>[^,<]*;\s*rel\s*=\s*"?canonical\b""")


def robots_directives(headers: Mapping[str, str], agent: str, metas: Iterable[Any] = ()) -> set[str]:
    """Return which of noindex and nofollow a response asks of `agent`, in its headers and its tags."""
    values = headers.get("x-robots-tag", "").split("\n")
    for tag in metas:
        names = f"{tag.getattr('name') or ''},{tag.getattr('http-equiv') or ''}".lower().split(",")
        if not {"robots", "x-robots-tag", agent}.isdisjoint(map(str.strip, names)):
            values.append(tag.getattr("content") or "")
    found: set[str] = set()
    for value in values:
        addressed = True
        for word, colon in _WORD.findall(_VALUE.sub(" ", value.lower())):
            if word in _OBEYED:
                found |= _OBEYED[word] if addressed else set()
            elif colon:
                # What follows is for one robot.
                addressed = word in (agent, "*", "robots")
    return found


def refresh_target(content: str) -> tuple[int, str] | None:
    """Return the delay and the link of a refresh that leads elsewhere."""
    match = _REFRESH.match(content)
    href = match and (match[2] or match[3] or match[4] or "").strip()
    return (int(match[1]), href) if match and href else None


def canonical_link(header: str) -> str | None:
    match = _CANONICAL.search(header)
    return match[1] if match else None
