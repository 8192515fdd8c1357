"""Parquet, one row group at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from types import NoneType, UnionType
from typing import Any, BinaryIO, get_args, get_origin, get_type_hints

from focused.errors import FocusedError
from focused.export.escaping import flat
from focused.records import Item

BATCH_ROWS = 10_000
BATCH_CHARACTERS = 16 * 2**20

_TYPES = {str: "string", int: "int64", float: "float64", bool: "bool", dict: "string", list: "string"}


def write_parquet(items: Iterable[Item], out: BinaryIO) -> int:
    try:
        import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
        import pyarrow.parquet as pq  # type: ignore[import-untyped, unused-ignore]
    except ImportError:
        raise FocusedError("Parquet needs pyarrow; run `pip install pyarrow`.") from None

    # An inferred schema would change with the data: a column of None alone has no type.
    hints = get_type_hints(Item)
    columns = []
    for field in fields(Item):
        hint = hints[field.name]
        kinds = get_args(hint) if isinstance(hint, UnionType) else (get_origin(hint) or hint,)
        columns.append(pa.field(field.name, _TYPES[kinds[0]], nullable=NoneType in kinds))
    schema = pa.schema(columns)
    count = 0
    with pq.ParquetWriter(out, schema, compression="zstd") as writer:
        for batch in _batches(items):
            writer.write_table(pa.Table.from_pylist(batch, schema))
            count += len(batch)
    return count


def _batches(items: Iterable[Item]) -> Iterator[list[dict[str, Any]]]:
    batch = []
    characters = 0
    for item in items:
        batch.append(row := {name: flat(value) for name, value in asdict(item).items()})
        characters += sum(len(cell) for cell in row.values() if isinstance(cell, str))
        if len(batch) >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch
