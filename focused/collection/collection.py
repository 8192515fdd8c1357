"""A crawl's collection, for searching, reading and correcting. The commands and the browser UI are built on this."""

import itertools
import math
import re
import threading
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

from focused import urls
from focused.analysis.captions import time_at
from focused.collection import explain, status
from focused.collection.precision import cut_for, note_prediction
from focused.collection.review_queue import Question, questions
from focused.engine.config import CrawlConfig
from focused.errors import FocusedError, FolderInUseError
from focused.export import selection
from focused.frontier.contract import destination
from focused.models.model_files import load_dictionary
from focused.modes.mode import FolderMode
from focused.project.paths import find_crawl, model_of
from focused.project.stored_crawl import StoredCrawl, open_stored, reread
from focused.records import Item, field_texts
from focused.search import hot, ranking
from focused.search.index import Index
from focused.search.query_parser import Query, parse
from focused.search.ranking import Catalogue
from focused.search.snippets import Marker
from focused.search.tokens import phrase
from focused.storage.details import ItemContent
from focused.storage.history import History
from focused.storage.pages import StoredPage
from focused.topic.folder import Topic
from focused.topic.ontology.stored import Widener, read_concepts
from focused.topic.verdicts import Verdicts

Data = dict[str, Any]

MAX_COUNT = 1_000
_CURVE_POINTS = 200


class Collection:
    """A stored crawl, to search, read and correct. Each call sees it as it is then, from any thread."""

    def __init__(self, data_or_topic: str | Path) -> None:
        folder = find_crawl(data_or_topic)
        self.path = folder.path
        self._topic = Topic(folder.topic_path())
        self._verdicts = Verdicts(self._topic)
        self._taught = Verdicts(self._topic, by_teacher=True)
        load_dictionary(model_of(folder))
        self._catalogue = Catalogue()
        self._widener: Widener | None = None
        self._lock = threading.Lock()

    def items(self, **filters: Any) -> Iterator[Item]:
        with open_stored(self.path) as crawl:
            yield from selection.items(crawl.store, selection.Selection(**filters))

    def changes(self, since: date | str, **filters: Any) -> Iterator[Data]:
        with open_stored(self.path) as crawl:
            yield from selection.changes(crawl.store, History(crawl.db), since, selection.Selection(**filters))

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
        concept: str | None = None,
    ) -> Data:
        asked = parse(text)
        filters = {"site": site, "language": language, "after": after, "before": before, "category": category}
        for name, value in (filters | {"kind": kind, "concept": concept}).items():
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
        return self._results(Query(" OR ".join(map(phrase, keywords)), wanted=keywords), page, count, but=row.key)

    def _results(self, asked: Query, page: int, count: int, but: int | None = None) -> Data:
        if page < 1 or not 1 <= count <= MAX_COUNT:
            raise FocusedError(f"Pages count from 1, and hold from 1 to {MAX_COUNT} hits.")
        verdicts = self._verdicts.all()
        marker = Marker(asked.wanted)
        with self._lock, open_stored(self.path) as crawl:
            self._catalogue.update(crawl.db, (crawl.folder.database.stat().st_ino, crawl.state.edition))
            left_out = {but: False} if but else {}
            ids, ranks, category = ranking.rank(crawl.db, self._catalogue, asked, verdicts | left_out, self._widen)
            first = min((page - 1) * count, len(ids))
            shown = zip(ids[first : first + count].tolist(), ranks[first : first + count].tolist(), strict=True)
            hits = [hit(crawl, number, marker, verdicts) | {"rank": round(rank, 4)} for number, rank in shown]
        pages = math.ceil(len(ids) / count)
        return {"total": len(ids), "page": page, "pages": pages, "category": category, "hits": hits}

    def _widen(self, concept: str) -> list[str]:
        self._widener = self._widener or Widener(read_concepts(self._topic.path))
        return self._widener(concept)

    def page(self, url: str) -> Data:
        with open_stored(self.path) as crawl:
            row = _stored(crawl, url)
            keywords = Index(crawl.db).keywords_of(crawl.store.id_of(row.key))
            copies = [copy.url for copy in crawl.store.copies_of(row.key)]
            shown = columns(
                row, "url title outcome reason score threshold language encoding author published fetched_at"
            )
            shown |= crawl.store.details.shown(row.key)._asdict() | {"media": crawl.store.details.media(row.key)}
            shown |= _content(crawl, row)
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

    def review(self, count: int = 20, only: str | None = None) -> Data:
        """Pages that the user has not judged: doubtful, random, typical and model-labelled ones, or `only` one kind."""
        verdicts = self._verdicts.all()
        taught = self._taught.all()
        with open_stored(self.path) as crawl:
            pages = [
                _asked(crawl, question) | {"teacher_verdict": VERDICT_NAMES[taught.get(question.key)]}
                for question in questions(crawl, verdicts, taught, count, only)
            ]
        return {"verdicts": len(verdicts), "pages": pages}

    def threshold_for(self, precision: float) -> float:
        """The `min_score` at which the items are expected to have this precision, by the verdicts on random ones."""
        with open_stored(self.path) as crawl:
            return cut_for(crawl, precision).threshold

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
            if verdict:
                note_prediction(crawl, self._topic, row)
            self._verdicts.put(row.key, None if verdict is None else verdict == "on", row.title, text_of(crawl, row))

    def catch_up(self) -> bool:
        """Retrain, and judge the stored pages again. Gives False if a running crawl will do that."""
        with open_stored(self.path) as stored:
            if stored.folder.in_use():
                return False
            arguments = stored.state.arguments
        try:
            FolderMode(CrawlConfig.read(arguments | {"topic": self._topic.path, "data": self.path})).close()
        except FolderInUseError:
            return False
        return True


def _stored(crawl: StoredCrawl, typed_url: str) -> StoredPage:
    entry = crawl.entry(typed_url)
    if row := crawl.store.get(entry.key) or crawl.store.get(destination(crawl.frontier, entry).key):
        return row
    raise FocusedError(f"{urls.without_credentials(entry.url)} is no stored page ({entry.outcome or 'waiting'}).")


def _asked(crawl: StoredCrawl, question: Question) -> Data:
    row = crawl.store.by_id(crawl.store.id_of(question.key))
    return columns(row, "url title score threshold outcome") | {
        "excerpt": shortened(text_of(crawl, row)),
        "why": question.why.value,
        "group_keywords": list(question.group_keywords),
    }


VERDICT_NAMES = {True: "on", False: "off", None: None}
_EXCERPT = 600


def text_of(crawl: StoredCrawl, row: StoredPage) -> str:
    if (text := crawl.store.text(row.key)) is not None:
        return text
    page = reread(crawl.store, row)
    return page.whole_text if page else ""


def shortened(text: str) -> str:
    return text if len(text) <= _EXCERPT else re.sub(r" [A-Za-z]*$", "", text[:_EXCERPT]) + "…"


def columns(row: StoredPage, names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names.split()}


def _content(crawl: StoredCrawl, row: StoredPage) -> dict[str, Any]:
    content = crawl.store.details.content(row.key) or ItemContent(page_title=row.title)
    return content._asdict() | {"parts": list(content.parts)}


def _below_heading(text: str, title: str) -> str:
    """A snippet should not say the title again."""
    lines = text.split("\n", 6)
    return "\n".join(itertools.dropwhile(lambda line: line.strip() in title, lines)) or text


def hit(crawl: StoredCrawl, number: int, marker: Marker, verdicts: Mapping[int, bool]) -> dict[str, Any]:
    row = crawl.store.by_id(number)
    text = crawl.store.text(row.key) or ""
    details = crawl.store.details.shown(row.key)
    shown = _below_heading(text, row.title)
    snippet, marks = marker.snippet(shown)
    cues = crawl.store.transcripts.of_page(row.key)
    position = marker.best_match(shown) if cues else None
    if not marks:
        values = [*field_texts(details.fields), *(medium["caption"] for medium in crawl.store.details.media(row.key))]
        if (in_values := marker.snippet(" · ".join(filter(None, values))))[1]:
            snippet, marks = in_values
    return columns(row, "url title score host language encoding author published fetched_at") | {
        **details._asdict(),
        **{name: value for name, value in _content(crawl, row).items() if name != "markdown"},
        "snippet": snippet,
        "marks": marks,
        "time": None if position is None else time_at(shown, position, cues),
        "title_marks": marker.marks(row.title),
        "length": len(text),
        "in_degree": Index(crawl.db).in_degree(number),
        "copies": len(crawl.store.copies_of(row.key)),
        "verdict": VERDICT_NAMES[verdicts.get(row.key)],
    }
