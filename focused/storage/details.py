"""Stores what an item has besides its row and its text: its category, fields, media, Markdown and so on."""

import json
import logging
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from focused.errors import FocusedError, unknown
from focused.messages import Message
from focused.records import KINDS, Anchor, Medium, Scraped
from focused.text import fold

logger = logging.getLogger(__name__)

_HOLD_VALUES = ("item_fields", "item_records", "spider_fields", "spider_records")


class Details(NamedTuple):
    """An item's category, fields, concepts and records."""

    category: str | None
    fields: dict[str, Any]
    concepts: list[str]
    records: tuple[dict[str, Any], ...] = ()

    @property
    def values(self) -> dict[str, Any]:
        """The fields and the records together. Two pages that differ in these are no copies."""
        return self.fields | {"@records": self.records} if self.records else self.fields


class ItemContent(NamedTuple):
    """The fields of an `Item` that extraction adds to the page's row and text."""

    page_title: str = ""
    site_name: str | None = None
    description: str | None = None
    source: str | None = None
    kind: str | None = None
    parts: Sequence[str] = ()
    markdown: str = ""
    anchors: tuple[Anchor, ...] = ()
    """They are for chunks and passages, and are no field of an `Item`."""

    def shown(self) -> dict[str, Any]:
        """Return the fields as users get them."""
        fields = self._replace(parts=list(self.parts))._asdict()
        del fields["anchors"]
        return fields


class DetailStore:
    """Reads and writes the details of items, and the fields that the user's spider took from pages."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, number: int, details: Details, media: list[Medium], content: ItemContent) -> None:
        """Store the details of the item with this id. They are deleted with its text."""
        others = {name: value for name, value in content._asdict().items() if value and name != "kind"}
        row = number, content.kind, json.dumps(others, ensure_ascii=False)
        self._db.execute("INSERT INTO item_content VALUES (?, ?, ?)", row)
        if details.category:
            self._db.execute("INSERT INTO item_categories VALUES (?, ?)", (number, details.category))
        if details.fields:
            fields = json.dumps(details.fields, ensure_ascii=False)
            self._db.execute("INSERT INTO item_fields VALUES (?, ?)", (number, fields))
        if details.records:
            records = json.dumps(details.records, ensure_ascii=False)
            self._db.execute("INSERT INTO item_records VALUES (?, ?)", (number, records))
        if details.concepts:
            rows = [(number, position, name) for position, name in enumerate(details.concepts)]
            self._db.executemany("INSERT INTO item_concepts VALUES (?, ?, ?)", rows)
        if media:
            self._db.execute("INSERT INTO item_media VALUES (?, ?)", (number, json.dumps(media, ensure_ascii=False)))

    def get(self, key: int) -> Details:
        query = """SELECT category, fields, records FROM pages LEFT JOIN item_categories c ON c.page = id
            LEFT JOIN item_fields f ON f.page = id LEFT JOIN item_records r ON r.page = id WHERE key = ?"""
        category, fields, records = self._db.execute(query, (key,)).fetchone() or (None, None, None)
        query = "SELECT concept FROM pages JOIN item_concepts ON page = id WHERE key = ? ORDER BY position"
        concepts = [row[0] for row in self._db.execute(query, (key,))]
        rows = tuple(json.loads(records)) if records else ()
        return Details(category, json.loads(fields) if fields else {}, concepts, rows)

    def has_fields_or_records(self) -> bool:
        return any(self._db.execute(f"SELECT 1 FROM {table}").fetchone() for table in _HOLD_VALUES)

    def fields_and_records(self) -> Iterator[dict[str, Any]]:
        """Yield the `id`, `url`, `fields` and `records` of each item that has either, as `shown` gives them."""
        query = """SELECT id, url, f.fields, sf.fields, sr.records, r.records FROM pages
            LEFT JOIN item_fields f ON f.page = id LEFT JOIN spider_fields sf ON sf.page = id
            LEFT JOIN spider_records sr ON sr.page = id LEFT JOIN item_records r ON r.page = id
            WHERE outcome = 'kept' AND coalesce(f.page, sf.page, sr.page, r.page) IS NOT NULL ORDER BY id"""
        for number, url, *texts in self._db.execute(query):
            fields = json.loads(texts[0] or "{}") | json.loads(texts[1] or "{}")
            records = json.loads(texts[2] or "[]") + json.loads(texts[3] or "[]")
            yield {"id": number, "url": url, "fields": fields, "records": records}

    def mentioning(self, concepts: Sequence[str]) -> list[int]:
        """Return the ids of the items that mention any of these concepts."""
        query = "SELECT DISTINCT page FROM item_concepts WHERE concept IN (SELECT value FROM json_each(?))"
        return [row[0] for row in self._db.execute(query, (json.dumps(concepts),))]

    def only_in_captions(self, words: str, numbers: Sequence[int]) -> list[int]:
        """Return those of these items that have the words in a caption, and not in their title or text."""
        query = """SELECT page FROM item_media WHERE page IN (SELECT value FROM json_each(?2)) AND instr(media, ?1)
            AND NOT (SELECT instr(text, ?1) OR instr(title, ?1)
                FROM pages JOIN texts t ON t.page = id WHERE id = item_media.page)"""
        return [row[0] for row in self._db.execute(query, (words, json.dumps(numbers)))]

    def scraped(self, key: int) -> Scraped:
        query = """SELECT coalesce(fields, '{}'), coalesce(records, '[]') FROM pages
            LEFT JOIN spider_fields f ON f.page = id LEFT JOIN spider_records r ON r.page = id WHERE key = ?"""
        row = self._db.execute(query, (key,)).fetchone()
        return Scraped(*map(json.loads, row)) if row else Scraped()

    def shown(self, key: int) -> dict[str, Any]:
        """Return an item's details as users get them, with what their spider took. That has no say in judging."""
        details = self.get(key)
        scraped = self.scraped(key)
        records = [*scraped.records, *details.records]
        return details._asdict() | {"fields": details.fields | scraped.fields, "records": records}

    def content(self, key: int) -> ItemContent:
        """Return what extraction added to an item. It is empty for a page that is not an item."""
        query = "SELECT kind, content FROM pages JOIN item_content ON page = id WHERE key = ?"
        row = self._db.execute(query, (key,)).fetchone()
        if row is None:
            return ItemContent()
        stored = json.loads(row[1])
        anchors = tuple(map(Anchor._make, stored.pop("anchors", ())))
        return ItemContent(kind=row[0], anchors=anchors, **stored)

    def kind(self, key: int) -> str | None:
        row = self._db.execute("SELECT kind FROM pages JOIN item_content ON page = id WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def count_without_kind(self) -> int:
        query = "SELECT (SELECT count(*) FROM texts) - count(kind) FROM item_content"
        return int(self._db.execute(query).fetchone()[0])

    def media(self, key: int) -> list[Medium]:
        row = self._db.execute("SELECT media FROM pages JOIN item_media ON page = id WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else []

    def categories(self) -> dict[str, int]:
        """Return the number of items in each category, not counting those in the categories below it."""
        return dict(self._db.execute("SELECT category, count(*) FROM item_categories GROUP BY 1 ORDER BY 1"))


def kind_from_typed(text: str) -> str:
    if (kind := text.strip().lower()) not in KINDS:
        raise unknown(Message("kind"), kind, KINDS)
    return kind


def warn_of_no_kinds(count: int) -> None:
    """Warn that a filter by kind leaves out this many items, which have no kind."""
    if count:
        logger.warning("Items with no kind are left out (%d); `focused extract` gives them one.", count)


def lineage(category: str) -> list[str]:
    """Return a category and then those above it: a/b/c, a/b, a."""
    parts = category.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]


def covered(typed: Iterable[str], categories: Collection[str]) -> set[str]:
    """Return the categories that are at or below any of the paths that a user typed."""
    paths = {path for category in categories for path in lineage(category)}
    found = set()
    for text in typed:
        if not (meant := {path for path in paths if _plain(path) == _plain(text)}):
            raise _no_such(text, paths)
        found |= {category for category in categories if meant.intersection(lineage(category))}
    return found


def _plain(path: str) -> list[str]:
    return [" ".join(part.split()) for part in fold(path).replace("\\", "/").split("/") if part.strip()]


def _no_such(text: str, paths: set[str]) -> FocusedError:
    if not paths:
        return FocusedError("Unknown category {text!r}; no item of this crawl has a category.", text=text)
    if whole := sorted(path for path in paths if _plain(path)[-1:] == _plain(text)):
        return FocusedError("Unknown category {text!r}; did you mean {whole!r}?", text=text, whole=whole[0])
    return unknown(Message("category"), text, paths)
