"""Drives a crawl over recorded responses, one at a time and on a clock of its own, so that runs are repeatable."""

import gzip
import json
import lzma
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import zstandard
from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from focused import urls
from focused.analysis import ocr
from focused.engine.config import CrawlConfig
from focused.errors import FocusedError
from focused.frontier.entries import Entry, Kind, RateLimits
from focused.frontier.leases import SetAside
from focused.http import content
from focused.http.settings import FetchSettings
from focused.modes.crawl import Crawl
from focused.records import FetchError, Item, Outcome, Response

Source = Callable[[str], Response | None]

_COMMIT_EVERY = 50
_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7": lzma.open}


class Replay(Crawl):
    """A crawl that drives itself, with responses from a function in place of the web."""

    def __init__(self, arguments: Mapping[str, Any], source: Source, settings: FetchSettings | None = None) -> None:
        self._source = source
        self._time = 0.0
        # A recording's answers never change, and nobody is there to be polite to.
        settings = replace(settings or FetchSettings(), limits=RateLimits(), retries=0, throttle=None)
        super().__init__(CrawlConfig.read(arguments, settings))

    def _now(self) -> float:
        return self._time

    def run(self) -> Iterator[tuple[Entry, Item | None]]:
        """Yields each page attempted, with its item if it is one."""
        while not self.ending():
            if (entry := self.next()) is None:
                self._time += self.dispatcher.wait() or 0.0
                continue
            item = self._fetch(entry)
            if self.frontier.attempted % _COMMIT_EVERY == 0:
                self.commit()
            if entry.kind == Kind.PAGE:
                yield entry, item

    def _fetch(self, entry: Entry) -> Item | None:
        response = self._source(entry.url)
        if response is None and entry.kind not in (Kind.ROBOTS, Kind.PROBE):
            # Most links lead out of a recording, and charging for those would measure the recording.
            self.dispatcher.end(entry, SetAside(Outcome.NOT_RECORDED, "it is not in the WARC file"))
            return None
        response = response or Response(404)
        try:
            if response.status == 200 and entry.kind in (Kind.PAGE, Kind.PROBE):
                content.check_headers(response.headers, content.MAX_SIZE)
                content.check_size(len(response.body), content.MAX_SIZE)
                content.check_opening(response.body)
        except FetchError as error:
            self.dispatcher.fail(entry, error)
            return None
        options = self.config.options
        if response and options.ocr and entry.kind == Kind.PAGE and ocr.is_scan(response):
            response = replace(response, recognised=ocr.recognise(response.body, options.ocr_pages, options.ocr_time))
        return self.engine.step(entry, response)


class Archive:
    """The responses in a WARC file, by URL. They are unpacked into a scratch database, so any size fits in memory."""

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
                url = urls.fetchable((record.rec_headers.get_header("WARC-Target-URI") or "").strip("<>"))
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
