"""Cuts markup that would stall the parser, whose time grows with the square of the nesting depth."""

import re

MAX_NESTING = 5_000
MAX_TAGS = 200_000
MAX_LINKS = 10_000
MAX_TEXT = 2_000_000

_TAG = re.compile(r"(?is)<!--.*?(?:-->|$)|<(script|style|textarea)\b.*?(?:</\1|$)|<(/?)([a-z][^\s/<>]*)")
# Void elements, and those that the next of their kind closes.
_FLAT = frozenset(
    "a area base br col dd dt embed frame hr img input li link meta option p param source td th tr track wbr "
    "path circle rect line use polygon polyline ellipse stop".split()
)


def within_limits(html: str) -> tuple[str, str | None]:
    """The markup up to the first limit that it passes, and that limit's name."""
    if html.count("<") - html.count("</") <= MAX_NESTING:
        return html, None
    stack: list[str] = []
    open_count: dict[str, int] = {}
    for number, tag in enumerate(_TAG.finditer(html)):
        if number >= MAX_TAGS:
            return html[: tag.start()], "too many tags"
        name = (tag[3] or "").lower()
        if not name or name in _FLAT:
            continue
        if not tag[2]:
            stack.append(name)
            open_count[name] = open_count.get(name, 0) + 1
            if len(stack) > MAX_NESTING:
                return html[: tag.start()], "nested too deep"
        elif open_count.get(name):
            while (closed := stack.pop()) != name:
                open_count[closed] -= 1
            open_count[name] -= 1
    return html, None
