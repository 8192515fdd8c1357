"""The filters of a search, whether they were typed in the query or given beside it."""

import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

import numpy as np
from numpy.typing import NDArray

from focused import urls
from focused.errors import FocusedError, about_the_request, unknown
from focused.extract.records.row_query import Comparison, RowQuery
from focused.parsing.typed_dates import EXAMPLES, read_end, read_moment
from focused.search.hot import recent_items_with
from focused.storage.details import DetailStore, kind_from_typed
from focused.text import Ids, language_code

NAMES = ("site", "language", "after", "before", "until", "category", "kind", "concept", "rising", "sort")


@dataclass
class Filters:
    """The conditions on a hit. It must match one of the sites, one of the languages and so on, but every concept."""

    sites: list[str] = field(default_factory=list)
    not_sites: list[str] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)
    not_languages: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    not_categories: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    not_kinds: list[str] = field(default_factory=list)
    concepts: list[str] = field(default_factory=list)
    not_concepts: list[str] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    sort: str = ""
    rising: str = ""
    after: datetime | None = None
    before: datetime | None = None

    @classmethod
    @about_the_request()
    def of(cls, given: Mapping[str, str | None]) -> Self:
        filters = cls()
        for name, value in given.items():
            if name not in NAMES:
                raise unknown("filter", name, NAMES)
            if value and value.strip():
                filters.narrow(name, value.strip())
        return filters

    def row_query(self, boxes: "Filters") -> RowQuery:
        """Return what a query's filters, and those beside it, ask of records. A sort beside the query wins."""
        return RowQuery(tuple(self.comparisons), boxes.sort or self.sort)

    def narrow(self, name: str, value: str, negated: bool = False) -> None:
        if name == "site":
            try:
                host = urls.host_from_typed(value)
            except ValueError:
                raise FocusedError("site: takes a domain such as example.org, not {value!r}.", value=value) from None
            (self.not_sites if negated else self.sites).append(host)
        elif name in ("lang", "language"):
            try:
                (self.not_languages if negated else self.languages).append(language_code(value))
            except ValueError as cause:
                raise FocusedError("{value!r} is not a language code ({cause}).", value=value, cause=cause) from None
        elif name == "category":
            (self.not_categories if negated else self.categories).append(value.strip('"'))
        elif name == "concept":
            (self.not_concepts if negated else self.concepts).append(value.strip('"'))
        elif name == "kind":
            (self.not_kinds if negated else self.kinds).append(kind_from_typed(value.strip('"')))
        elif name == "sort":
            if not (column := value.removeprefix("-").strip('"')):
                raise FocusedError("sort: takes a field, such as price, or -price for the greatest first.")
            self.sort = "-" * (negated or value.startswith("-")) + column
        elif name == "rising":
            self.rising = value
        elif (name == "after") != negated:
            self.after = max(filter(None, [self.after, _moment(name, value)]))
        else:
            self.before = min(filter(None, [self.before, _moment(name, value)]))


def passing(db: sqlite3.Connection, ids: Ids, filters: Filters, widen: Callable[[str], list[str]]) -> NDArray[np.bool_]:
    """Return which items pass the filters that need the store. `widen` gives a concept's name and those below it."""
    allowed = np.ones(len(ids), bool)
    for concepts, wanted in ((filters.concepts, True), (filters.not_concepts, False)):
        for concept in concepts:
            allowed &= np.isin(ids, DetailStore(db).mentioning(widen(concept))) == wanted
    if filters.comparisons or filters.sort:
        RowQuery(tuple(filters.comparisons), filters.sort).check_names(DetailStore(db).fields_and_records())
    if filters.comparisons:
        allowed &= _meeting(DetailStore(db), ids, RowQuery(tuple(filters.comparisons)))
    if filters.rising:
        allowed &= np.isin(ids, recent_items_with(db, filters.rising))
    return allowed


def _meeting(details: DetailStore, ids: Ids, rows: RowQuery) -> NDArray[np.bool_]:
    """Return which items have a record that meets the comparisons. An item with none meets only negated ones."""
    meets = {item["id"]: any(rows.rows([item])) for item in details.fields_and_records()}
    by_default = all(one.negated for one in rows.comparisons)
    return np.isin(ids, [number for number in meets if meets[number] != by_default], invert=by_default)


def _moment(name: str, value: str) -> datetime:
    if moment := read_end(value) if name == "until" else read_moment(value):
        return moment
    raise FocusedError(
        "{name}: takes a date such as {examples}, not {value!r}.", name=name, examples=EXAMPLES, value=value
    )
