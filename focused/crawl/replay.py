"""Drives a crawl over recorded responses, one at a time and on a clock of its own, so that runs are repeatable."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from focused.crawl.crawl import Crawl
from focused.crawl.fetching import content
from focused.crawl.fetching.manners import Manners
from focused.frontier.entries import Entry, Kind, Pace
from focused.records import FetchError, Item, Outcome, Response

Source = Callable[[str], Response | None]

_COMMIT_EVERY = 50


class Replay:
    def __init__(self, arguments: Mapping[str, Any], source: Source, manners: Manners | None = None) -> None:
        self._source, self._now = source, 0.0
        # A recording's answers never change, and nobody is there to be polite to.
        manners = replace(manners or Manners(), pace=Pace(), retries=0)
        self.crawl = Crawl(arguments, manners, lambda: self._now)

    def run(self) -> Iterator[tuple[Entry, Item | None]]:
        """Yields each page attempted, with its item if it is one."""
        crawl = self.crawl
        while not crawl.ending():
            if (entry := crawl.next()) is None:
                self._now += crawl.fetcher.wait() or 0.0
                continue
            item = self._fetch(entry)
            if crawl.frontier.attempted % _COMMIT_EVERY == 0:
                crawl.commit()
            if entry.kind == Kind.PAGE:
                yield entry, item

    def _fetch(self, entry: Entry) -> Item | None:
        crawl, response = self.crawl, self._source(entry.url)
        if response is None and entry.kind in (Kind.PAGE, Kind.LISTING):
            # Most links lead out of a recording, and charging for those would measure the recording.
            crawl.fetcher.arrived(entry)
            crawl.frontier.set_aside(entry, Outcome.NOT_RECORDED, "it is not in the WARC file")
            return None
        response = response or Response(404)
        try:
            if response.status == 200 and entry.kind not in (Kind.ROBOTS, Kind.LISTING):
                content.check_headers(response.headers, content.MAX_SIZE)
                content.check_size(len(response.body), content.MAX_SIZE)
                content.check_opening(response.body)
        except FetchError as error:
            crawl.fetcher.fail(entry, error)
            return None
        page = crawl.fetcher.receive(entry, response)
        return crawl.collect(entry, response, page, crawl.judge(page, entry.key)) if page else None
