"""A stored page as the commands and the API show it."""

import itertools
from collections.abc import Mapping
from typing import Any

from focused.documents.captions import time_at
from focused.project.stored_crawl import StoredCrawl, parse_stored
from focused.records import Outcome, field_texts
from focused.search.index import Index
from focused.search.snippets import Marker
from focused.storage.details import ItemContent
from focused.storage.pages import StoredPage

VERDICT_NAMES = {True: "on", False: "off", None: None}


def text_of(crawl: StoredCrawl, row: StoredPage) -> str:
    if (text := crawl.store.text(row.key)) is not None:
        return text
    page = parse_stored(crawl.store, row)
    return page.whole_text if page else ""


def columns(row: StoredPage, names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names.split()}


def content_of(crawl: StoredCrawl, row: StoredPage) -> dict[str, Any]:
    is_item = row.outcome == Outcome.KEPT
    content = crawl.store.details.content(row.key) if is_item else ItemContent(page_title=row.title)
    return content.shown()


def _below_heading(text: str, title: str) -> str:
    """Return a text without the opening lines that repeat its title, which a snippet should not show."""
    lines = text.split("\n", 6)
    return "\n".join(itertools.dropwhile(lambda line: line.strip() in title, lines)) or text


def hit(
    crawl: StoredCrawl,
    number: int,
    marker: Marker,
    verdicts: Mapping[int, bool],
    span: tuple[int, int] | None,
    has_words: bool,
) -> dict[str, Any]:
    """Return an item as a search hit. If it lacks the words, its snippet is `span`, the passage nearest in meaning."""
    row = crawl.store.by_id(number)
    marker = marker.in_language[row.language]
    text = crawl.store.text(row.key) or ""
    details = crawl.store.details.shown(row.key)
    shown = _below_heading(text, row.title)
    passage = " ".join(text[slice(*span)].split()) if span else None
    snippet, marks = (passage, marker.marks(passage)) if passage and not has_words else marker.snippet(shown)
    cues = crawl.store.transcripts.of_page(row.key)
    position = marker.best_match(shown) if cues else None
    if has_words and not marks:
        captions = (medium["caption"] for medium in crawl.store.details.media(row.key))
        values = [*field_texts([details["fields"], details["records"]]), *captions]
        if (in_values := marker.snippet(" · ".join(filter(None, values))))[1]:
            snippet, marks = in_values
    return columns(row, "url title score host language encoding author published fetched_at") | {
        **details,
        **{name: value for name, value in content_of(crawl, row).items() if name != "markdown"},
        "snippet": snippet,
        "marks": marks,
        "passage": passage,
        "passages": [],
        "has_words": has_words,
        "time": None if position is None else time_at(shown, position, cues),
        "title_marks": marker.marks(row.title),
        "length": len(text),
        "in_degree": Index(crawl.db).in_degree(number),
        "copies": len(crawl.store.copies_of(row.key)),
        "verdict": VERDICT_NAMES[verdicts.get(row.key)],
    }
