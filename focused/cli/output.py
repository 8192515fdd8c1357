"""Results on standard output."""

import sys
from collections.abc import Iterable, Sequence

from focused.console import harmless
from focused.export.escaping import json_line


def show(text: str = "") -> None:
    encoding = sys.stdout.encoding
    print(harmless(text).encode(encoding, "replace").decode(encoding))


def show_json(value: object) -> None:
    sys.stdout.buffer.write(f"{json_line(value)}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()


def show_table(title: str, rows: Iterable[Sequence[object]]) -> None:
    """Rows under a title, or nothing if there are none. The last column is the one that may be long."""
    cells = [[str(cell) for cell in row] for row in rows]
    if cells:
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        show(f"\n{title}")
        for *first, last in cells:
            show("  " + "  ".join([*(cell.rjust(width) for cell, width in zip(first, widths, strict=False)), last]))
