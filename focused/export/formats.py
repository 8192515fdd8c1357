"""Chooses the format of an export, and runs its writer."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from focused.errors import FocusedError, unknown
from focused.export import lines
from focused.export.files import writing
from focused.export.markdown import write_markdown
from focused.export.selection import Selection, items, pages
from focused.storage.pages import PageStore

# With the endings that choose each. The first that fits stands.
FORMATS = {
    "elasticsearch": (".bulk", ".bulk.json", ".bulk.jsonl", ".bulk.ndjson"),
    "graph": (".graph.csv",),
    "jsonl": (".jsonl", ".jl", ".jsonlines", ".ndjson"),
    "csv": (".csv",),
    "parquet": (".parquet",),
    "warc": (".warc", ".warc.gz"),
    "markdown": (),
}
_LINE_WRITERS = {"jsonl": lines.write_jsonl, "csv": lines.write_csv, "elasticsearch": lines.write_bulk}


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
    for kind, endings in FORMATS.items():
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
    compress = _check_compression(kind, path)
    with writing(path) as out:
        if kind in ("parquet", "warc") and out.isatty():
            raise FocusedError(f"The {kind} format is binary and would garble the terminal; name a file with -o.")
        # The libraries of these two are loaded only when they are needed.
        if kind == "parquet":
            from focused.export.parquet import write_parquet

            return write_parquet(items(store, selection), out)
        if kind == "warc":
            from focused.export.warc import write_warc

            return write_warc(store, pages(store, selection), redirects, out, compress)
        if kind == "graph":
            return lines.write_graph(store, pages(store, selection), out)
        return _LINE_WRITERS[kind](items(store, selection), out)


def write_changes(changes: Iterable[dict[str, Any]], kind: str, path: Path | None) -> int:
    """`export --since`, for keeping a copy elsewhere in step."""
    if kind not in _LINE_WRITERS:
        raise FocusedError(f"The {kind} format can't show a removal; with --since use jsonl, csv or elasticsearch.")
    _check_compression(kind, path)
    with writing(path) as out:
        return lines.write_changes(changes, kind, out)


def _check_compression(kind: str, path: Path | None) -> bool:
    """Gives whether the file's name asks for gzip."""
    compress = path is not None and path.suffix.lower() == ".gz"
    if compress and kind != "warc":
        raise FocusedError(f"Only warc is written as .gz; name another file than {path}, or pipe the export to gzip.")
    return compress
