"""Turns records, and the `fields` of items, into flat rows with typed columns."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from focused.export.columns import CHANGE_FIELDS, ITEM_FIELDS
from focused.parsing.amounts import names_text, whole_amount
from focused.parsing.days import whole_day
from focused.records import flattened

logger = logging.getLogger(__name__)

MAX_COLUMNS = 500
_TYPE_NAMES: dict[type, str] = {str: "text", int: "number", float: "number", bool: "boolean", date: "date"}
Row = dict[str, Any]


def field_cells(fields: Mapping[str, Any]) -> Row:
    """Return an item's fields as cells, under names that its other columns don't have."""
    taken = ITEM_FIELDS + CHANGE_FIELDS
    return {f"fields.{name}" if name in taken else name: value for name, value in flattened(fields)}


@dataclass(frozen=True)
class Columns:
    """The columns of some rows, each with the narrowest type for all its values: str, int, float, bool or date."""

    types: dict[str, type]

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Columns":
        seen: dict[str, set[type]] = {}
        signs: dict[str, set[str]] = {}
        counts = Counter[str]()
        for row in rows:
            counts.update(row.keys())
            for name, value in row.items():
                kinds = seen.setdefault(name, set())
                if value is None or value == "" or str in kinds:
                    continue
                kinds.add(_type_of(name, value))
                if isinstance(value, str) and (amount := whole_amount(value)) and amount.sign:
                    signs.setdefault(name, set()).add(amount.currency or amount.sign)
        if len(seen) > MAX_COLUMNS:
            logger.warning("Only the %d commonest of %d fields get a column.", MAX_COLUMNS, len(seen))
        common = dict(counts.most_common(MAX_COLUMNS))
        # Sums in several currencies would look alike as bare numbers.
        mixed = {name for name in signs if len(signs[name]) > 1}
        return cls({name: str if name in mixed else _common(seen[name]) for name in seen if name in common})

    def described(self) -> list[dict[str, str]]:
        """Return each column's name, and its type as the APIs name it."""
        return [{"name": name, "type": _TYPE_NAMES[kind]} for name, kind in self.types.items()]

    def typed(self, row: Row) -> Row:
        """Return a row's value for each column. A date is given as YYYY-MM-DD."""
        return {name: _converted(row.get(name), kind) for name, kind in self.types.items()}


def _type_of(name: str, value: Any) -> type:
    if isinstance(value, bool):
        return bool
    if isinstance(value, str) and names_text(name):
        return str
    if amount := whole_amount(value):
        is_whole = amount.value == int(amount.value) and not isinstance(value, float)
        return int if is_whole and not amount.sign else float
    return date if isinstance(value, str) and whole_day(value) else str


def _common(kinds: set[type]) -> type:
    if kinds == {int, float}:
        return float
    return next(iter(kinds)) if len(kinds) == 1 else str


def _converted(value: Any, kind: type) -> Any:
    if value is None or (value == "" and kind is not str):
        return None
    if kind in (int, float) and (amount := whole_amount(value)):
        return kind(amount.value)
    if kind is date:
        return whole_day(value)
    return str(value) if kind is str and not isinstance(value, list) else value
