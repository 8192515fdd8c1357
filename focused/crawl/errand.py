"""Fetches a few named URLs with a crawl's manners, and follows no links."""

import sqlite3
from collections.abc import Sequence

from focused import urls
from focused.crawl.fetcher import Ending, Fetcher
from focused.crawl.manners import Manners
from focused.crawl.scope import Scope
from focused.frontier.entries import Candidate, Entry, Urgency
from focused.frontier.sqlite import SCHEMA, SqliteFrontier
from focused.records import Outcome, Page, Response
from focused.topic.options import Options


class Errand:
    def __init__(self, wanted: Sequence[str], manners: Manners) -> None:
        db = sqlite3.connect(":memory:")
        db.executescript(SCHEMA)
        self.fetcher = Fetcher(
            SqliteFrontier(db, manners.pace), Scope(Options(), wanted, manners.private_hosts), manners
        )
        self.fetcher.start([Candidate(urls.key(url), url, urgency=Urgency.FIRST) for url in wanted])
        self._pages: dict[int, tuple[Response, Page]] = {}

    def next(self, in_flight: int = 0) -> Entry | None:
        return self.fetcher.next()

    def take(self, entry: Entry, response: Response, page: Page) -> None:
        self._pages[entry.key] = response, page
        self.fetcher.frontier.finish(entry, Outcome.CHECKED)

    def between_fetches(self, seconds: float) -> None:
        """An errand has no other work."""

    def commit(self) -> None:
        """Nothing is stored."""

    def ending(self) -> Ending | None:
        return self.fetcher.ending()

    def result(self, url: str) -> tuple[Response, Page] | str:
        """What a URL gave, or why it gave nothing."""
        entry = self.fetcher.frontier.entry(urls.key(url))
        return (entry and self._pages.get(self.fetcher.frontier.destination(entry).key)) or self.fetcher.why_no_page(
            url
        )
