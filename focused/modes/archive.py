"""Reads the responses in a WARC file, whichever tool wrote it."""

import gzip
import json
import lzma
import re
import sqlite3
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from focused import urls, zstd
from focused.errors import FocusedError
from focused.http import compression, content
from focused.reasons import Reason
from focused.records import FetchError, Outcome, Response

_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7": lzma.open}
_CHUNK = re.compile(rb"(?:\r?\n)?([0-9A-Fa-f]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")


class Archive:
    """The responses in a WARC file, by URL. They are unpacked into a scratch database, so any size fits in memory."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect("")
        self._db.execute(
            "CREATE TABLE responses "
            "(key INTEGER PRIMARY KEY, status INTEGER, headers TEXT, body BLOB, date TEXT, whole INTEGER)"
        )
        try:
            with path.open("rb") as file:
                opener = _OPENERS.get(file.read(2), open)
            with opener(path, "rb") as stream:
                self._load(stream)
        except (OSError, EOFError, lzma.LZMAError, zlib.error, ArchiveLoadFailed, sqlite3.OperationalError) as error:
            cause = getattr(error, "strerror", None) or (
                "it is not one" if isinstance(error, ArchiveLoadFailed) else error
            )
            raise FocusedError("Cannot read the WARC file {path}: {cause}.", path=path, cause=cause) from None
        if not self._db.execute("SELECT 1 FROM responses").fetchone():
            raise FocusedError("The WARC file {path} holds no HTTP responses.", path=path)

    def _load(self, stream: IO[bytes]) -> None:
        for record in ArchiveIterator(stream):
            if (capture := capture_in(record)) is None:
                continue
            url, response, whole = capture
            # Of several captures of a URL, the last that gave a whole page stands.
            self._db.execute(
                "INSERT INTO responses VALUES (?1, ?2, ?3, ?4, ?5, ?6) "
                "ON CONFLICT DO UPDATE SET (status, headers, body, date, whole) = (?2, ?3, ?4, ?5, ?6) "
                "WHERE ?2 = 200 AND ?6",
                (
                    urls.key(url),
                    response.status,
                    json.dumps(response.headers),
                    zstd.compress(response.body, level=1),
                    response.recorded_at,
                    whole or not 200 <= response.status < 300,
                ),
            )

    def get(self, url: str) -> Response | None:
        """Return a URL's recorded response, or None. Raises FetchError for one that is cut short."""
        row = self._db.execute(
            "SELECT status, headers, body, date, whole FROM responses WHERE key = ?", (urls.key(url),)
        ).fetchone()
        if row is None and urls.has_route(url):
            return self.get(urls.without_fragment(url))
        if row and not row[4]:
            raise FetchError(Outcome.BROKEN, Reason.DAMAGED_IN_WARC())
        return Response(row[0], json.loads(row[1]), zstd.decompress(row[2]), recorded_at=row[3]) if row else None

    def close(self) -> None:
        self._db.close()


class Capture(NamedTuple):
    """A response as an archive has it."""

    url: str
    response: Response
    whole: bool


def capture_in(record: Any, conversions: bool = False) -> Capture | None:
    """Return a record's response, or None for another kind of record. `conversions` admits a WET file's texts."""
    try:
        url = urls.fetchable((record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>"))
        if url is None or record.rec_type not in ("response", "resource", *["conversion"] * conversions):
            return None
        http = record.http_headers
        status = int(http.get_statuscode()) if http else 200
    except ValueError:
        return None
    headers = content.join_headers(http.headers if http else [("content-type", record.content_type or "")])
    body, whole = _body(record, headers)
    return Capture(url, Response(status, headers, body, recorded_at=record.rec_headers.get_header("WARC-Date")), whole)


def _body(record: Any, headers: Mapping[str, str]) -> tuple[bytes, bool]:
    """Return a record's content, up to just past the size limit, and False if it holds only a part of that."""
    body = record.raw_stream.read(2 * content.MAX_SIZE)
    marked = any(map(record.rec_headers.get_header, ("WARC-Truncated", "WARC-Segment-Number")))
    # The limit is what the record still owes, of the length that it states.
    whole = not marked and not getattr(record.raw_stream, "limit", 0)
    if "chunked" in headers.get("transfer-encoding", "").lower():
        body, ended = _join_chunks(body)
        whole &= ended
    elif not compression.codings(headers) and (length := re.match(r"\d{1,18}", headers.get("content-length", ""))):
        whole &= len(body) >= int(length[0])
    body, sound = compression.decompress(body, headers, content.MAX_SIZE)
    return body[: content.MAX_SIZE + 1], (whole and sound) or len(body) > content.MAX_SIZE


def _join_chunks(body: bytes) -> tuple[bytes, bool]:
    """Return a chunked body joined, and whether its last chunk came, which warcio doesn't tell."""
    joined = bytearray()
    at = 0
    while chunk := _CHUNK.match(body, at):
        if not (size := int(chunk[1], 16)):
            return bytes(joined), True
        at = min(chunk.end() + size, len(body))
        joined += body[chunk.end() : at]
    # Some tools join the chunks, and leave the header as it was.
    return (bytes(joined), False) if at else (body, True)
