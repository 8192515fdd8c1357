"""Writes items in the formats that other tools read. Each writer streams."""

import csv
import io
import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import BinaryIO

from focused.errors import FocusedError
from focused.records import Item


def spreadsheet_safe(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(value, str) and (
        value.startswith(("\t", "\r")) or value.lstrip().startswith(tuple("=+-@＝＋－＠"))
    )
    return f"'{value}" if is_formula else value


def json_line(value: object) -> str:
    """JSON on one line, also for readers that split lines as Unicode does."""
    line = json.dumps(value, ensure_ascii=False)
    return line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


def write_jsonl(items: Iterable[Item], out: BinaryIO) -> None:
    for item in items:
        out.write(f"{json_line(asdict(item))}\n".encode())


def write_csv(items: Iterable[Item], out: BinaryIO) -> None:
    # Without the byte order mark, Excel reads UTF-8 in the locale's encoding.
    text = io.TextIOWrapper(out, "utf-8", newline="", write_through=True)
    text.write("\ufeff")
    writer = csv.writer(text)
    writer.writerow(field.name for field in fields(Item))
    writer.writerows(map(spreadsheet_safe, astuple(item)) for item in items)
    text.detach()


WRITERS: dict[str, Callable[[Iterable[Item], BinaryIO], None]] = {"jsonl": write_jsonl, "csv": write_csv}


def format_of(path: Path) -> str:
    """The format that a file's name asks for."""
    kind = {"jl": "jsonl", "jsonlines": "jsonl", "ndjson": "jsonl", "": "jsonl"}.get(
        suffix := path.suffix[1:].lower(), suffix
    )
    if kind not in WRITERS:
        raise FocusedError(
            f"The name {path} doesn't tell a format; end it in .{' or .'.join(WRITERS)}, or export with --format."
        )
    return kind
