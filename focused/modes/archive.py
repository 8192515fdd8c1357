"""Reads the responses in a WARC file, whichever tool wrote it."""

import gzip
import json
import lzma
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from fastwarc.warc import ArchiveIterator

from focused import urls, zstd
from focused.errors import FocusedError
from focused.modes.captures import capture_in
from focused.reasons import Reason
from focused.records import FetchError, Outcome, Response

_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7": lzma.open}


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
        except (OSError, EOFError, ValueError, lzma.LZMAError, zlib.error, sqlite3.OperationalError) as error:
            cause = getattr(error, "strerror", None) or error
            raise FocusedError("Cannot read the WARC file {path}: {cause}.", path=path, cause=cause) from None
        if not self._db.execute("SELECT 1 FROM responses").fetchone():
            raise FocusedError("The WARC file {path} holds no HTTP responses.", path=path)

    def _load(self, stream: IO[bytes]) -> None:
        for record in ArchiveIterator(stream, parse_http=False, quirks_mode=True, stream_detect=False):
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
