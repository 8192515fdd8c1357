"""The responses in a WARC file, by URL. They are unpacked into a scratch database, so any size fits in memory."""

import gzip
import json
import lzma
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import zstandard
from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from focused import urls
from focused.crawl.fetching import content
from focused.errors import FocusedError
from focused.records import Response

_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7": lzma.open}


class Archive:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect("")
        self._db.execute(
            "CREATE TABLE responses (key INTEGER PRIMARY KEY, status INTEGER, headers TEXT, body BLOB, date TEXT)"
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
            raise FocusedError(f"Cannot read the WARC file {path}: {cause}.") from None
        if not self._db.execute("SELECT 1 FROM responses").fetchone():
            raise FocusedError(f"The WARC file {path} holds no HTTP responses.")

    def _load(self, stream: IO[bytes]) -> None:
        compress = zstandard.ZstdCompressor(level=1).compress
        for record in ArchiveIterator(stream):
            try:
                url = urls.resolve((record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>"))
                if url is None or record.rec_type not in ("response", "resource"):
                    continue
                http = record.http_headers
                status = int(http.get_statuscode()) if http else 200
            except ValueError:
                continue
            pairs = http.headers if http else [("content-type", record.content_type or "")]
            body = record.content_stream().read(content.MAX_SIZE + 1)
            # Of several captures of a URL, the last that gave a page stands.
            self._db.execute(
                "INSERT INTO responses VALUES (?1, ?2, ?3, ?4, ?5) "
                "ON CONFLICT DO UPDATE SET (status, headers, body, date) = (?2, ?3, ?4, ?5) WHERE ?2 = 200",
                (
                    urls.key(url),
                    status,
                    json.dumps(content.join_headers(pairs)),
                    compress(body),
                    record.rec_headers.get_header("WARC-Date"),
                ),
            )

    def get(self, url: str) -> Response | None:
        row = self._db.execute(
            "SELECT status, headers, body, date FROM responses WHERE key = ?", (urls.key(url),)
        ).fetchone()
        return Response(row[0], json.loads(row[1]), zstandard.decompress(row[2]), recorded_at=row[3]) if row else None

    def close(self) -> None:
        self._db.close()
