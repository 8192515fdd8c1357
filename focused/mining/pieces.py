"""Cuts a large local archive into pieces at its gzip members, so that several processes can mine it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from zlib_ng import zlib_ng

from focused.mining.records import GZIP

_SMALLEST = 8 * 2**20
"""A process takes about as long to start as to mine so many packed bytes."""
_SEARCHED = 8 * 2**20
_PROOF = 2**16
"""An archive that was itself recorded in this one may show through, but deflate leaves no more bytes as they are."""


class Piece(NamedTuple):
    """A run of whole records in a file. By default it is all of them."""

    file: str
    start: int = 0
    end: int | None = None


def pieces_of(files: Sequence[str], processes: int) -> dict[str, list[Piece]]:
    """Return each file's pieces. Only a file that holds more than one process's share of the work has several."""
    sizes = {file: _size(file) for file in files}
    share = max(sum(sizes.values()) / processes, _SMALLEST)
    pieces = {}
    for file, size in sizes.items():
        count = min(math.ceil(size / share), size // _SMALLEST, processes)
        cuts = {_next_record(file, size * number // count) for number in range(1, count)}
        starts = [0, *sorted(filter(None, cuts))]
        pieces[file] = [*(Piece(file, *span) for span in pairwise(starts)), Piece(file, starts[-1])]
    return pieces


def _size(file: str) -> int:
    """Return the size of a local file, and 0 for any other. Reading it will tell why one is missing."""
    with suppress(OSError):
        return 0 if "://" in file else Path(file).stat().st_size
    return 0


def _next_record(file: str, offset: int) -> int | None:
    """Return the place of a gzip member that starts a record, soon after an offset, or None if there is none."""
    try:
        with Path(file).open("rb") as stream:
            if stream.read(len(GZIP)) != GZIP:
                return None
            stream.seek(offset)
            window = stream.read(_SEARCHED)
    except OSError:
        return None
    at = -1
    while (at := window.find(GZIP, at + 1)) >= 0:
        if _are_records(memoryview(window)[at:]):
            return offset + at
    return None


def _are_records(packed: memoryview) -> bool:
    """Return whether these bytes start with enough whole gzip members to be sure, each of which starts a record."""
    at = 0
    while at <= _PROOF:
        inflater = zlib_ng.decompressobj(zlib_ng.MAX_WBITS | 16)
        opening = b""
        while not inflater.eof:
            # Small steps bound what a member can unpack to at a time.
            if not (step := packed[at : at + 2**12]):
                return False
            try:
                opening = (opening + inflater.decompress(step)[:5])[:5]
            except zlib_ng.error:  # type: ignore[misc]  # Its stub calls it an instance.
                return False
            if not b"WARC/".startswith(opening):
                return False
            at += len(step) - len(inflater.unused_data)
    return True
