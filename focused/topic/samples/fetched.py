"""The pages of a topic's sample URLs, and a list of those that gave none. Labels stay where the URLs are listed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path

from focused import urls
from focused.atomic import write_whole
from focused.errors import FocusedError
from focused.records import ParsedPage
from focused.topic.files import read_text
from focused.topic.symlinks import inside

_ROUTE_LINK = re.compile(rb"""href=["']?[./]*#!?/\w""")


@dataclass(frozen=True)
class Fetched:
    """A topic's fetched/ folder, which keeps the pages of its sample URLs."""

    topic_folder: Path

    @property
    def path(self) -> Path:
        return inside(self.topic_folder, "fetched")

    @property
    def failures_file(self) -> Path:
        return inside(self.topic_folder, "fetched/failed.txt")

    def file(self, url: str) -> Path:
        """Return the file that holds a sample URL's page, or would hold it."""
        own = self._own_file(url)
        if not urls.has_route(url) or own.exists():
            return own
        # Earlier releases kept a route's page as its document's. That still does, unless it has routes of its own.
        document = self._own_file(urls.without_fragment(url))
        return document if document.exists() and not _ROUTE_LINK.search(document.read_bytes()) else own

    def _own_file(self, url: str) -> Path:
        _, host, path, _ = urls.split(urls.route_as_path(urls.identity(url)))
        hint = re.sub(r"(?:%..|[^A-Za-z\d])+", "-", host + path)[:60].strip("-")
        return inside(self.topic_folder, f"fetched/{hint}-{urls.key(url):016x}.html")

    def has(self, url: str) -> bool:
        return self.file(url).exists()

    def keep(self, url: str, page: ParsedPage) -> None:
        """Save a sample URL's page as HTML. Of a PDF or plain text, the title and the text are saved."""
        markup = page.markup or f"<title>{escape(page.title)}</title><main><pre>{escape(page.text)}</pre></main>"
        # As a browser saves a page. The byte order mark overrules whatever encoding the markup declares.
        self._write(self._own_file(url), f"\ufeff<!-- saved from url=({len(page.url):04}){page.url} -->\n{markup}")

    def failures(self) -> dict[str, str]:
        """Return each URL that gave no page, with the reason."""
        lines = read_text(self.failures_file).split("\n") if self.failures_file.exists() else []
        return {url: reason for url, _, reason in (line.partition("\t") for line in lines) if url.startswith("http")}

    def put_failures(self, failures: Mapping[str, str]) -> None:
        if failures:
            lines = "".join(f"{url}\t{' '.join(reason.split())}\n" for url, reason in failures.items())
            self._write(self.failures_file, f"# Delete a line to have its URL tried again.\n{lines}")
        else:
            self.failures_file.unlink(missing_ok=True)

    def _write(self, file: Path, text: str) -> None:
        try:
            write_whole(file, text.encode(errors="replace"))
        except OSError as error:
            raise FocusedError(
                "Cannot keep the samples in {path}: {cause}.", path=self.path, cause=error.strerror
            ) from None
