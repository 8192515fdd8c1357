"""Filters and sorts records by their values, as in price:<50 and sort:-price."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from focused.errors import FocusedError, RequestError
from focused.parsing.amounts import whole_amount
from focused.parsing.days import whole_day
from focused.records import flattened
from focused.text import fold

COMPARISON = re.compile(r'([^\W\d][\w.-]*|"[^"]+"):([<>]=?(?=\W?\d|")|[=~])(.+)')
Values = Mapping[str, Any]
"""A record, or an item's `url`, `fields` and `records`."""
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


class Comparison(NamedTuple):
    """A condition on one field. It compares numbers or days, = also compares texts, and ~ looks for a part of one."""

    name: str
    sign: str
    bound: float | str | None
    """The number, or the day as YYYY-MM-DD. It is None for a text."""
    text: str
    negated: bool

    @classmethod
    def of(cls, name: str, sign: str, typed: str, negated: bool) -> "Comparison":
        text = typed.strip('"')
        name = name.strip('"')
        if sign == "~":
            return cls(fold(name), sign, None, fold(text), negated)
        amount = whole_amount(text)
        bound = amount.value if amount else whole_day(text)
        if bound is None and sign != "=":
            raise FocusedError(
                "{name}: is compared with a number or a day such as 2026-03-31, not {value!r}.", name=name, value=text
            )
        return cls(fold(name), sign, bound, fold(text), negated)

    def holds(self, value: Any) -> bool:
        if isinstance(value, list):
            return any(map(self.holds, value))
        if self.sign == "~":
            return value is not None and self.text in fold(str(value))
        if self.bound is None:
            return value is not None and fold(str(value)) == self.text
        own: Any
        if isinstance(self.bound, str):
            own = whole_day(str(value))
        else:
            own = amount.value if (amount := whole_amount(value)) else None
        return own is not None and bool(_OPERATORS[self.sign](own, self.bound))


@dataclass(frozen=True)
class RowQuery:
    """The part of a query that is about records. A record is judged together with its item's URL and fields."""

    comparisons: tuple[Comparison, ...] = ()
    sort: str = ""
    """The field to sort by, after a minus sign for the greatest first."""

    def __bool__(self) -> bool:
        return bool(self.comparisons or self.sort)

    def rows(self, items: Iterable[Values]) -> Iterable[tuple[Values, Values]]:
        """Return each record that meets the comparisons, after its item. Fields stand in for missing records."""
        rows = (
            (item, record)
            for item in items
            for record in item["records"] or filter(None, [item["fields"]])
            if self.admits(item, record)
        )
        if not self.sort:
            return rows
        name = fold(self.sort.removeprefix("-"))
        keyed = [(_sort_key(_cells(*row).get(name)), row) for row in rows]
        keyed.sort(key=lambda pair: pair[0], reverse=self.sort.startswith("-"))
        # In either direction numbers come first, so that "on request" is never the highest price.
        keyed.sort(key=lambda pair: pair[0][0])
        return [row for _, row in keyed]

    def admits(self, item: Values, record: Values) -> bool:
        cells = _cells(item, record) if self.comparisons else {}
        return all(one.holds(cells.get(one.name)) != one.negated for one in self.comparisons)

    def order(self, items: Sequence[Values]) -> list[int]:
        """Return the indexes that sort some items by their first matching record. Equal ones keep their order."""
        indexes = {id(item): index for index, item in enumerate(items)}
        placed = (indexes[id(item)] for item, _ in self.rows(items))
        return list(dict.fromkeys([*placed, *range(len(items))]))

    def check_names(self, items: Iterable[Values]) -> None:
        """Refuse a field that none of these items has, since it is most likely mistyped."""
        missing = {one.name for one in self.comparisons} | {fold(self.sort.removeprefix("-"))} - {""}
        for row in RowQuery().rows(items):
            missing -= _cells(*row).keys()
            if not missing:
                return
        for name in sorted(missing):
            raise RequestError(
                "No item has a field {name!r}. To search for it as text, put it in quotes.", name=name[:100]
            )


def record_cells(item: Values, record: Values) -> dict[str, Any]:
    """Return a record as a flat row, after its page's URL."""
    return {"url": item["url"]} | {"record.url" if name == "url" else name: value for name, value in flattened(record)}


def _cells(item: Values, record: Values) -> dict[str, Any]:
    return {fold(name): value for name, value in record_cells(item, {**item["fields"], **record}).items()}


def _sort_key(value: Any) -> tuple[int, Any]:
    """Return a key that puts numbers before days, days before texts, and nothing last."""
    if isinstance(value, list):
        return _sort_key(value[0] if value else None)
    if value is None or value == "":
        return 3, ""
    if amount := whole_amount(value):
        return 0, amount.value
    return (1, day) if (day := whole_day(str(value))) else (2, fold(str(value)))
