"""Selects the pages, items or changes of a crawl to export."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from typing import Any

from focused import urls
from focused.errors import FocusedError
from focused.extract.records.row_query import RowQuery, record_cells
from focused.parsing.typed_dates import EXAMPLES, read_moment
from focused.records import Item, Outcome
from focused.storage.details import covered, kind_from_typed, warn_of_no_kinds
from focused.storage.history import History, timestamp
from focused.storage.pages import PageStore, StoredPage
from focused.text import language_code


@dataclass(frozen=True)
class Selection:
    """The filters of an export. A page must pass all that are set, and an invalid one raises FocusedError."""

    min_score: float | None = None
    max_score: float | None = None
    after: date | str | None = None
    """The earliest date of publication, or else of fetching, that passes. It is in UTC unless a zone is given."""
    before: date | str | None = None
    """The first date that is too late."""
    hosts: Sequence[str] = ()
    """The hosts that pass, each with its subdomains."""
    languages: Sequence[str] = ()
    categories: Sequence[str] = ()
    """The categories that pass, each with those below it. Only items have a category."""
    kinds: Sequence[str] = ()
    """The kinds of page that pass. Only items have a kind."""
    found: frozenset[int] | None = None
    """The keys of the items that a search has found, if only those pass."""
    rows: RowQuery = RowQuery()  # noqa: RUF009  It is frozen.
    """Which of an item's records that search asks for, and what it sorts by."""

    def __post_init__(self) -> None:
        for score in (self.min_score, self.max_score):
            if score is not None and not 0 <= score <= 1:
                raise FocusedError("A score is between 0 and 1, not {score:g}.", score=score)
        if self.min_score is not None and self.max_score is not None and self.min_score > self.max_score:
            raise FocusedError(
                "No score is at least {min_score:g} and at most {limit:g}.",
                min_score=self.min_score,
                limit=self.max_score,
            )
        after = _bound(self.after)
        before = _bound(self.before)
        if after and before and after >= before:
            raise FocusedError(
                "No date is on or after {after} and before {before}.", after=self.after, before=self.before
            )
        hosts = tuple(map(_host, _several(self.hosts)))
        languages = tuple(map(_language, _several(self.languages)))
        kinds = tuple(kind_from_typed(name) for text in _several(self.kinds) for name in text.split(","))
        clean = {"after": after, "before": before, "hosts": hosts, "languages": languages, "kinds": kinds}
        for name, value in (clean | {"categories": _several(self.categories)}).items():
            object.__setattr__(self, name, value)

    def matches(self, page: StoredPage) -> bool:
        return (
            (self.found is None or page.key in self.found)
            and (self.min_score is None or page.score >= self.min_score)
            and (self.max_score is None or page.score <= self.max_score)
            and (not self.languages or page.language in self.languages)
            and (not self.hosts or urls.within(page.host, self.hosts))
            and (not (self.after or self.before) or self._has_date(page))
        )

    def _has_date(self, page: StoredPage) -> bool:
        moment = read_moment(page.published) or read_moment(page.fetched_at)
        after = read_moment(self.after)
        before = read_moment(self.before)
        return moment is not None and (not after or moment >= after) and (not before or moment < before)


def pages(store: PageStore, selection: Selection) -> Iterator[StoredPage]:
    """Return the stored pages that match, kept or not, in order of fetching unless the selection sorts them."""
    matching = filter(_page_filter(store, selection), store.pages())
    if not selection.rows.sort:
        return matching
    found = list(matching)
    return (found[index] for index in selection.rows.order([_details(store, page) for page in found]))


def _page_filter(store: PageStore, selection: Selection) -> Callable[[StoredPage], bool]:
    details = store.details
    categories = covered(selection.categories, details.categories()) if selection.categories else None
    if selection.kinds:
        warn_of_no_kinds(details.count_without_kind())
    return lambda page: (
        selection.matches(page)
        and (categories is None or details.get(page.key).category in categories)
        and (not selection.kinds or details.kind(page.key) in selection.kinds)
    )


def items(store: PageStore, selection: Selection) -> Iterator[Item]:
    """Return the items that match, in the order of `pages`."""
    kept = (page for page in pages(store, selection) if page.outcome == Outcome.KEPT)
    return map(store.item, kept)


def details(store: PageStore, selection: Selection) -> Iterator[dict[str, Any]]:
    """Return the `url`, `fields` and `records` of the items that match, in order of fetching."""
    passes = _page_filter(store, selection)
    return (item for item in store.details.fields_and_records() if passes(store.by_id(item["id"])))


def _details(store: PageStore, page: StoredPage) -> dict[str, Any]:
    return {"url": page.url} | store.details.shown(page.key)


def record_rows(store: PageStore, selection: Selection) -> Iterator[dict[str, Any]]:
    """Return a flat row for each record that matches. An item with fields and no records gives one of its fields."""
    return (record_cells(*row) for row in selection.rows.rows(details(store, selection)))


def changes(store: PageStore, history: History, since: date | str, selection: Selection) -> Iterator[dict[str, Any]]:
    """Yield each item's latest change. One that no longer passes the filters counts as removed."""
    moment = (_bound(since) or datetime.fromtimestamp(0, UTC)).timestamp()
    passes = _page_filter(store, selection)
    for change in history.changes(moment):
        if selection.hosts and not urls.within(urls.split(change.url).host, selection.hosts):
            continue
        at = timestamp(change.changed_at)
        kind = change.kind(moment)
        row = store.get(change.key)
        if kind != "removed" and row and passes(row):
            yield {"change": kind, "changed_at": at} | asdict(store.item(row))
        elif kind != "added":
            reason = change.removed or "it doesn't pass the filters"
            yield {"change": "removed", "changed_at": at, "url": change.url, "reason": reason}


def _several(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def _bound(value: date | str | None) -> datetime | None:
    moment = read_moment(value)
    if value is not None and moment is None:
        raise FocusedError("{value!r} is not a date; write it like {examples}.", value=value, examples=EXAMPLES)
    return moment


def _host(text: str) -> str:
    try:
        return urls.host_from_typed(text)
    except ValueError:
        raise FocusedError("{text!r} is not a host; give one name at a time, like example.org.", text=text) from None


def _language(text: str) -> str:
    try:
        return language_code(text)
    except ValueError as cause:
        raise FocusedError("{text!r} is not a language code ({cause}).", text=text, cause=cause) from None
