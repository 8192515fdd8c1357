"""Parquet, one row group at a time."""

from collections.abc import Iterable, Iterator
from types import NoneType, UnionType
from typing import Any, BinaryIO, get_args, get_type_hints

from arro3.core import Array, DataType, Field, RecordBatch, RecordBatchReader, Schema
from arro3.io import write_parquet as write_batches

from focused.export.escaping import flat
from focused.records import Item

GROUP_ROWS = 1_000
"""A row group is held in memory, compressed, until it is full."""

_NUMBERS = {int: DataType.int64(), float: DataType.float64(), bool: DataType.bool()}


def write_parquet(items: Iterable[Item], out: BinaryIO) -> int:
    # An inferred schema would change with the data: a column of None alone has no type.
    columns = [_column(name, hint) for name, hint in get_type_hints(Item).items()]
    schema = Schema(columns)
    count = 0
    failure: BaseException | None = None

    def rows() -> Iterator[RecordBatch]:
        nonlocal count, failure
        try:
            for item in items:
                yield RecordBatch([Array([flat(getattr(item, c.name))], c.type) for c in columns], schema=schema)
                count += 1
        except (Exception, KeyboardInterrupt) as error:
            failure = error
            raise

    try:
        batches = RecordBatchReader.from_batches(schema, rows())
        write_batches(batches, out, compression="zstd(1)", max_row_group_size=GROUP_ROWS)
    except Exception as error:
        # arro3 keeps only the text of an error that passes through it.
        raise failure or error from None
    return count


def _column(name: str, hint: Any) -> Field:
    kinds = get_args(hint) if isinstance(hint, UnionType) else (hint,)
    return Field(name, _NUMBERS.get(kinds[0], DataType.string()), nullable=NoneType in kinds)
