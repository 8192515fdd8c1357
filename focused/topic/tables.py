"""Labelled tables: a row for each sample, with its URL or its text."""

from collections.abc import Iterator
from pathlib import Path

from focused.errors import FocusedError
from focused.topic.columns import Layout, Row, find_layout, label_of
from focused.topic.grids import Grid, read_grids
from focused.topic.source import Skipped, Source
from focused.topic.taxonomy import clean_path
from focused.topic.url_lists import bad_url, typed_url

_OF_AN_EXPORT = frozenset(["url", "score", "parent_url", "fetched_at"])


def read_table(path: Path, on_topic: bool | None = None, category: str = "") -> Iterator[Source | Skipped]:
    """`on_topic` and `category` are what the table's folder says of it, if anything."""
    grids = [grid for grid in read_grids(path) if grid.rows]
    layouts = [find_layout(grid.place, grid.rows) for grid in grids]
    if not grids:
        yield Skipped(str(path), "it is empty")
    elif not any(layouts):
        place, (first, *_), unit = grids[0]
        raise FocusedError(
            f"{place} has no column headed url or text; {unit} {first.number} has {_shown(first.cells)}."
        )
    for grid, layout in zip(grids, layouts, strict=True):
        if layout is None:
            yield Skipped(grid.place, "it has no column of URLs or texts")
        elif on_topic is None and "label" not in layout.columns and set(layout.header) >= _OF_AN_EXPORT:
            yield Skipped(grid.place, "it holds a crawl's items, with no column headed label")
        elif on_topic is None and not layout.columns.keys() & {"label", "category"}:
            raise FocusedError(
                f"{grid.place} has no column headed label or category"
                f"{f', only {_shown(layout.header)}' if layout.header else ''}. "
                "Add one; or if every row is on topic, put the file in positive/ or give it with --like."
            )
        else:
            yield from (_sample(grid, layout, row, on_topic, category) for row in layout.body)


def _sample(grid: Grid, layout: Layout, row: Row, on_topic: bool | None, parent: str) -> Source | Skipped:
    place = f"{grid.place}, {grid.unit} {row.number}"
    if layout.header and any(row.cells[len(layout.header) :]):
        raise FocusedError(f"{place} has more cells than the header; put quotes round a cell that holds the separator.")
    cells = {role: row.cells[index] for role, index in layout.columns.items() if index < len(row.cells)}
    typed = cells.get("url", "")
    text = cells.get("text", "")
    category = clean_path(cells.get("category", ""))
    if not typed and not text:
        return Skipped(place, "it has neither a URL nor a text")
    if label := cells.get("label"):
        on_topic = label_of(label)
        if on_topic is None:
            raise FocusedError(
                f"{place}: the label {label[:40]!r} is neither yes nor no. Write yes/no, 1/0, 是/否 or 相关/不相关; "
                "or if the column holds categories, head it category."
            )
    elif on_topic is None and ("label" in layout.columns or not category):
        return Skipped(place, f"it has no {'label' if 'label' in layout.columns else 'category'}")
    try:
        url = typed and typed_url(typed)
    except ValueError as cause:
        if not text:
            return bad_url(place, typed, cause)
        url = ""
    category = clean_path(f"{parent}/{category}")
    return Source(place, on_topic is not False, category, url=url, title=cells.get("title", ""), text=text)


def _shown(cells: list[str]) -> str:
    return ", ".join(repr(cell[:30]) for cell in cells[:10] if cell)
