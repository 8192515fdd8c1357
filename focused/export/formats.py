"""Chooses the format of an export, and runs its writer."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

from focused.errors import FocusedError, unknown
from focused.export import lines
from focused.export.columns import CHANGE_FIELDS, ITEM_FIELDS, TABLE_FIELDS, chosen, values
from focused.export.files import writing
from focused.export.markdown import write_markdown
from focused.export.selection import Selection, details, items, pages, record_rows
from focused.export.tables import Columns, Row, field_cells
from focused.records import Outcome
from focused.storage.pages import PageStore

# With the endings that choose each. The first that fits stands.
FORMATS = {
    "elasticsearch": (".bulk", ".bulk.json", ".bulk.jsonl", ".bulk.ndjson"),
    "graph": (".graph.csv",),
    "jsonl": (".jsonl", ".jl", ".jsonlines", ".ndjson"),
    "csv": (".csv",),
    "xlsx": (".xlsx",),
    "parquet": (".parquet",),
    "warc": (".warc", ".warc.gz"),
    "markdown": (),
    "chunks": (),
}
_LINE_WRITERS = {"jsonl": lines.write_jsonl, "elasticsearch": lines.write_bulk}
_TABLES = ("csv", "xlsx", "parquet")
CHUNK_SIZE = 2_000
_SMALLEST_CHUNK = 20


@dataclass(frozen=True)
class Layout:
    """The choices of an export that only some formats take."""

    fields: Sequence[str] = ()
    """The fields to export, as typed: each string may hold several names with commas."""
    chunk_size: int | None = None
    prune: bool = False
    topic: str = ""
    """The topic's name, which tells this crawl's Markdown files from another's in the same folder."""
    chunk_overlap: int | None = None
    plain_text: bool = False
    records: bool = False
    """Whether a row is a record, and not an item."""

    def check(self, kind: str) -> None:
        if self.records and kind not in (*_TABLES, "jsonl"):
            raise FocusedError(f"--records is for csv, xlsx, parquet or jsonl, not for {kind}.")
        if self.fields and kind in ("warc", "graph"):
            raise FocusedError(f"The {kind} format holds no items, so it takes no --fields.")
        if self.prune and kind != "markdown":
            raise FocusedError(f"--prune is for a folder of markdown, not for {kind}.")
        for_chunks = {
            "--chunk-size": self.chunk_size is not None,
            "--chunk-overlap": self.chunk_overlap is not None,
            "--plain-text": self.plain_text,
        }
        for flag, is_given in for_chunks.items():
            if is_given and kind != "chunks":
                raise FocusedError(f"{flag} is for --format chunks, not for {kind}.")
        if self.chunk_size is not None and self.chunk_size < _SMALLEST_CHUNK:
            raise FocusedError(
                "A chunk's size is at least {least} characters, not {size}.",
                least=_SMALLEST_CHUNK,
                size=self.chunk_size,
            )
        most = (self.chunk_size or CHUNK_SIZE) // 2
        if not 0 <= (self.chunk_overlap or 0) <= most:
            raise FocusedError(
                "Chunks overlap by 0 to {most} characters, half their size, not by {overlap}.",
                most=most,
                overlap=self.chunk_overlap,
            )

    def names(self, kind: str, known: Sequence[str] = ITEM_FIELDS) -> Sequence[str]:
        if self.fields:
            return chosen(self.fields, known)
        return TABLE_FIELDS if kind in _TABLES else ITEM_FIELDS


_DEFAULT = Layout()


def format_of(name: str | Path | None, asked: str | None = None) -> str:
    """Return the format that was asked for, or else the one that the output's name implies."""
    if asked is not None:
        if asked.lower() not in FORMATS:
            raise unknown("format", asked.lower(), FORMATS)
        return asked.lower()
    if name is None or str(name) == "-":
        return "jsonl"
    path = Path(name)
    if str(name).endswith(("/", os.sep)):
        return "markdown"
    for kind, endings in FORMATS.items():
        if path.name.lower().endswith(endings):
            return kind
    if os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises for a name that is too long.
        return "markdown"
    if not path.suffix:
        return "jsonl"
    raise FocusedError(
        f"The name {path} doesn't tell a format; end it in .jsonl, .csv, .xlsx, .parquet, .warc or .warc.gz, "
        "or export with --format."
    )


def write(
    store: PageStore,
    selection: Selection,
    kind: str,
    path: Path | None,
    redirects: Iterable[tuple[str, str]] = (),
    layout: Layout = _DEFAULT,
) -> int:
    """Export to a path, or to standard output. Only a WARC reads `redirects`, pairs of a URL and its target."""
    kind = format_of(path, kind)
    layout.check(kind)
    if layout.records:
        return _write_records(store, selection, kind, path, layout)
    if kind in _TABLES:
        return _write_item_table(store, selection, kind, path, layout)
    if kind == "chunks":
        return _write_chunks(store, selection, path, layout)
    names = layout.names(kind)
    if kind == "markdown":
        if path is None:
            raise FocusedError("Markdown is written to a folder; name one with -o.")
        current = (page.url for page in store.pages() if page.outcome == Outcome.KEPT)
        selected = items(store, selection)
        return write_markdown(selected, path, names, topic=layout.topic, current=current, prune=layout.prune)
    compress = _check_compression(kind, path)
    with writing(path) as out:
        _check_terminal(kind, out)
        if kind == "warc":
            from focused.export.warc import write_warc

            return write_warc(store, pages(store, selection), redirects, out, compress)
        if kind == "graph":
            return lines.write_graph(store, pages(store, selection), out)
        return _LINE_WRITERS[kind](items(store, selection), out, names)


def record_columns(store: PageStore, selection: Selection) -> Columns:
    """Return the columns of the selected records. Their order doesn't depend on how the rows are sorted."""
    return Columns.of(record_rows(store, replace(selection, rows=replace(selection.rows, sort=""))))


def field_columns(store: PageStore, selection: Selection) -> Columns:
    """Return the columns that a table of the selected items has for their `fields`."""
    return Columns.of(field_cells(item["fields"]) for item in details(store, selection))


def _write_records(store: PageStore, selection: Selection, kind: str, path: Path | None, layout: Layout) -> int:
    columns = record_columns(store, selection)
    if not columns.types and not store.details.has_fields_or_records():
        raise FocusedError(
            "The crawl has nothing for --records. Make records with `focused extract DATA -a records=product`, "
            "or teach a field with `focused fields`."
        )
    known = list(columns.types) or ["url"]
    names = chosen(layout.fields, known) if layout.fields and columns.types else known
    return _write_rows(map(columns.typed, record_rows(store, selection)), kind, path, names, columns.types)


def _write_item_table(store: PageStore, selection: Selection, kind: str, path: Path | None, layout: Layout) -> int:
    """Write a row for each item, with a further column for each of its `fields`."""
    columns = field_columns(store, selection)
    extra = tuple(columns.types)
    names = chosen(layout.fields, ITEM_FIELDS + extra) if layout.fields else TABLE_FIELDS + extra
    rows = (values(item, ITEM_FIELDS) | columns.typed(field_cells(item.fields)) for item in items(store, selection))
    return _write_rows(rows, kind, path, names, columns.types)


def _write_rows(
    rows: Iterable[Row], kind: str, path: Path | None, names: Sequence[str], types: Mapping[str, type]
) -> int:
    _check_compression(kind, path)
    with writing(path) as out:
        _check_terminal(kind, out)
        # The libraries of these are loaded only when they are needed.
        if kind == "parquet":
            from focused.export import parquet

            return parquet.write_rows(rows, out, names, types)
        if kind == "xlsx":
            from focused.export.xlsx import write_xlsx

            return write_xlsx(rows, out, names, ["published", *(name for name in types if types[name] is date)])
        if kind == "csv":
            return lines.write_table(names, (list(map(row.get, names)) for row in rows), out)
        return lines.write_json(([{name: row[name] for name in names}] for row in rows), out)


def chunk_records(store: PageStore, selection: Selection, layout: Layout) -> Iterator[dict[str, Any]]:
    """Return the chunks of the selected items, with the layout's fields."""
    from focused.export.chunks import CHUNK_FIELDS, chunks
    from focused.extract.chunks.splitting import Chunking

    names = chosen(layout.fields or CHUNK_FIELDS, list(dict.fromkeys(CHUNK_FIELDS + TABLE_FIELDS)))
    chunking = Chunking(layout.chunk_size or CHUNK_SIZE, layout.chunk_overlap or 0, layout.plain_text)
    return ({name: chunk[name] for name in names} for chunk in chunks(store, selection, chunking))


def _write_chunks(store: PageStore, selection: Selection, path: Path | None, layout: Layout) -> int:
    records = chunk_records(store, selection, layout)
    _check_compression("chunks", path)
    with writing(path) as out:
        return lines.write_json(([record] for record in records), out)


def write_changes(
    changes: Iterable[Row], kind: str, path: Path | None, layout: Layout = _DEFAULT, columns: Columns | None = None
) -> int:
    """Write the items that were added, changed or removed. A table also gets the `columns` of their fields."""
    if kind not in (*_LINE_WRITERS, "csv", "xlsx"):
        raise FocusedError(
            f"The {kind} format can't show a removal; with --since use jsonl, csv, xlsx or elasticsearch."
        )
    if layout.records:
        raise FocusedError("--since lists the changes to items, so leave out --records.")
    layout.check(kind)
    extra = columns if columns and kind in _TABLES else Columns({})
    names = [*layout.names(kind, [*CHANGE_FIELDS, *ITEM_FIELDS, *extra.types]), *(() if layout.fields else extra.types)]
    asked = [name for name in names if name not in CHANGE_FIELDS]
    # A change means nothing without its URL. Elasticsearch has the id for that.
    if "url" not in asked and kind != "elasticsearch":
        asked.insert(0, "url")
    if kind in _TABLES:
        rows = (change | extra.typed(field_cells(change.get("fields", {}))) for change in changes)
        return _write_rows(rows, kind, path, [*CHANGE_FIELDS, *asked], extra.types)
    _check_compression(kind, path)
    with writing(path) as out:
        return lines.write_changes(changes, kind, out, ["change", "changed_at", *asked, "reason"])


def _check_terminal(kind: str, out: BinaryIO) -> None:
    if kind in ("parquet", "warc", "xlsx") and out.isatty():
        raise FocusedError("The {kind} format is binary and would garble the terminal; name a file with -o.", kind=kind)


def _check_compression(kind: str, path: Path | None) -> bool:
    """Return whether a file's name asks for gzip, which only a WARC may."""
    compress = path is not None and path.suffix.lower() == ".gz"
    if compress and kind != "warc":
        raise FocusedError(
            "Only warc is written as .gz; name another file than {path}, or pipe the export to gzip.", path=path
        )
    return compress
