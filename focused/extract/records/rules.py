"""Applies a site's rules, and the reader of a kind of thing, to a page. Nothing here bounds the time that takes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, cached_property
from typing import Any

import regex  # type: ignore[import-untyped, unused-ignore]
from lxml import etree  # type: ignore[import-untyped, unused-ignore]

from focused import urls
from focused.extract.patterns.fields import MAX_IN_ROWS, MAX_ROWS
from focused.extract.records.kinds import Record, record_of
from focused.extract.records.nodes import text_of, tree_of
from focused.parsing.amounts import amounts_in, plain
from focused.parsing.days import day_in
from focused.records import ParsedPage
from focused.topic.field_rules import SiteRule

_MAX_TEXT = 5_000
_MAX_LEAD = 200
"""How far into a text its number or day may stand."""
_SELECTS_CODE = re.compile(r"@[\w:-]+$|(?:/|self::)script\b")
_SELECTS_ADDRESS = re.compile(r"@(?:href|src)$")


class RulePage:
    """A page that rules are applied to. It keeps its tree, and what has been read from that."""

    def __init__(self, page: ParsedPage) -> None:
        self.page = page
        self.text_of = cache(text_of)
        self._records: dict[str, Record] = {}

    @cached_property
    def root(self) -> Any:
        return tree_of(self.page.markup)

    def record(self, kind: str) -> Record:
        """Return the page's record of a kind of thing, which is empty if the page is about no such thing."""
        if kind not in self._records:
            self._records[kind] = {}
            # The libraries raise all kinds on broken markup, and the page's other values are still worth having.
            with suppress(Exception):
                # The reader marks up the tree that it is given, and a rule must not rest on those marks.
                self._records[kind] = record_of(kind, tree_of(self.page.markup), self.page)
        return self._records[kind]

    def value(self, rule: SiteRule, row: Any = None) -> Any:
        """Return the first value of the rule's type that it finds on the page, or in one row, or else None."""
        if rule.column:
            kind, _, name = rule.column.partition(".")
            return self.record(kind).get(name)
        # Attributes and scripts write numbers for programs, with a point in any language.
        language = "" if rule.type == "number" and _SELECTS_CODE.search(rule.xpath) else self.page.language
        values = (typed(text, rule.type, language) for text in self._texts(rule, row))
        return next((value for value in values if value is not None), None)

    def first_value(self, rules: Iterable[SiteRule]) -> Any:
        """Return the value of the first rule that finds one. Rules for rows are passed over."""
        values = (self.value(rule) for rule in rules if not rule.rows)
        return next((value for value in values if value is not None), None)

    def rows(self, rules: Mapping[str, Sequence[SiteRule]]) -> list[Record]:
        """Return a record for each repeated row. Rules that select the same element as their row share its record."""
        by_path: dict[str, dict[str, SiteRule]] = defaultdict(dict)
        for name, own in rules.items():
            for rule in (rule for rule in own if rule.rows):
                by_path[rule.rows].setdefault(name, rule)
        records: dict[Any, Record] = {}
        for path, fields in by_path.items():
            for row, record in self._rows_at(path, fields).items():
                earlier = records.get(row, {})
                records[row] = earlier | {name: record[name] for name in record if earlier.get(name) is None}
        return list(_within_limits(records.values()))

    def _rows_at(self, path: str, fields: Mapping[str, SiteRule]) -> dict[Any, Record]:
        found = self.root.xpath(path)
        rows = list(filter(etree.iselement, found))[: MAX_ROWS + 1] if isinstance(found, list) else []
        records = {row: {name: self.value(rule, row) for name, rule in fields.items()} for row in rows}
        filled = {row: record for row, record in records.items() if any(value is not None for value in record.values())}
        # Another list may stand in the same place on other pages, but its rows will lack most values.
        values = [value for record in filled.values() for value in record.values()]
        if 2 * values.count(None) >= len(values):
            return {}
        return {row: record for row, record in filled.items() if not self._is_heading(row, record, fields)}

    def _is_heading(self, row: Any, record: Record, fields: Mapping[str, SiteRule]) -> bool:
        """Return whether a row is a table's first, and has a word in each place where the others have a quantity."""
        quantities = [name for name, rule in fields.items() if rule.type != "text"]
        is_first = row.tag == "tr" and not row.xpath("preceding-sibling::tr[1] | ancestor::table[1]//th")
        return is_first and bool(quantities) and all(record[name] is None for name in quantities)

    def _texts(self, rule: SiteRule, row: Any) -> Iterator[str]:
        found = (self.root if row is None else row).xpath(rule.xpath) if rule.xpath else self.page.url
        for node in found if isinstance(found, list) else [found]:
            text = self.text_of(node) if etree.iselement(node) else str(node)
            if _SELECTS_ADDRESS.search(rule.xpath):
                text = self.address(text)
            if not rule.regex:
                yield text
            elif match := regex.search(rule.regex, text if etree.iselement(node) else plain(text)):
                yield next(filter(None, match.groups()), match[0])

    def address(self, href: str) -> str:
        """Return a link of the page as a whole URL."""
        return (href.strip() and urls.fetchable(href, self._base)) or href

    @cached_property
    def _base(self) -> str:
        return urls.fetchable(self.root.xpath("string(//base/@href)"), self.page.url) or self.page.url


def read_records(page: ParsedPage, kind: str, rules: Mapping[str, Sequence[SiteRule]]) -> tuple[Record, list[Record]]:
    """Return a page's own record, which is empty if nothing is found, and those of its repeated rows.

    A taught rule's value replaces that of the kind, and a proposed rule's only stands in for a missing one.
    """
    reader = RulePage(page)
    record = dict(reader.record(kind)) if kind else {}
    rows = []
    # A rule that was written by hand may fail in any way, and the page is worth having without its value.
    for name, own in rules.items():
        if all(rule.rows for rule in own):
            continue
        with suppress(Exception):
            if (value := reader.first_value(rule for rule in own if not rule.proposed)) is None:
                value = record.get(name)
            record[name] = reader.first_value(rule for rule in own if rule.proposed) if value is None else value
    with suppress(Exception):
        rows = reader.rows(rules)
    return record if any(value is not None for value in record.values()) else {}, rows


def typed(text: str, kind: str, language: str = "") -> Any:
    """Return a text as a rule's type: its first number, its first day as YYYY-MM-DD, or itself."""
    text = plain(text[: _MAX_TEXT if kind == "text" else _MAX_LEAD])
    if kind == "number":
        for amount in amounts_in(text, language):
            value = int(amount.value) if amount.value.is_integer() and not amount.sign else amount.value
            return -value if text[: amount.start] in ("-", "−") else value
        return None
    if kind == "date":
        with suppress(ValueError):
            return date.fromisoformat(text[:10]).isoformat()
        return day_in(text, language, future=True)
    return text or None


def _within_limits(records: Iterable[Record]) -> Iterator[Record]:
    room = MAX_IN_ROWS
    for _, record in zip(range(MAX_ROWS), records, strict=False):
        yield record
        room -= len(repr(record))
        if room < 0:
            return
