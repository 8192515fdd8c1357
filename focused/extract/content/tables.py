"""Tells tables of data from those that lay a page out, and puts their cells on a grid."""

from focused.extract.content.outline import HEADINGS, PREFORMATTED, Box, Outline

_MAX_COLUMNS = 100
_MAX_CELLS = 200_000
_LONG_CELL = 600


def data_tables(outline: Outline) -> list[Box]:
    holders: set[Box] = set()
    for box in reversed(outline.boxes):
        if box.parent and (box in holders or box.tag in ("table", "form")):
            holders.add(box.parent)
    return [box for box in outline.boxes if box.tag == "table" and box not in holders and _holds_data(box, outline)]


def grid(table: Box) -> list[list[Box | None]]:
    """Return the cells in rows of equal length. A cell is in each row that it spans, but only one column."""
    rows: list[list[Box | None]] = []
    spanning: dict[int, tuple[Box | None, int]] = {}
    for number, cells in enumerate(_rows(table)):
        row = {column: cell for column, (cell, until) in spanning.items() if number < until}
        column = 0
        for cell in cells:
            while column in row:
                column += 1
            until = number + _span(cell, "rowspan")
            for offset in range(_span(cell, "colspan") if column < _MAX_COLUMNS else 1):
                row[column] = None if offset else cell
                if until > number + 1:
                    spanning[column] = row[column], until
                column += 1
        rows.append([row.get(column) for column in range(max(row) + 1)])
    width = max(map(len, rows))
    return [row + [None] * (width - len(row)) for row in rows]


def _rows(table: Box) -> list[list[Box]]:
    rows = ([cell for cell in row.children if cell.tag in ("td", "th")] for row in table.children if row.tag == "tr")
    return [row for row in rows if row]


def _span(cell: Box, name: str) -> int:
    if name not in cell.attributes:
        return 1
    value = (cell.attributes[name] or "").strip()[:4]
    return min(max(int(value), 1), _MAX_COLUMNS) if value.isdecimal() else 1


def _holds_data(table: Box, outline: Outline) -> bool:
    rows = _rows(table)
    if len(rows) < 2 or table.attributes.get("role") in ("presentation", "none"):
        return False
    spans = (_span(cell, "colspan") * _span(cell, "rowspan") for row in rows for cell in row)
    width = max(sum(_span(cell, "colspan") for cell in row) for row in rows)
    if width * len(rows) > _MAX_CELLS or sum(spans) > _MAX_CELLS:
        return False
    filled = [[cell for cell in row if any(line.text for line in outline.lines[cell.start : cell.end])] for row in rows]
    if max(map(len, filled)) < 2:
        return False
    if all(cell.tag == "th" for cell in filled[0]) and len(filled[0]) > 1:
        return True
    for cell in (cell for row in filled for cell in row):
        lines = outline.lines[cell.start : cell.end]
        if len(lines) > 8 or (len(lines) > 1 and sum(line.size for line in lines) > _LONG_CELL):
            return False
        if sum(line.is_link for line in lines) > 3:
            return False
        if any(line.box.tag in PREFORMATTED or (line.box.tag in HEADINGS and len(lines) > 1) for line in lines):
            return False
    return True
