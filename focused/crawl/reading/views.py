"""Stored pages as the plain data that a collection shows."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

from focused.crawl.judging.rereading import reread
from focused.crawl.reading.stored import StoredCrawl
from focused.records import field_texts
from focused.search.index import Index
from focused.search.snippets import Marker
from focused.store.pages import StoredPage

VERDICT_NAMES = {True: "on", False: "off", None: None}
_EXCERPT = 600


def text_of(crawl: StoredCrawl, row: StoredPage) -> str:
    if (text := crawl.store.text(row.key)) is not None:
        return text
    read = reread(crawl.store, row)
    return read[1].text if read else ""


def shortened(text: str) -> str:
    return text if len(text) <= _EXCERPT else re.sub(r" [A-Za-z]*$", "", text[:_EXCERPT]) + "…"


def columns(row: StoredPage, names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names.split()}


def _below_heading(text: str, title: str) -> str:
    """A snippet should not say the title again."""
    lines = text.split("\n", 6)
    return "\n".join(itertools.dropwhile(lambda line: line.strip() in title, lines)) or text


def hit(crawl: StoredCrawl, number: int, marker: Marker, verdicts: Mapping[int, bool]) -> dict[str, Any]:
    row = crawl.store.by_id(number)
    text, details = crawl.store.text(row.key) or "", crawl.store.details.get(row.key)
    snippet, marks = marker.snippet(_below_heading(text, row.title))
    if not marks:
        values = [*field_texts(details.fields), *(medium["caption"] for medium in crawl.store.details.media(row.key))]
        if (in_values := marker.snippet(" · ".join(filter(None, values))))[1]:
            snippet, marks = in_values
    return columns(row, "url title score host language encoding author published fetched_at") | {
        **details._asdict(),
        "snippet": snippet,
        "marks": marks,
        "title_marks": marker.marks(row.title),
        "length": len(text),
        "in_degree": Index(crawl.db).in_degree(number),
        "copies": len(crawl.store.copies_of(row.key)),
        "verdict": VERDICT_NAMES[verdicts.get(row.key)],
    }
