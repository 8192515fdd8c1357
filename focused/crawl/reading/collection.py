"""A crawl's collection, for searching, reading and correcting. The commands and the browser UI are built on this."""

import json
import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

from focused import urls
from focused.crawl.crawl import Crawl
from focused.crawl.fetching.manners import Manners
from focused.crawl.places import find_crawl
from focused.crawl.reading import explain, status
from focused.crawl.reading.stored import StoredCrawl, open_stored
from focused.crawl.reading.views import VERDICT_NAMES, columns, hit, shortened, text_of
from focused.errors import FocusedError, FolderInUseError
from focused.export import selection
from focused.export.changes import changes
from focused.frontier.contract import destination
from focused.records import Item
from focused.search import hot, query, ranking
from focused.search.catalogue import Catalogue
from focused.search.index import Index
from focused.search.snippets import Marker
from focused.search.tokens import phrase
from focused.store.history import History
from focused.store.pages import StoredPage
from focused.topic.folder import Topic
from focused.topic.verdicts import Verdicts

Data = dict[str, Any]

MAX_COUNT = 1_000
_CURVE_POINTS = 200


class Collection:
    """Each call sees the crawl as it is then, and may come from any thread."""

    def __init__(self, data_or_topic: str | Path) -> None:
        folder = find_crawl(data_or_topic)
        self.path, self._topic = folder.path, Topic(folder.topic_path())
        self._verdicts, self._catalogue, self._lock = Verdicts(self._topic), Catalogue(), threading.Lock()

    def items(self, **filters: Any) -> Iterator[Item]:
        with open_stored(self.path) as crawl:
            yield from selection.items(crawl.store, selection.Selection(**filters))

    def changes(self, since: date | str, **filters: Any) -> Iterator[Data]:
        with open_stored(self.path) as crawl:
            yield from changes(crawl.store, History(crawl.db), since, selection.Selection(**filters))

    def search(
        self,
        text: str,
        page: int = 1,
        count: int = 10,
        site: str | None = None,
        language: str | None = None,
        after: str | None = None,
        before: str | None = None,
        category: str | None = None,
    ) -> Data:
        asked = query.parse(text)
        filters = {"site": site, "language": language, "after": after, "before": before, "category": category}
        for name, value in filters.items():
            if value:
                asked.narrow(name, value.strip())
        found = self._results(asked, page, count)
        return (
            found
            if found["total"] or not asked.loose
            else self._results(replace(asked, match=asked.loose), page, count)
        )

    def similar(self, url: str, page: int = 1, count: int = 10) -> Data:
        """The items that share the most keywords with an item."""
        with open_stored(self.path) as crawl:
            row = _stored(crawl, url)
            keywords = Index(crawl.db).keywords_of(crawl.store.id_of(row.key))
        if not keywords:
            raise FocusedError(f"{row.url} is no item with keywords, so there is nothing to compare.")
        return self._results(query.Query(" OR ".join(map(phrase, keywords)), wanted=keywords), page, count, but=row.key)

    def _results(self, asked: query.Query, page: int, count: int, but: int | None = None) -> Data:
        if page < 1 or not 1 <= count <= MAX_COUNT:
            raise FocusedError(f"Pages count from 1, and hold from 1 to {MAX_COUNT} hits.")
        verdicts, marker = self._verdicts.all(), Marker(asked.wanted)
        with self._lock, open_stored(self.path) as crawl:
            self._catalogue.update(crawl.db, (crawl.folder.database.stat().st_ino, crawl.frontier.facts.get("edition")))
            left_out = {but: False} if but else {}
            ids, ranks, category = ranking.rank(crawl.db, self._catalogue, asked, verdicts | left_out)
            first = min((page - 1) * count, len(ids))
            shown = zip(ids[first : first + count].tolist(), ranks[first : first + count].tolist(), strict=True)
            hits = [hit(crawl, number, marker, verdicts) | {"rank": round(rank, 4)} for number, rank in shown]
        pages = math.ceil(len(ids) / count)
        return {"total": len(ids), "page": page, "pages": pages, "category": category, "hits": hits}

    def page(self, url: str) -> Data:
        with open_stored(self.path) as crawl:
            row = _stored(crawl, url)
            keywords = Index(crawl.db).keywords_of(crawl.store.id_of(row.key))
            copies = [copy.url for copy in crawl.store.copies_of(row.key)]
            shown = columns(
                row, "url title outcome reason score threshold language encoding author published fetched_at"
            )
            shown |= crawl.store.details.get(row.key)._asdict() | {"media": crawl.store.details.media(row.key)}
            verdict = VERDICT_NAMES[self._verdicts.all().get(row.key)]
            return shown | {"text": text_of(crawl, row), "keywords": keywords, "copies": copies, "verdict": verdict}

    def status(self, top: int = 10) -> Data:
        with open_stored(self.path) as crawl:
            curve = crawl.store.harvest_curve()
            return status.status(crawl, top) | {"curve": curve[:: -math.ceil(len(curve) / _CURVE_POINTS) or 1][::-1]}

    def explain(self, url: str) -> Data:
        with open_stored(self.path) as crawl:
            return explain.explain(crawl, url)

    def hot(self, top: int = 10) -> Data:
        with open_stored(self.path) as crawl:
            return hot.hot_spots(crawl.db, top)

    def review(self, count: int = 20) -> Data:
        """The pages that the model is least sure of, among those that have no verdict."""
        verdicts = self._verdicts.all()
        with open_stored(self.path) as crawl:
            rows = [
                row
                for row in crawl.store.nearest_to(crawl.frontier.facts.get("bar", 0.5), count + len(verdicts))
                if row.key not in verdicts
            ]
            pages = [
                columns(row, "url title score threshold outcome") | {"excerpt": shortened(text_of(crawl, row))}
                for row in rows[:count]
            ]
        return {"verdicts": len(verdicts), "pages": pages}

    def set_verdict(self, url: str, verdict: Literal["on", "off"] | None) -> None:
        """Mark a stored page, or with None withdraw the mark. A running crawl or `catch_up` takes it from there."""
        if verdict not in VERDICT_NAMES.values():
            raise FocusedError(f"A verdict is 'on' or 'off', not {verdict!r}.")
        if not self._topic.path.is_dir():
            raise FocusedError(f"Verdicts are stored with the topic, and {self._topic.path} is gone.")
        with open_stored(self.path) as crawl:
            row = _stored(crawl, url)
            if verdict and crawl.store.response(row.key) is None:
                raise FocusedError(f"The text of {row.url} was not stored ({row.outcome}), so it can't be a sample.")
            self._verdicts.put(row.key, None if verdict is None else verdict == "on", row.title, text_of(crawl, row))

    def catch_up(self) -> bool:
        """Retrain, and judge the stored pages again. Gives False if a running crawl will do that."""
        with open_stored(self.path) as stored:
            if stored.folder.in_use():
                return False
            arguments = json.loads(stored.frontier.facts.get("arguments"))
        try:
            crawl = Crawl(arguments | {"topic": self._topic.path, "data": self.path}, Manners(), fetching=False)
        except FolderInUseError:
            return False
        crawl.close()
        return True


def _stored(crawl: StoredCrawl, typed_url: str) -> StoredPage:
    entry = crawl.entry(typed_url)
    if row := crawl.store.get(entry.key) or crawl.store.get(destination(crawl.frontier, entry).key):
        return row
    raise FocusedError(f"{urls.without_credentials(entry.url)} is no stored page ({entry.outcome or 'waiting'}).")
