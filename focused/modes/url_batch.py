"""Fetches named URLs with a crawl's manners, and follows no links."""

import sqlite3
from collections.abc import Callable, Sequence

from focused import urls
from focused.analysis.page import analyse
from focused.engine.dispatcher import Dispatcher, Ending
from focused.errors import FocusedError
from focused.frontier.contract import destination
from focused.frontier.entries import Candidate, Entry, Urgency
from focused.frontier.sqlite import SCHEMA, SqliteFrontier
from focused.http.scope import Scope
from focused.http.settings import FetchSettings
from focused.records import Item, Outcome, Page, Response
from focused.topic.options import Options

OnPage = Callable[[str, Page], None]


class UrlBatch:
    def __init__(self, wanted: Sequence[str], fetch_settings: FetchSettings, on_page: OnPage | None = None) -> None:
        """`on_page` hears at once of a wanted URL's page, unless the URL redirects to one that is fetched anyway."""
        # With no name, SQLite keeps the database in a temporary file.
        self._db = sqlite3.connect("")
        self._db.executescript(f"{SCHEMA}; CREATE TABLE bodies (key INTEGER PRIMARY KEY, url TEXT, body BLOB)")
        self.dispatcher = Dispatcher(
            SqliteFrontier(self._db, fetch_settings.limits),
            Scope(Options(), wanted, fetch_settings.private_hosts),
            fetch_settings,
        )
        self._wanted = {urls.key(url): url for url in wanted}
        self._on_page = on_page
        self._error: Exception | None = None
        self.dispatcher.start([Candidate(key, url, urgency=Urgency.FIRST) for key, url in self._wanted.items()])

    def next(self, in_flight: int = 0) -> Entry | None:
        if self._error:
            raise self._error
        return self.dispatcher.next()

    def take(self, entry: Entry, response: Response, page: Page) -> None:
        try:
            self._db.execute("INSERT OR REPLACE INTO bodies VALUES (?, ?, ?)", (entry.key, page.url, response.body))
            self.dispatcher.frontier.finish(entry, Outcome.CHECKED)
            for key in {*map(urls.key, entry.via), entry.key}:
                if self._on_page and key in self._wanted:
                    self._on_page(self._wanted[key], page)
        except (FocusedError, sqlite3.Error) as error:
            # Raised in a spider's callback, it would only be logged.
            self._error = error

    def between_fetches(self, seconds: float) -> None:
        """An errand has no other work."""

    def late_items(self) -> list[Item]:
        return []

    def stop_waiting(self) -> None:
        """An errand waits for no server of its own."""

    def commit(self) -> None:
        """Nothing outlasts an errand."""

    def ending(self) -> Ending | None:
        return self.dispatcher.ending()

    def result(self, url: str) -> Page | str:
        """The page that a URL gave, or why it gave none."""
        entry = self.dispatcher.frontier.entry(urls.key(url))
        key = entry and destination(self.dispatcher.frontier, entry).key
        found = self._db.execute("SELECT body, url FROM bodies WHERE key = ?", (key,)).fetchone()
        return analyse(found[0], {}, found[1]) if found else self.dispatcher.why_no_page(url)
