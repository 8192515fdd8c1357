"""Splits a stream into WARC records, and finds the next whole one after any damage. FastWARC stops there."""

import re
import sys
from collections.abc import Iterator
from itertools import chain
from typing import IO

# It unpacks twice as fast as the standard library.
from zlib_ng import zlib_ng

GZIP = b"\x1f\x8b\x08"
_READ = 2**16
_LARGEST_RECORD = 32 * 2**20
_LARGEST_HEADER = 2**16
_START = re.compile(rb"WARC/[01]\.\d+\r?\n")
_END_OF_HEADER = re.compile(rb"\r?\n\r?\n")
_LENGTH = re.compile(rb"(?i)\ncontent-length:[ \t]*(\d{1,18})")
_BETWEEN = re.compile(rb"[\r\n]*(?:WARC/|\Z)")
_LOOK_AHEAD = 16


class Records:
    """Iterates over each record's bytes in a stream, which may be plain, or gzipped by the record or as a whole."""

    def __init__(self, stream: IO[bytes], size: int | None = None) -> None:
        """`size` is the number of bytes to read, if that is not all of them."""
        self._stream = stream
        self._left = sys.maxsize if size is None else size
        self.damaged = 0
        """The number of places at which something was passed over."""

    def __iter__(self) -> Iterator[bytes]:
        first = self._read()
        chunks = chain([first], iter(self._read, b""))
        # The very start may be what is damaged.
        is_plain = not first.startswith(GZIP) and b"warc-" in first.lower()
        return self._split(chunks if is_plain else self._unpacked(chunks))

    def _read(self) -> bytes:
        data = self._stream.read(min(_READ, self._left))
        self._left -= len(data)
        return data

    def _unpacked(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Yield each gzip member once its checksum has passed, or in chunks if it is too large for one record."""
        rest = b""
        while rest := self._next_member(rest, chunks):
            inflater = zlib_ng.decompressobj(zlib_ng.MAX_WBITS | 16)
            packed = bytearray(rest)
            held = bytearray()
            try:
                while not inflater.eof:
                    held += inflater.decompress(rest, _LARGEST_RECORD)
                    if len(held) >= _LARGEST_RECORD:
                        yield bytes(held)
                        held = bytearray()
                        packed = bytearray(inflater.unconsumed_tail)
                    if not (inflater.eof or (rest := inflater.unconsumed_tail)):
                        packed += (rest := next(chunks))
            except (zlib_ng.error, StopIteration) as error:  # type: ignore[misc]  # Its stub calls it an instance.
                self.damaged += 1
                # The whole records of a file that was gzipped in one piece are worth having.
                if isinstance(error, StopIteration) or len(_START.findall(held)) > 1:
                    yield bytes(held[: max(held.rfind(b"\nWARC/") + 1, 0)])
                rest = bytes(packed[1:])
            else:
                yield bytes(held)
                rest = inflater.unused_data

    @staticmethod
    def _next_member(rest: bytes, chunks: Iterator[bytes]) -> bytes:
        while (start := rest.find(GZIP)) < 0:
            if not (chunk := next(chunks, b"")):
                return b""
            rest = rest[-2:] + chunk
        return rest[start:]

    def _split(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        buffer = bytearray()

        def fill(size: int) -> bool:
            while len(buffer) < size and (chunk := next(chunks, None)) is not None:
                buffer.extend(chunk)
            return len(buffer) >= size

        while fill(_LARGEST_HEADER) or buffer:
            if not (start := _START.search(buffer)):
                self.damaged += bool(buffer.strip()) and len(buffer) < _LARGEST_HEADER
                del buffer[: -_LOOK_AHEAD if len(buffer) >= _LARGEST_HEADER else None]
                continue
            del buffer[: start.start()]
            fill(_LARGEST_HEADER)
            header = _END_OF_HEADER.search(buffer, 0, _LARGEST_HEADER)
            # A header that was cut short runs on into the next one.
            length = header and not _START.search(buffer, 1, header.end()) and _LENGTH.search(buffer, 0, header.end())
            end = header.end() + int(length[1]) if header and length else _LARGEST_RECORD + 1
            if end <= _LARGEST_RECORD:
                fill(end + _LOOK_AHEAD)
            # A wrong length shows in that no record follows, or in that it takes in the next one.
            if end <= min(len(buffer), _LARGEST_RECORD) and _ends_at(buffer, end):
                yield bytes(buffer[:end])
                del buffer[:end]
            else:
                self.damaged += 1
                del buffer[:1]


def _ends_at(buffer: bytearray, end: int) -> bool:
    if _BETWEEN.match(buffer, end, end + _LOOK_AHEAD):
        return True
    # The damage may be to the start of the next record.
    return buffer.startswith(b"\r\n\r\n", end) and buffer.find(b"\r\n\r\nWARC/1.", 0, end) < 0
