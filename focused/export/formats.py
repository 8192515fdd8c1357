"""Chooses the format of an export, and runs its writer."""

import os
from collections.abc import Iterable
from pathlib import Path

from focused.errors import FocusedError, unknown
from focused.export.files import writing
from focused.export.lines import write_bulk, write_jsonl
from focused.export.markdown import write_markdown
from focused.export.parquet import write_parquet
from focused.export.selection import Selection, items, pages
from focused.export.tables import write_csv, write_graph
from focused.export.warc import write_warc
from focused.storage.pages import PageStore

FORMATS = {
    "jsonl": "item",
    "csv": "item",
    "parquet": "item",
    "warc": "page",
    "markdown": "item",
    "elasticsearch": "item",
    "graph": "link",
}
"""With what each of them counts."""

_ITEM_WRITERS = {"jsonl": write_jsonl, "csv": write_csv, "parquet": write_parquet, "elasticsearch": write_bulk}
# The first that fits stands.
_ENDINGS = {
    "elasticsearch": (".bulk", ".bulk.json", ".bulk.jsonl", ".bulk.ndjson"),
    "graph": (".graph.csv",),
    "jsonl": (".jsonl", ".jl", ".jsonlines", ".ndjson"),
    "csv": (".csv",),
    "parquet": (".parquet",),
    "warc": (".warc", ".warc.gz"),
}


def format_of(name: str | Path | None, asked: str | None = None) -> str:
    """The format that was asked for, or else the one that the output's name tells."""
    if asked is not None:
        if asked.lower() not in FORMATS:
            raise unknown("format", asked.lower(), FORMATS)
        return asked.lower()
    if name is None or str(name) == "-":
        return "jsonl"
    path = Path(name)
    if str(name).endswith(("/", os.sep)):
        return "markdown"
    for kind, endings in _ENDINGS.items():
        if path.name.lower().endswith(endings):
            return kind
    if os.path.isdir(path):  # noqa: PTH112  Path.is_dir raises for a name that is too long.
        return "markdown"
    if not path.suffix:
        return "jsonl"
    raise FocusedError(
        f"The name {path} doesn't tell a format; end it in .jsonl, .csv, .parquet, .warc or .warc.gz, "
        "or export with --format."
    )


def write(
    store: PageStore, selection: Selection, kind: str, path: Path | None, redirects: Iterable[tuple[str, str]] = ()
) -> int:
    """Export to a path, or to standard output. Only a WARC reads `redirects`, pairs of a URL and its target."""
    kind = format_of(path, kind)
    if kind == "markdown":
        if path is None:
            raise FocusedError("Markdown is written to a folder; name one with -o.")
        return write_markdown(items(store, selection), path)
    compress = check_compression(kind, path)
    with writing(path) as out:
        if kind in ("parquet", "warc") and out.isatty():
            raise FocusedError(f"The {kind} format is binary and would garble the terminal; name a file with -o.")
        if kind == "warc":
            return write_warc(store, pages(store, selection), redirects, out, compress)
        if kind == "graph":
            return write_graph(store, pages(store, selection), out)
        return _ITEM_WRITERS[kind](items(store, selection), out)


def check_compression(kind: str, path: Path | None) -> bool:
    """Gives whether the file's name asks for gzip."""
    compress = path is not None and path.suffix.lower() == ".gz"
    if compress and kind != "warc":
        raise FocusedError(f"Only warc is written as .gz; name another file than {path}, or pipe the export to gzip.")
    return compress
