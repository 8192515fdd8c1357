"""The cells of a table file, as text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from focused.errors import FocusedError
from focused.topic.columns import HEADER_ROWS, Row, evidence_of_table
from focused.topic.files import read_bytes, read_text

MAX_ROWS = 100_000

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON_LINES = (".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", *_WORKBOOKS, *_JSON_LINES)
_MAX_COLUMNS = 1_000


class Grid(NamedTuple):
    place: str
    """The file, and the sheet if there are several."""
    rows: list[Row]
    """Those that are not blank."""
    unit: str = "row"


def read_grids(path: Path) -> list[Grid]:
    if path.suffix.lower() in _WORKBOOKS:
        return _sheets(path)
    if path.suffix.lower() in _JSON_LINES:
        return [Grid(str(path), _rows(path, _json_lines(path)), "line")]
    return [Grid(str(path), _delimited(path))]


def _rows(place: object, numbered: Iterable[tuple[int, Iterable[Any]]]) -> list[Row]:
    rows = (Row(number, [_text(cell) for cell in cells]) for number, cells in numbered)
    kept = list(islice((row for row in rows if any(row.cells)), MAX_ROWS + 1))
    if len(kept) > MAX_ROWS:
        raise FocusedError(f"{place} has more than the limit of {MAX_ROWS:,} rows.")
    return kept


def _text(cell: Any) -> str:
    if isinstance(cell, list):
        return "/".join(map(str, cell))
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    # JSON can spell half a surrogate pair, which is no text.
    return "" if cell is None else re.sub("[\u200b\ufeff\ud800-\udfff]", "", str(cell)).strip()


def _delimited(path: Path) -> list[Row]:
    text = read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))

    def reader(delimiter: str, **dialect: Any) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, **dialect)

    # csv.Sniffer is misled by a title above the header, and by the commas of prose.
    def fit(delimiter: str) -> tuple[int, int, bool]:
        opening = (Row(0, [cell.strip() for cell in cells]) for cells in reader(delimiter) if any(cells))
        return evidence_of_table(list(islice(opening, HEADER_ROWS)))

    delimiter = max("\t,;|，", key=fit)
    number = 0
    try:
        for number, _ in enumerate(reader(delimiter, strict=True), 1):  # noqa: B007
            pass
    except csv.Error as error:
        if delimiter == "\t":
            # Many programs write tab-separated text with no quoting at all.
            return _rows(path, enumerate(reader(delimiter, quoting=csv.QUOTE_NONE), 1))
        # Spaces after a closing quote do no harm, but a quote left open swallows rows.
        if not _only_padding(text, delimiter):
            raise FocusedError(
                f"{path}, row {number + 1}: a quotation mark is not closed or doubled ({error})."
            ) from None
    return _rows(path, enumerate(reader(delimiter), 1))


def _only_padding(text: str, delimiter: str) -> bool:
    trimmed = re.sub(rf'(?m)"[ \t\xa0]+(?={re.escape(delimiter)}|$)', '"', text)
    try:
        return any(list(csv.reader(io.StringIO(trimmed), delimiter=delimiter, skipinitialspace=True, strict=True)))
    except csv.Error:
        return False


def _json_lines(path: Path) -> Iterator[tuple[int, Iterable[Any]]]:
    """The keys come first, as a header."""
    records = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                records[number] = json.loads(line.strip())
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "it is too large")
                raise FocusedError(
                    f"{path}, line {number} is not JSON ({cause}); put one object on each line."
                ) from None
            if not isinstance(records[number], dict):
                raise FocusedError(f"{path}, line {number} is not a JSON object; put one on each line.")
    keys = list(dict.fromkeys(key.casefold() for record in records.values() for key in record))
    if len(keys) > _MAX_COLUMNS:
        raise FocusedError(f"{path} has more than the limit of {_MAX_COLUMNS:,} keys.")
    yield min(records, default=1), keys
    for number, record in records.items():
        yield number, map({key.casefold(): value for key, value in record.items()}.get, keys)


def _sheets(path: Path) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    grids = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        for name in names:
            sheet = book.get_sheet_by_name(name)
            place = f"{path}, sheet {name!r}" if names[1:] else str(path)
            if sheet.height > MAX_ROWS or sheet.width > _MAX_COLUMNS:
                raise FocusedError(f"{place} is past the limit of {MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns.")
            cells = sheet.to_python(skip_empty_area=False)
            # A label or category merged down a column stands for each of its rows.
            for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                for row in cells[top + 1 : bottom + 1]:
                    row[left : left + 1] = cells[top][left : left + 1]
            grids.append(Grid(place, _rows(place, enumerate(cells, 1))))
    except CalamineError as error:
        raise FocusedError(f"{path} can't be read as a workbook ({error}); save it again as xlsx or CSV.") from None
    return grids
