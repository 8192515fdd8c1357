"""Reads the pages in an archive, and counts what it has to pass over."""

import io
from collections.abc import Iterator

from fastwarc.warc import WarcRecord

from focused.errors import FocusedError
from focused.http import content
from focused.mining.files import cause_of, opened
from focused.mining.pieces import Piece
from focused.mining.records import Records
from focused.mining.sieve import is_whole_enough
from focused.modes.captures import Capture, capture_in
from focused.records import FetchError


class Pages:
    """Iterates over the captures of pages in a file or a piece of one. It raises FocusedError if that can't be read."""

    def __init__(self, piece: Piece, user_agent: str) -> None:
        self._piece = piece
        self._user_agent = user_agent
        self.count = 0
        self.damaged = 0
        """The number of places at which something was passed over."""
        self.truncated = 0
        """The number of pages that were passed over since the archive holds too little of them."""

    def __iter__(self) -> Iterator[Capture]:
        file, start, end = self._piece
        has_records = False
        try:
            with opened(file, self._user_agent) as stream:
                if start:
                    stream.seek(start)
                records = Records(stream, None if end is None else end - start)
                for record in records:
                    has_records = True
                    if capture := self._page_in(record):
                        self.count += 1
                        yield capture
        except Exception as error:  # Each file system has errors of its own.
            raise FocusedError(cause_of(error)) from None
        if not has_records and self._piece == Piece(file):
            raise FocusedError("it holds no WARC record")
        self.damaged += records.damaged

    def _page_in(self, data: bytes) -> Capture | None:
        try:
            # Its quirks include lines that end in a bare line feed.
            record = WarcRecord.from_reader(io.BytesIO(data), quirks_mode=True)
            capture = capture_in(record, conversions=True)
        except (OSError, ValueError):
            self.damaged += 1
            return None
        if not capture or capture.response.status != 200:
            return None
        response = capture.response
        try:
            content.check_headers(response.headers, content.MAX_SIZE)
            content.check_size(len(response.body), content.MAX_SIZE)
            content.check_opening(response.body, response.headers)
        except FetchError:
            return None
        if capture.whole or is_whole_enough(response, at_size_limit=record.headers.get("WARC-Truncated") == "length"):
            return capture
        self.truncated += 1
        return None
