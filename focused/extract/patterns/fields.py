"""Finds a data pattern's fields in a page. Nothing here bounds the time that takes: see data_pattern.py."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from html import escape
from itertools import islice
from typing import Any

import regex  # type: ignore[import-untyped, unused-ignore]
from lxml import etree  # type: ignore[import-untyped, unused-ignore]
from parsel import Selector

from focused import urls
from focused.extract.patterns.schema_org import main_entity
from focused.reasons import Reason
from focused.records import DataPattern, Extraction, FieldRule, ParsedPage

MAX_VALUE = 5_000
MAX_LIST = 200
MAX_TOTAL = 20_000
"""In characters, for all the fields of a page."""

MAX_ROWS = 5_000
MAX_IN_ROWS = 2_000_000

_REGEX_SECONDS = 1.0
_UNSEEN = frozenset(["script", "style", "template"])
_INLINE = frozenset("a abbr b bdi code data em font i ins mark q s small span strong sub sup time u var wbr".split())
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def read_fields(page: ParsedPage, pattern: DataPattern) -> Extraction:
    try:
        reader = _Reader(page)
        if pattern.rows:
            return reader.read_rows(pattern)
        fields, mismatch = reader.read(pattern)
        return Extraction(_within(fields, MAX_TOTAL)[0] or {}, mismatch)
    except TimeoutError:
        return Extraction({}, Reason.PATTERN_TOO_SLOW())
    except Exception as error:  # The libraries raise all kinds on broken markup.
        return Extraction({}, Reason.PATTERN_FAILED(error=type(error).__name__))


class _Reader:
    def __init__(self, page: ParsedPage) -> None:
        self._page = page
        self._tree = Selector(text=page.markup or f"<p>{escape(page.text)}".replace("\n", "<br>"), type="html")
        self._base = urls.fetchable(self._tree.xpath("//base/@href").get(""), page.url) or page.url

    def read(self, pattern: DataPattern) -> tuple[dict[str, Any], str]:
        fields: dict[str, Any] = {}
        if pattern.regex:
            if not (match := next(_matches(pattern.regex, [self._text]), None)):
                return {}, Reason.NO_REGEX_MATCH()
            fields = match.groupdict() or {"match": _captured(match)}
        own = {rule.name: value for rule in pattern.fields if (value := self._value(rule))}
        if pattern.types:
            entity = main_entity(self._tree.root, self._page, self._base, pattern.types)
            if isinstance(entity, str):
                return {}, entity
            fields = entity | fields
        missing = [rule.name for rule in pattern.fields if rule.name not in own and not rule.optional]
        if missing:
            return fields | own, Reason.MISSING_FIELDS(names=", ".join(missing))
        return fields | own, "" if fields or own else Reason.NO_FIELDS()

    def read_rows(self, pattern: DataPattern) -> Extraction:
        """Return a record for each row that has the required fields. A schema and a regex apply to the whole page."""
        fields: dict[str, Any] = {}
        if pattern.types or pattern.regex:
            fields, mismatch = self.read(pattern._replace(fields=()))
            if mismatch:
                return Extraction({}, mismatch)
        records = []
        room = MAX_IN_ROWS
        for row in self._tree.xpath(pattern.rows):
            if not etree.iselement(row.root):
                continue
            record = {rule.name: self._value(rule, row) or None for rule in pattern.fields}
            if any(record.values()) and all(record[rule.name] or rule.optional for rule in pattern.fields):
                records.append(record)
                room -= len(repr(record))
            if len(records) == MAX_ROWS or room < 0:
                break
        return Extraction(_within(fields, MAX_TOTAL)[0] or {}, "" if records else Reason.NO_FIELDS(), tuple(records))

    @cached_property
    def _text(self) -> str:
        return _visible(self._tree.root)

    def _value(self, rule: FieldRule, row: Selector | None = None) -> str | list[str]:
        texts: Iterable[str]
        if not rule.xpath:
            texts = [self._text if row is None else _visible(row.root)]
        else:
            texts = map(self._text_of, (self._tree if row is None else row).xpath(rule.xpath))
        if rule.regex:
            texts = map(_captured, _matches(rule.regex, texts))
        values = filter(None, map(_clean, texts))
        return list(islice(values, MAX_LIST)) if rule.many else next(values, "")

    def _text_of(self, found: Selector) -> str:
        node: Any = found.root
        if etree.iselement(node):
            if node.tag in _UNSEEN or not isinstance(node.tag, str):
                return node.text or ""
            return node.get("content") or _visible(node) or self._address(node.get("src") or node.get("href") or "")
        text = f"{node:.15g}" if isinstance(node, float) else str(node or "")
        return self._address(text) if re.search(r"@(?:href|src)\s*$", found._expr or "") else text

    def _address(self, href: str) -> str:
        return (href.strip() and urls.fetchable(href, self._base)) or href


def _visible(root: Any) -> str:
    """Return an element's text, with a line for each block."""
    parts = []
    for event, node in etree.iterwalk(root, events=("start", "end", "comment", "pi")):
        if event in ("start", "end") and node.tag not in _INLINE:
            parts.append("\n")
        text = (node.text if node.tag not in _UNSEEN else "") if event == "start" else node is not root and node.tail
        parts.append((text or "").replace("\n", " "))
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(parts).split("\n"))))


def _matches(expression: str, texts: Iterable[str]) -> Iterator[Any]:
    for text in texts:
        found = regex.finditer(expression, text, regex.MULTILINE, timeout=_REGEX_SECONDS)
        yield from (match for match in found if match[0] or any(match.groups()))


def _captured(match: Any) -> str:
    return str(next(filter(None, match.groups()), match[0]))


def _clean(text: str) -> str:
    return " ".join(_NOT_TEXT.sub(" ", text).split())[:MAX_VALUE]


def _within(value: Any, room: int) -> tuple[Any, int]:
    """Return as much of a value as fits, or None, and the room that is left. Empty parts are dropped."""
    if isinstance(value, dict):
        kept = {}
        # The small ones go first, so that a hundred reviews can't crowd out the price.
        for name in sorted(value, key=lambda name: len(repr(value[name]))):
            inner, left = _within(value[name], room - len(name) - 4)
            if inner is not None:
                kept[name] = inner
                room = left
        return {_clean(name)[:100]: kept[name] for name in value if name in kept} or None, room
    if isinstance(value, list):
        parts = []
        for part in value[:MAX_LIST]:
            inner, room = _within(part, room)
            if inner is not None:
                parts.append(inner)
        return parts or None, room
    if isinstance(value, str):
        value = _clean(value)[: max(room - 4, 0)] or None
    if value is None or room < len(str(value)) + 4 or (isinstance(value, float) and not math.isfinite(value)):
        return None, room
    return value, room - len(str(value)) - 4
