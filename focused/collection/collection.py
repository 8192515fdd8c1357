"""A crawl's collection, for searching, reading and correcting. The commands and the browser UI are built on this."""

import math
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

from focused import urls
from focused.collection import explain, status
from focused.collection.hits import VERDICT_NAMES, columns, content_of, text_of
from focused.collection.review_queue import choose_sheet
from focused.collection.searcher import Searcher, check_paging
from focused.engine.config import CrawlConfig
from focused.errors import FocusedError, FolderInUseError, RequestError
from focused.export import selection
from focused.export.formats import Layout, chunk_records, record_columns
from focused.frontier.contract import destination
from focused.modes.mode import FolderMode
from focused.project.paths import find_crawl, model_of
from focused.project.stored_crawl import StoredCrawl, open_stored
from focused.records import Item
from focused.relevance.documents import segment_with
from focused.relevance.model_files import dictionary_of
from focused.relevance.precision import cut_for, estimate, estimate_from
from focused.search import hot
from focused.search.filters import Filters
from focused.search.index import Index
from focused.search.query_parser import Query, parse
from focused.search.similar import word_counts
from focused.storage.history import History
from focused.storage.pages import StoredPage
from focused.topic.folder import Topic
from focused.topic.verdicts import Verdicts

Data = dict[str, Any]

_CURVE_POINTS = 200

_segmenting = threading.Lock()
"""Guards the Chinese segmenter, since a process has only one and may search several topics."""


class Collection:
    """A stored crawl, to search, read and correct. Each call sees it as it is then, from any thread."""

    def __init__(self, data_or_topic: str | Path) -> None:
        folder = find_crawl(data_or_topic)
        self.path = folder.path
        self._topic = Topic(folder.topic_path())
        self._verdicts = Verdicts(self._topic)
        self._taught = Verdicts(self._topic, by_teacher=True)
        self._dictionary = dictionary_of(model_of(folder))
        self._searcher = Searcher(folder, self._topic)

    def items(self, **filters: Any) -> Iterator[Item]:
        chosen = self._selection(**filters)
        with open_stored(self.path) as crawl:
            yield from selection.items(crawl.store, chosen)

    def chunks(
        self,
        size: int | None = None,
        overlap: int = 0,
        *,
        plain_text: bool = False,
        fields: Sequence[str] = (),
        **filters: Any,
    ) -> Iterator[Data]:
        """Yield the items' chunks, as `focused export --format chunks` writes them."""
        layout = Layout(
            [fields] if isinstance(fields, str) else fields, size, chunk_overlap=overlap, plain_text=plain_text
        )
        layout.check("chunks")
        chosen = self._selection(**filters)
        with open_stored(self.path) as crawl:
            yield from chunk_records(crawl.store, chosen, layout)

    def changes(self, since: date | str, **filters: Any) -> Iterator[Data]:
        chosen = self._selection(**filters)
        with open_stored(self.path) as crawl:
            yield from selection.changes(crawl.store, History(crawl.db), since, chosen)

    def records(self, **filters: Any) -> Iterator[Data]:
        """Yield the items' records as flat, typed rows, as `focused export --records` writes them."""
        chosen = self._selection(**filters)
        with open_stored(self.path) as crawl:
            yield from map(record_columns(crawl.store, chosen).typed, selection.record_rows(crawl.store, chosen))

    def table(self, text: str = "", page: int = 1, count: int = 10, **filters: str | None) -> Data:
        """Return one page of the records that a search finds, with the names and types of their columns."""
        check_paging(page, count)
        chosen = self._narrowed(selection.Selection(), text, filters)
        with open_stored(self.path) as crawl:
            columns = record_columns(crawl.store, chosen)
            rows = list(selection.record_rows(crawl.store, chosen))
        return {
            "total": len(rows),
            "page": page,
            "pages": math.ceil(len(rows) / count),
            "sort": chosen.rows.sort,
            "columns": columns.described(),
            "rows": list(map(columns.typed, rows[(page - 1) * count : page * count])),
        }

    def _selection(self, query: str | None = None, sort: str | None = None, **filters: Any) -> selection.Selection:
        chosen = selection.Selection(**filters)
        return self._for_export(chosen, query or "", sort=sort) if query is not None or sort else chosen

    def found_by(self, text: str, **filters: str | None) -> frozenset[int]:
        """Return the keys of all the items that a search finds, for an export."""
        return self._for_export(selection.Selection(), text, **filters).found or frozenset()

    def _for_export(self, chosen: selection.Selection, text: str, **filters: str | None) -> selection.Selection:
        """Return an export's selection with only the items and records that a search finds, sorted as that asks."""
        if not (text.strip() or any(filters.values())):
            raise RequestError("The query is empty; leave it out to export all the items.")
        return self._narrowed(chosen, text, filters)

    def _narrowed(
        self, chosen: selection.Selection, text: str, filters: Mapping[str, str | None]
    ) -> selection.Selection:
        query = self._parse(text)
        boxes = Filters.of(filters)
        return replace(chosen, found=self._searcher.keys(query, boxes), rows=query.filters.row_query(boxes))

    def _parse(self, text: str) -> Query:
        with _segmenting:
            segment_with(*self._dictionary)
            return parse(text)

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
        kind: str | None = None,
        *,
        by_meaning: bool = True,
        newest_first: bool = False,
        **more: str | None,
    ) -> Data:
        """Return one page of the hits for a query. A hit must pass these filters as well as the query's own."""
        filters = {"site": site, "language": language, "after": after, "before": before, "category": category}
        boxes = Filters.of(filters | {"kind": kind} | more)
        query = self._parse(text)
        return self._searcher.search(query, boxes, page, count, by_meaning and not newest_first, newest_first)

    def similar(self, url: str, page: int = 1, count: int = 10, **filters: str | None) -> Data:
        """Return the items that are on the same subject as this one, the nearest first."""
        with _segmenting, open_stored(self.path) as crawl:
            row = _stored(crawl, url)
            segment_with(*self._dictionary)
            keywords = Index(crawl.db).keywords_of(crawl.store.id_of(row.key))
            counts = word_counts(row.title, crawl.store.text(row.key) or "", keywords, row.language)
        if (found := self._searcher.similar(row.key, counts, Filters.of(filters), page, count)) is None:
            raise FocusedError("{url} is no item with keywords, so there is nothing to compare.", url=row.url)
        return found

    def page(self, url: str) -> Data:
        with open_stored(self.path) as crawl:
            row = _stored(crawl, url)
            keywords = Index(crawl.db).keywords_of(crawl.store.id_of(row.key))
            copies = [copy.url for copy in crawl.store.copies_of(row.key)]
            shown = columns(
                row, "url title outcome reason score threshold language encoding author published fetched_at"
            )
            shown |= crawl.store.details.shown(row.key) | {"media": crawl.store.details.media(row.key)}
            shown |= content_of(crawl, row)
            verdict = VERDICT_NAMES[self._verdicts.all().get(row.key)]
            return shown | {"text": text_of(crawl, row), "keywords": keywords, "copies": copies, "verdict": verdict}

    def status(self, top: int = 10) -> Data:
        with open_stored(self.path) as crawl:
            curve = crawl.store.harvest_curve()
            return status.status(crawl, top) | {"curve": curve[:: -math.ceil(len(curve) / _CURVE_POINTS) or 1][::-1]}

    def explain(self, url: str) -> Data:
        with _segmenting, open_stored(self.path) as crawl:
            return explain.explain(crawl, url)

    def hot(self, top: int = 10) -> Data:
        with open_stored(self.path) as crawl:
            return hot.hot_spots(crawl.db, top)

    def review(self, count: int = 20, only: str | None = None, skip: Iterable[str] = ()) -> Data:
        """Return the pages whose verdicts would tell the most, or `only` random, typical or model-labelled ones.

        `skip` has URLs from earlier sheets that are not to be asked again. The result's `trust` says whether these
        answers would pay. It is None for the other kinds, and where the built-in model doesn't decide what is kept.
        """
        verdicts = self._verdicts.all()
        taught = self._taught.all()
        with _segmenting, open_stored(self.path) as crawl:
            sheet = choose_sheet(crawl, verdicts, taught, count, only, set(skip))
        pages = [
            columns(row, "url score threshold outcome")
            | {
                "title": preview.title,
                "excerpt": preview.excerpt,
                "why": question.why.value,
                "group_keywords": list(question.group_keywords),
                "teacher_verdict": VERDICT_NAMES[taught.get(question.key)],
            }
            for question, row, preview in sheet.pages
        ]
        return {"verdicts": len(verdicts), "pages": pages, "trust": sheet.trust.figures() if sheet.trust else None}

    def precision(self) -> Data | None:
        """Return the `precision` of `status`. A crawl stores that at its end, so until then it is worked out here."""
        with _segmenting, open_stored(self.path) as crawl:
            if crawl.state.ending:
                return estimate(crawl)
            trust = choose_sheet(crawl, self._verdicts.all(), {}, count=0).trust
            return estimate_from(crawl.db, self._topic, asdict(trust) if trust else {})

    def threshold_for(self, precision: float) -> float:
        """Return the `min_score` that is expected to give this precision."""
        with open_stored(self.path) as crawl:
            return cut_for(crawl, precision).threshold

    def set_verdict(self, url: str, verdict: Literal["on", "off"] | None) -> None:
        """Mark a stored page, or with None withdraw the mark. A running crawl or `catch_up` takes it from there."""
        self.set_verdicts({url: verdict})

    def set_verdicts(self, verdicts: Mapping[str, Literal["on", "off"] | None]) -> None:
        """Mark several pages, by their URLs. If one is refused, none is marked."""
        for verdict in verdicts.values():
            if verdict not in VERDICT_NAMES.values():
                raise FocusedError("A verdict is 'on' or 'off', not {verdict!r}.", verdict=verdict)
        if not self._topic.path.is_dir():
            raise FocusedError("Verdicts are stored with the topic, and {path} is gone.", path=self._topic.path)
        marks = []
        with open_stored(self.path) as crawl:
            for url, verdict in verdicts.items():
                row = _stored(crawl, url)
                if verdict and crawl.store.response(row.key) is None:
                    raise FocusedError(
                        "The text of {url} was not stored ({outcome}), so it can't be a sample.",
                        url=row.url,
                        outcome=row.outcome,
                    )
                marks.append((row.key, None if verdict is None else verdict == "on", row.title, text_of(crawl, row)))
        # The texts are read first, so that a running crawl finds the verdicts together and learns them once.
        for mark in marks:
            self._verdicts.put(*mark)

    def catch_up(self) -> bool:
        """Retrain, and judge the stored pages again. Return False if a running crawl will do that instead."""
        with open_stored(self.path) as stored:
            if stored.folder.in_use():
                return False
            arguments = stored.state.arguments
        try:
            with stored.folder.briefly():
                FolderMode(CrawlConfig.read(arguments | {"topic": self._topic.path, "data": self.path})).close()
        except FolderInUseError:
            return False
        return True


def _stored(crawl: StoredCrawl, typed_url: str) -> StoredPage:
    entry = crawl.entry(typed_url)
    if row := crawl.store.get(entry.key) or crawl.store.get(destination(crawl.frontier, entry).key):
        return row
    raise FocusedError(
        "{url} is no stored page ({outcome}).",
        url=urls.without_credentials(entry.url),
        outcome=entry.outcome or "waiting",
    )
