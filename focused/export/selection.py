"""Which of a crawl's pages to export."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime

from focused import urls
from focused.errors import FocusedError
from focused.records import Item, Outcome
from focused.store.pages import PageStore, StoredPage
from focused.text import language_code


@dataclass(frozen=True)
class Selection:
    """A page must pass every filter that is set. Raises FocusedError for one that makes no sense."""

    min_score: float | None = None
    max_score: float | None = None
    after: date | str | None = None
    """Inclusive. A page's date is when it was published, or else when it was fetched. UTC, unless a zone is given."""
    before: date | str | None = None
    """Exclusive."""
    hosts: Sequence[str] = ()
    """Each with its subdomains."""
    languages: Sequence[str] = ()

    def __post_init__(self) -> None:
        for score in (self.min_score, self.max_score):
            if score is not None and not 0 <= score <= 1:
                raise FocusedError(f"A score is between 0 and 1, not {score:g}.")
        if self.min_score is not None and self.max_score is not None and self.min_score > self.max_score:
            raise FocusedError(f"No score is at least {self.min_score:g} and at most {self.max_score:g}.")
        after, before = _bound(self.after), _bound(self.before)
        if after and before and after >= before:
            raise FocusedError(f"No date is on or after {self.after} and before {self.before}.")
        hosts, languages = tuple(map(_host, _several(self.hosts))), tuple(map(_language, _several(self.languages)))
        for name, value in {"after": after, "before": before, "hosts": hosts, "languages": languages}.items():
            object.__setattr__(self, name, value)

    def matches(self, page: StoredPage) -> bool:
        return (
            (self.min_score is None or page.score >= self.min_score)
            and (self.max_score is None or page.score <= self.max_score)
            and (not self.languages or page.language in self.languages)
            and (not self.hosts or urls.within(page.host, self.hosts))
            and (not (self.after or self.before) or self._has_date(page))
        )

    def _has_date(self, page: StoredPage) -> bool:
        moment = _moment(page.published) or _moment(page.fetched_at)
        after, before = _moment(self.after), _moment(self.before)
        return moment is not None and (not after or moment >= after) and (not before or moment < before)


def pages(store: PageStore, selection: Selection) -> Iterator[StoredPage]:
    """The stored pages that match, kept or not, in order of fetching."""
    return filter(selection.matches, store.pages())


def items(store: PageStore, selection: Selection) -> Iterator[Item]:
    """The items that match, in order of fetching."""
    for page in pages(store, selection):
        if page.outcome == Outcome.KEPT:
            yield page.item(store.text(page.key) or "")


def _several(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def _moment(value: date | str | None) -> datetime | None:
    """A year, a month or a day stands for its start."""
    if isinstance(value, datetime) and value.tzinfo:
        return value
    text = str(value or "").strip()
    if re.fullmatch(r"\d{4}(?:-\d\d)?", text):
        text = f"{text}-01-01"[:10]
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _bound(value: date | str | None) -> datetime | None:
    moment = _moment(value)
    if value is not None and moment is None:
        raise FocusedError(f"{value!r} is not a date; write it like 2025-03-31 or 2025-03-31T08:00+08:00.")
    return moment


def _host(text: str) -> str:
    with suppress(ValueError):
        parts = urls.split(urls.from_typed(text if "://" in text else f"http://{text.strip().lstrip('.')}"))
        if parts.path == "/" and not parts.query:
            return parts.host.rstrip(".")
    raise FocusedError(f"{text!r} is not a host; give one name at a time, like example.org.")


def _language(text: str) -> str:
    try:
        return language_code(text)
    except ValueError as cause:
        raise FocusedError(f"{text!r} is not a language code ({cause}).") from None
