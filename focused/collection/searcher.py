"""Answers a collection's queries, and keeps in memory what makes the next one quick."""

import logging
import math
import threading
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from focused import consent
from focused.collection.hits import hit
from focused.collection.passage_finder import PassageFinder
from focused.errors import FocusedError, about_the_request
from focused.extract.records.row_query import RowQuery
from focused.messages import Message
from focused.project.stored_crawl import StoredCrawl, open_stored
from focused.relevance.encoder import Encoder
from focused.search import ranking, similar
from focused.search.filters import Filters, passing
from focused.search.fusion import fused
from focused.search.index import Index
from focused.search.passages import PassageIndex
from focused.search.query_parser import Query
from focused.search.ranking import Catalogue
from focused.search.snippets import Marker
from focused.search.tokens import quoted
from focused.storage.folder import DataFolder
from focused.storage.history import History, timestamp
from focused.text import Floats, Ids
from focused.topic.folder import Topic
from focused.topic.ontology.stored import Widener, read_concepts
from focused.topic.verdicts import Verdicts

logger = logging.getLogger(__name__)

Data = dict[str, Any]

MAX_COUNT = 1_000
_RECORDS_OF_A_HIT = 100


class _Ranked(NamedTuple):
    """All the items that a query finds, the best first. `query` is the one that found them, and may be looser."""

    query: Query
    ids: Ids
    ranks: Floats
    category: str | None
    dropped: list[str]
    by_words: Ids
    spans: Mapping[int, tuple[int, int]]


class Searcher:
    """Searches one collection. Any thread may call it, and the calls take turns."""

    def __init__(self, folder: DataFolder, topic: Topic) -> None:
        self._folder = folder
        self._topic = topic
        self._catalogue = Catalogue()
        self._finder = PassageFinder()
        self._lock = threading.Lock()
        self._widener: Widener | None = None
        self._encoders: dict[str, Encoder | None] = {}
        self._passages: tuple[object, PassageIndex] | None = None

    def search(self, query: Query, boxes: Filters, page: int, count: int, by_meaning: bool, newest_first: bool) -> Data:
        """Return one page of hits. An item must pass both the query's own filters and those in `boxes`."""
        check_paging(page, count)
        verdicts = Verdicts(self._topic).all()
        rows = query.filters.row_query(boxes)
        with self._lock, open_stored(self._folder.path) as crawl:
            ranked = self._rank(crawl, verdicts, query, boxes, by_meaning, by_passages=not newest_first)
            query = ranked.query
            if rows.sort and not newest_first:
                order = _sorted_by(crawl, ranked.ids, rows)
                ranked = ranked._replace(ids=ranked.ids[order], ranks=ranked.ranks[order])
            if newest_first:
                ids = ranked.ids
                arrivals = History(crawl.db).arrivals(ids.tolist())
                order = np.lexsort((ids, np.array([arrivals[number] for number in ids.tolist()])))[::-1]
                ranked = ranked._replace(ids=ids[order], ranks=ranked.ranks[order])
            marker = Marker(query.wanted)
            found = _one_page(
                crawl, ranked.ids, ranked.ranks, page, count, marker, verdicts, ranked.by_words, ranked.spans, rows
            )
            shown = ranked.ids[(page - 1) * count :][:count].tolist()
            passages = self._finder.of_hits(crawl, shown, query.wanted)
            for one, number, own in zip(found["hits"], shown, passages, strict=True):
                one["passages"] = own
                if own and query.is_question and one["time"] is None:
                    one["snippet"], one["marks"] = marker.in_language[one["language"]].snippet(own[0]["text"])
                if newest_first:
                    one["arrived_at"] = timestamp(arrivals[number])
        return found | {
            "category": ranked.category,
            "dropped": ranked.dropped if len(ranked.by_words) else [],
            "telling_words": query.telling if query.is_question else [],
            "notice": "" if query.has_words else Message("The query has no words to search for, only symbols."),
        }

    def keys(self, query: Query, boxes: Filters) -> frozenset[int]:
        """Return the keys of all the items that `search` finds."""
        verdicts = Verdicts(self._topic).all()
        with self._lock, open_stored(self._folder.path) as crawl:
            ids = self._rank(crawl, verdicts, query, boxes, by_meaning=True, by_passages=False).ids
            rows = self._catalogue.rows
            return frozenset(rows["key"][np.isin(rows["id"], ids)].tolist())

    def _rank(
        self,
        crawl: StoredCrawl,
        verdicts: Mapping[int, bool],
        query: Query,
        boxes: Filters,
        by_meaning: bool,
        by_passages: bool,
    ) -> _Ranked:
        allowed = self._allowed(crawl, verdicts, query.filters, boxes)
        # The ranking goes by the category that was asked for, in whichever way.
        query = query if query.filters.categories else replace(query, filters=boxes)
        ids, ranks, category = ranking.rank(crawl.db, self._catalogue, query, allowed, verdicts)
        dropped = query.dropped if query.loose and not len(ids) else []
        if dropped:
            query = replace(query, match=query.loose, whole="")
            ids, ranks, category = ranking.rank(crawl.db, self._catalogue, query, allowed, verdicts)
        if not len(ids) and query.telling and not query.is_question:
            query = query.as_question()
            dropped = []
            ids, ranks, category = ranking.rank(crawl.db, self._catalogue, query, allowed, verdicts)
        if query.is_question and by_passages:
            # A page whose title is the very question stays on top.
            asks_it = Index(crawl.db).matching(f"title: {query.whole}") if query.whole else ids[:0]
            ids, ranks = self._finder.reorder(crawl, ids, ranks, query.wanted, asks_it)
        ranked = _Ranked(query, ids, ranks, category, dropped, ids, {})
        if by_meaning and query.plain and (passages := self._passage_index(crawl)):
            nearest = passages.nearest(query.plain, self._catalogue.rows["id"][allowed])
            all_words = " AND ".join(map(quoted, query.telling)) if query.is_question else query.match
            ids, ranks = fused(ids, Index(crawl.db).matching(f"title: ({all_words})"), nearest)
            spans = dict(zip(nearest.ids.tolist(), map(tuple, nearest.spans.tolist()), strict=True))
            return ranked._replace(ids=ids, ranks=ranks, spans=spans)
        return ranked

    def similar(self, key: int, counts: dict[str, int], boxes: Filters, page: int, count: int) -> Data | None:
        """Return one page of the items like this one, which has these word counts, or None if it has no keywords."""
        check_paging(page, count)
        verdicts = Verdicts(self._topic).all()
        with self._lock, open_stored(self._folder.path) as crawl:
            own = crawl.store.id_of(key)
            if not (keywords := Index(crawl.db).keywords_of(own)):
                return None
            # A list mentions every subject of its section, so it is offered only for another list, or on request.
            if not boxes.kinds and crawl.store.details.kind(key) != "list":
                boxes = replace(boxes, not_kinds=["list"])
            allowed = self._allowed(crawl, verdicts | {key: False}, boxes)
            ids = self._catalogue.rows["id"]
            shares = similar.likeness(crawl.db, ids, allowed, own, counts)
            order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
            if rows := RowQuery(sort=boxes.sort):
                order = order[_sorted_by(crawl, ids[order], rows)]
            found = _one_page(crawl, ids[order], shares[order], page, count, Marker(keywords), verdicts, ids, {}, rows)
        return found | {"category": None, "dropped": [], "telling_words": [], "notice": ""}

    def _allowed(self, crawl: StoredCrawl, verdicts: Mapping[int, bool], *filters: Filters) -> Any:
        self._catalogue.update(crawl.db, (crawl.folder.database.stat().st_ino, crawl.state.edition))
        allowed = ~np.isin(self._catalogue.rows["key"], [key for key, on_topic in verdicts.items() if not on_topic])
        for one in filters:
            allowed &= self._catalogue.allowed(one) & passing(crawl.db, self._catalogue.rows["id"], one, self._widen)
        return allowed

    def _widen(self, concept: str) -> list[str]:
        self._widener = self._widener or Widener(read_concepts(self._topic.path))
        with about_the_request():
            return self._widener(concept)

    def _passage_index(self, crawl: StoredCrawl) -> PassageIndex | None:
        if not (name := crawl.state.embedded_by):
            return None
        if name not in self._encoders:
            try:
                consent.require("semantic", name, Message("The crawl in {path}", path=self._folder.path))
                self._encoders[name] = Encoder(name)
            except FocusedError as error:
                self._encoders[name] = None
                logger.warning("Searching by words alone. %s", error)
        if (encoder := self._encoders[name]) is None:
            return None
        edition = crawl.folder.database.stat().st_ino, name, crawl.state.embedded_at
        if self._passages is None or self._passages[0] != edition:
            self._passages = edition, PassageIndex(crawl.db, encoder)
        return self._passages[1]


def check_paging(page: int, count: int) -> None:
    if page < 1 or not 1 <= count <= MAX_COUNT:
        raise FocusedError("Pages count from 1, and hold from 1 to {limit} hits.", limit=MAX_COUNT)


def _sorted_by(crawl: StoredCrawl, ids: Ids, rows: RowQuery) -> Ids:
    """Return the order that sorts some ranked items by a field. Equal ones keep their ranks."""
    items = {item["id"]: item for item in crawl.store.details.fields_and_records()}
    return np.array(rows.order([items.get(number, {"fields": {}, "records": []}) for number in ids.tolist()]), np.int64)


def _one_page(
    crawl: StoredCrawl,
    ids: Ids,
    ranks: Any,
    page: int,
    count: int,
    marker: Marker,
    verdicts: Mapping[int, bool],
    by_words: Ids,
    spans: Mapping[int, tuple[int, int]],
    rows: RowQuery,
) -> Data:
    """Return one page of the ranked items as hits. `spans` says where each item's best passage is."""
    shown = slice(first := min((page - 1) * count, len(ids)), first + count)
    hits = [
        hit(crawl, number, marker, verdicts, spans.get(number), has_words) | {"rank": round(rank, 4)}
        for number, rank, has_words in zip(
            ids[shown].tolist(), ranks[shown].tolist(), np.isin(ids[shown], by_words).tolist(), strict=True
        )
    ]
    for one in hits:
        records = [record for _, record in rows.rows([one])] if one["records"] else []
        one |= {"records": records[:_RECORDS_OF_A_HIT], "record_count": len(records)}
    return {"total": len(ids), "page": page, "pages": math.ceil(len(ids) / count), "sort": rows.sort, "hits": hits}
