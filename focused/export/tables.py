"""CSV that is safe to open in a spreadsheet: of the items, and of the link graph."""

import codecs
import csv
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, fields
from typing import BinaryIO

from focused.export.escaping import flat, spreadsheet_safe
from focused.records import Item
from focused.storage.pages import PageStore, StoredPage

logger = logging.getLogger(__name__)

# Excel spills a longer cell into rows of its own, where the rest could start a formula.
CELL_LIMIT = 32_767
CUT_MARK = "…[cut]"


def write_csv(items: Iterable[Item], out: BinaryIO) -> int:
    return _write([field.name for field in fields(Item)], map(astuple, items), out)


def write_records(header: Sequence[str], records: Iterable[Mapping[str, object]], out: BinaryIO) -> int:
    return _write(header, ([record.get(name) for name in header] for record in records), out)


def write_graph(store: PageStore, pages: Iterable[StoredPage], out: BinaryIO) -> int:
    rows = ((page.url, link.url, link.anchor) for page in pages for link in store.links(page.key))
    return _write(["source", "target", "anchor"], rows, out)


def _write(header: Sequence[str], rows: Iterable[Sequence[object]], out: BinaryIO) -> int:
    # Without the byte order mark, Excel reads UTF-8 in the locale's encoding.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(out))
    writer.writerow(header)
    count = cut = 0
    for row in rows:
        whole = [spreadsheet_safe(flat(value)) for value in row]
        cells = [_fit(cell) for cell in whole]
        writer.writerow(cells)
        count += 1
        cut += cells != whole
    if cut:
        logger.warning("Text too long for Excel's cells was cut in %d of %d rows; jsonl holds it whole.", cut, count)
    return count


def _fit(cell: object) -> object:
    """Excel counts in UTF-16, where emoji and rare Chinese characters take two units."""
    if not isinstance(cell, str) or len(cell) <= CELL_LIMIT // 2:
        return cell
    units = cell.encode("utf-16-le")
    if len(units) <= 2 * CELL_LIMIT:
        return cell
    return units[: 2 * (CELL_LIMIT - len(CUT_MARK))].decode("utf-16-le", "ignore") + CUT_MARK
