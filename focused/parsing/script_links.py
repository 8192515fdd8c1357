"""Finds the links that a page keeps in a `<select>` or an `onclick`, by reading their code and running none of it."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from focused import urls
from focused.parsing.actions import labels_action, leads_to_action, mentions_action
from focused.parsing.limits import MAX_LINKS
from focused.parsing.links import may_follow
from focused.records import Link

SCRIPTED = (
    "select, [onclick*=location], [onclick*=open], a[href^=javascript][href*=location], a[href^=javascript][href*=open]"
)
"""Selects the elements that may hold such links. It is added to another query, since each one walks the whole tree."""

_MAX_ANCHOR = 200
_MAX_CODE = 5_000
_MOST_ICONS = 3
_GOES_TO = (
    r"(?:(?<![\w$.])(?:(?:window|document|self|top|parent)\.){0,2}location(?:\.href|\.hash)?\s*=(?!=)"
    r"|(?<![\w$])location\.(?:assign|replace)\s*\(|(?<![\w$.])(?:window\.)?open\s*\()\s*\(?\s*"
)
_STRING = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`$\\]*`)"""
_CHOICE = r"[\w$.\[\]]*\.value|(?:\$|jQuery)\(this\)\.val\(\)|value"
_FIXED_ADDRESS = re.compile(rf"{_GOES_TO}({_STRING})\s*(?:[;,)}}\n]|$)")
_CHOSEN_ADDRESS = re.compile(
    rf"{_GOES_TO}(?:({_STRING})\s*\+\s*)?(?:{_CHOICE})(?:\s*\+\s*({_STRING}))?\s*(?:[;,)}}\n]|$)"
)
_JUMP_MENU = re.compile(r"(?i)jump_?menu")
_HAS_EFFECTS = re.compile(r"(?i)confirm\s*\(|submit\s*\(")
_ADDRESS = re.compile(r"(?i)(?:https?://|\.{0,2}/|\?\w+=|#!?/)\S*|[\w./-]+\.(?:s?html?|php|aspx?|jsp)(?:[?#]\S*)?")
_HOLDS_ADDRESSES = re.compile(r'value="[^"]*[/?.]')
# A button that shares the page hands its address to another site.
_SHARES = re.compile(r"(?i)[?&][^#]*https?(?::|%3A)")
_PROMPTS = frozenset(["", "#", "0", "-1", "none", "null"])
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u(?![dD][89a-fA-F])([0-9a-fA-F]{4})|(.))")


def script_links(elements: Sequence[Any], base: str, encoding: str, others: Sequence[Link]) -> list[Link]:
    """Return the links of the elements that `SCRIPTED` selects, to go after the page's `others`."""
    found = (_in_menu(element) if element.tag == "select" else _in_handler(element) for element in elements)
    groups: dict[Any, int] = {}
    first_group = 1 + max((link.group for link in others), default=0)
    links = []
    for href, label, holder in islice(chain.from_iterable(found), max(MAX_LINKS - len(others), 0)):
        url = urls.fetchable(href, base, encoding)
        if url and not (labels_action(label) or leads_to_action(url) or _SHARES.search(url)):
            group = groups.setdefault(holder, first_group + len(groups))
            block = f"{holder.tag}.{holder.getattr('class') or holder.getattr('name') or ''}"[:60]
            links.append(Link(url, label[:_MAX_ANCHOR], "", block, group))
    return list(dict.fromkeys(links))


def _in_handler(element: Any) -> Iterator[tuple[str, str, Any]]:
    """Yield the address, the label and the parent of an element that goes to a fixed address when it is clicked."""
    code = f"{element.getattr('onclick') or ''}\n{element.getattr('href') or ''}"[:_MAX_CODE]
    found = _FIXED_ADDRESS.search(code)
    if not found or _HAS_EFFECTS.search(code) or element.hasattr("disabled") or not may_follow(element):
        return
    href = _unquoted(found[1])
    if ".hash" in code[found.start() : found.start(1)]:
        href = "#" + href.removeprefix("#")
    label = " ".join((element.text.strip() or element.getattr("value") or element.getattr("title") or "").split())
    if _is_address(href) and element.parent_element is not None and not _is_marked_as_action(element, label):
        yield href, label, element.parent_element


def _is_marked_as_action(element: Any, label: str) -> bool:
    """Return whether a button's label names an action, however long it is, or else the names of an icon do."""
    is_button = element.tag in ("button", "input") and element.query_selector("h1, h2, h3, h4, p") is None
    if is_button and mentions_action(label):
        return True
    # A row or a card with text may hold other buttons, which say nothing about it.
    if any(map(str.isalpha, element.text)):
        return False
    parts = [element, *element.query_selector_all("*")[:_MOST_ICONS]]
    return any(labels_action(name) for part in parts for name in _names(part))


def _names(element: Any) -> list[str]:
    """Return what an element with no text is called: its labels, its id and each of its classes."""
    labels = map(element.getattr, ["aria-label", "title", "alt", "id", "name"])
    return [*filter(None, labels), *(element.getattr("class") or "").split()]


def _in_menu(menu: Any) -> Iterator[tuple[str, str, Any]]:
    """Yield the address, the label and the menu of each option that leads to a page."""
    code = (menu.getattr("onchange") or "")[:_MAX_CODE]
    chosen = _CHOSEN_ADDRESS.search(code)
    jumps = chosen or _JUMP_MENU.search(code)
    # Most menus get their handler from a script, so values that are plainly addresses count too.
    if not (jumps or _HOLDS_ADDRESSES.search(menu.html)) or menu.hasattr("disabled") or _HAS_EFFECTS.search(code):
        return
    before, after = map(_unquoted, chosen.groups("''")) if chosen else ("", "")
    for option in menu.query_selector_all("option[value]")[:]:
        value = option.getattr("value").strip()
        if value not in _PROMPTS and not option.hasattr("disabled") and (jumps or _ADDRESS.fullmatch(value)):
            href = before + value + after
            href = "#" + href.removeprefix("#") if chosen and ".hash" in chosen[0] else href
            if _is_address(href):
                yield href, " ".join(option.text.split()), menu


def _is_address(href: str) -> bool:
    return urls.has_route(href) if href.startswith("#") else bool(href.strip())


def _unquoted(literal: str) -> str:
    """Return the value of a JavaScript string."""
    return _ESCAPE.sub(lambda escape: escape[3] or chr(int(escape[1] or escape[2], 16)), literal[1:-1])
