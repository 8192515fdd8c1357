"""The formats with one record a line: JSON Lines, Elasticsearch's bulk API, and CSV that is safe in a spreadsheet."""

import codecs
import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, fields
from typing import Any, BinaryIO

from focused import urls
from focused.export.escaping import CsvWriter, json_line, spreadsheet_safe
from focused.records import Item
from focused.storage.pages import PageStore, StoredPage

logger = logging.getLogger(__name__)

# Excel spills a longer cell into rows of its own, where the rest could start a formula.
CELL_LIMIT = 32_767
CUT_MARK = "…[cut]"


def item_id(url: str) -> str:
    """The same in every crawl and for every spelling of the URL. No two pages of a crawl share one."""
    return f"{urls.key(url) % 2**64:016x}"


def write_jsonl(items: Iterable[Item], out: BinaryIO) -> int:
    return _write_json(([asdict(item)] for item in items), out)


def write_bulk(items: Iterable[Item], out: BinaryIO) -> int:
    return _write_json((_bulk_lines(asdict(item)) for item in items), out)


def write_changes(changes: Iterable[dict[str, Any]], kind: str, out: BinaryIO) -> int:
    if kind == "csv":
        header = ["change", "changed_at", "reason", *(field.name for field in fields(Item))]
        return _write_table(header, (list(map(change.get, header)) for change in changes), out)
    return _write_json(([change] if kind == "jsonl" else _bulk_lines(change) for change in changes), out)


def _bulk_lines(record: dict[str, Any]) -> list[dict[str, Any]]:
    """The index is left for the request's URL to name."""
    target = {"_id": item_id(record["url"])}
    item = {name: value for name, value in record.items() if name not in ("change", "changed_at")}
    return [{"delete": target}] if record.get("change") == "removed" else [{"index": target}, item]


def _write_json(records: Iterable[Sequence[object]], out: BinaryIO) -> int:
    count = 0
    for lines in records:
        out.writelines(f"{json_line(line)}\n".encode() for line in lines)
        count += 1
    return count


def write_csv(items: Iterable[Item], out: BinaryIO) -> int:
    return _write_table([field.name for field in fields(Item)], map(astuple, items), out)


def write_graph(store: PageStore, pages: Iterable[StoredPage], out: BinaryIO) -> int:
    rows = ((page.url, link.url, link.anchor) for page in pages for link in store.links(page.key))
    return _write_table(["source", "target", "anchor"], rows, out)


def _write_table(header: Sequence[str], rows: Iterable[Sequence[object]], out: BinaryIO) -> int:
    # Without the byte order mark, Excel reads UTF-8 in the locale's encoding.
    writer = CsvWriter(codecs.getwriter("utf-8-sig")(out))
    writer.writerow(header)
    count = 0
    cut = 0
    for row in rows:
        whole = [spreadsheet_safe(value) for value in row]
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
