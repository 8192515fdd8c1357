"""Opens a crawl for reading, whether or not it is running."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from focused.crawl.places import find_crawl
from focused.frontier.sqlite import SqliteFrontier
from focused.store.folder import DataFolder
from focused.store.pages import PageStore


@dataclass(frozen=True)
class StoredCrawl:
    folder: DataFolder
    db: sqlite3.Connection
    frontier: SqliteFrontier
    store: PageStore


@contextmanager
def open_stored(data_or_topic: str | Path) -> Iterator[StoredCrawl]:
    """All reads see the crawl as it was at one moment."""
    folder = find_crawl(data_or_topic)
    with folder.errors(), closing(folder.connect()) as db:
        db.execute("BEGIN")
        yield StoredCrawl(folder, db, SqliteFrontier(db), PageStore(db))
