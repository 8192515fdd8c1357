"""Opens a crawl for reading, whether or not it is running."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from focused import urls
from focused.documents.response import analyse
from focused.errors import FocusedError
from focused.frontier.entries import Entry, sitemap_request
from focused.frontier.sqlite import SqliteFrontier
from focused.frontier.state import FolderState
from focused.parsing.content_types import UnreadableError
from focused.project.paths import find_crawl
from focused.records import ParsedPage
from focused.storage.folder import DataFolder
from focused.storage.pages import PageStore, StoredPage


@dataclass(frozen=True)
class StoredCrawl:
    """A crawl that is open for reading."""

    folder: DataFolder
    db: sqlite3.Connection
    frontier: SqliteFrontier
    store: PageStore

    @property
    def state(self) -> FolderState:
        return self.frontier.state

    def entry(self, typed_url: str) -> Entry:
        """Return the frontier's entry for a URL as a user typed it. Raise FocusedError if there is none."""
        spellings = spellings_of(typed_url)
        keys = (key for spelling in spellings for key in (urls.key(spelling), sitemap_request(spelling).key))
        entry = next(filter(None, map(self.frontier.entry, keys)), None)
        if entry is None:
            raise FocusedError(
                "The crawl in {path} has met no link to {url} that it may follow.",
                path=self.folder.path,
                url=spellings[0],
            )
        return entry


def spellings_of(typed_url: str) -> list[str]:
    """Return the URLs that a user may have meant: with either scheme if none was typed, and then without its route."""
    try:
        url = urls.from_typed(typed_url)
    except ValueError as cause:
        raise FocusedError(
            "{typed_url!r} is not a URL: {cause}.", typed_url=urls.without_credentials(typed_url), cause=cause
        ) from None
    spellings = [url] if "://" in typed_url else [url, url.replace("http:", "https:", 1)]
    return [*spellings, *(urls.without_fragment(spelling) for spelling in spellings if urls.has_route(spelling))]


@contextmanager
def open_stored(data_or_topic: str | Path) -> Iterator[StoredCrawl]:
    """Open a crawl for reading. All reads see it as it was at one moment."""
    folder = find_crawl(data_or_topic)
    with folder.errors(), closing(folder.connect()) as db:
        db.execute("BEGIN")
        yield StoredCrawl(folder, db, SqliteFrontier(db), PageStore(db))


@contextmanager
def open_if_begun(folder: DataFolder) -> Iterator[StoredCrawl | None]:
    """Open a crawl for reading, or yield None if it has no tables yet, as when a worker died at its start."""
    with folder.errors():
        begun = folder.holds_crawl() and folder.has_begun()
    if not begun:
        yield None
        return
    with folder.errors(), closing(folder.connect()) as db:
        db.execute("BEGIN")
        yield StoredCrawl(folder, db, SqliteFrontier(db), PageStore(db))


def parse_stored(store: PageStore, row: StoredPage, agent: str = "focused") -> ParsedPage | None:
    """Parse a stored page's body. Return None if no body was kept, or if it is a document that can't be read now."""
    response = store.response(row.key)
    try:
        page = analyse(response.body, response.headers, row.url, agent, response.recognised) if response else None
    except UnreadableError:
        return None
    return page and replace(page, transcript=store.transcripts.of_page(row.key))
