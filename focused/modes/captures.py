"""Turns a WARC record, as FastWARC gives it, into the response that it holds."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from fastwarc.warc import WarcRecord

from focused import urls
from focused.http import compression, content
from focused.records import Response

_CHUNK = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")
_STATUS = re.compile(rb"\s*\S+\s+(\d{3})")
_LARGEST_HEAD = 2**20


class Capture(NamedTuple):
    """A response as an archive has it."""

    url: str
    response: Response
    whole: bool


def capture_in(record: WarcRecord, conversions: bool = False) -> Capture | None:
    """Return a record's response, or None for another kind of record. `conversions` admits a WET file's texts.

    The record's HTTP headers must not have been parsed yet.
    """
    kind = record.headers.get("WARC-Type")
    if kind not in ("response", "resource", *["conversion"] * conversions):
        return None
    url = urls.fetchable(_as_text(record.headers.get_bytes(b"WARC-Target-URI") or b"").strip("<>"))
    if url is None:
        return None
    status = 200
    pairs = [("content-type", record.headers.get("Content-Type") or "")]
    if kind == "response":
        # Not every tool gives such a record the type application/http.
        record.is_http = True
        record.parse_http(auto_decode="none", max_header_len=_LARGEST_HEAD, quirks_mode=True)
        # FastWARC's own reading of it allows for no second space.
        if not (found := _STATUS.match(record.http_headers.status_line_bytes or b"")):
            return None
        status = int(found[1])
        pairs = [(_as_text(name), _as_text(value)) for name, value in record.http_headers.items_bytes()]
    headers = content.join_headers(pairs)
    body, whole = _body(record, headers)
    return Capture(url, Response(status, headers, body, recorded_at=record.headers.get("WARC-Date")), whole)


def _as_text(header: bytes) -> str:
    try:
        return header.decode()
    except UnicodeDecodeError:
        return header.decode("latin-1")


def _body(record: WarcRecord, headers: Mapping[str, str]) -> tuple[bytes, bool]:
    """Return a record's content, up to just past the size limit, and False if it holds only a part of that."""
    body = record.reader.read(min(record.content_length, 2 * content.MAX_SIZE))
    marked = any(map(record.headers.get, ("WARC-Truncated", "WARC-Segment-Number")))
    whole = not marked and len(body) >= record.content_length
    if "chunked" in headers.get("transfer-encoding", "").lower():
        body, ended = _join_chunks(body)
        whole &= ended
    elif not compression.codings(headers) and (length := re.match(r"\d{1,18}", headers.get("content-length", ""))):
        whole &= len(body) >= int(length[0])
    body, sound = compression.decompress(body, headers, content.MAX_SIZE)
    return body[: content.MAX_SIZE + 1], (whole and sound) or len(body) > content.MAX_SIZE


def _join_chunks(body: bytes) -> tuple[bytes, bool]:
    """Return a chunked body joined, and whether its last chunk came, which FastWARC doesn't tell."""
    joined = bytearray()
    at = 0
    while chunk := _CHUNK.match(body, at):
        if not (size := int(chunk[1], 16)):
            return bytes(joined), True
        at = min(chunk.end() + size, len(body))
        joined += body[chunk.end() : at]
    # Some tools join the chunks, and leave the header as it was.
    return (bytes(joined), False) if at else (body, True)
