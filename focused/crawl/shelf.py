"""The items: which on-topic pages become one, and their text and index entry."""

import json
import re
import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from focused.crawl.copies import Copies, Copy, digest
from focused.crawl.judge import Judgement
from focused.parse.thorough import with_thorough_text
from focused.records import Item, Outcome, Page, field_texts
from focused.relevance.page_model import Vocabulary
from focused.search.index import Index, keywords
from focused.store.details import Details
from focused.store.pages import PageStore, StoredPage
from focused.store.shingles import ShingleIndex
from focused.topic.options import Options

_ORIGIN = re.compile(r'"https?://[^/"]*')


def gist(fields: Mapping[str, Any]) -> str:
    """The same for the fields of two copies, though each has its own site in their addresses."""
    return _ORIGIN.sub('"', json.dumps(fields, sort_keys=True))


def digest_of(page: Page, judgement: Judgement) -> int | None:
    return digest(_with_fields(page, judgement))


def _with_fields(page: Page, judgement: Judgement) -> Page:
    """Pages with the same text are no copies if their fields differ."""
    fields = judgement.details.fields
    return replace(page, text=page.text + gist(fields)) if fields else page


class Shelf:
    def __init__(self, db: sqlite3.Connection, options: Options, commonness: Vocabulary) -> None:
        self.store, self._index = PageStore(db), Index(db)
        self._options, self._commonness = options, commonness
        self._copies = Copies(self.store, ShingleIndex(db))
        self.count = self.store.count_items()

    def exact_copy(self, key: int, page: Page, judgement: Judgement) -> Copy | None:
        return self._copies.exact(_with_fields(page, judgement), key)

    def _near_copy(self, row: StoredPage, page: Page, judgement: Judgement) -> Copy | None:
        copy, fields = self._copies.near(page, row.key, judgement.document.tokens), judgement.details.fields
        differs = copy and fields and gist(fields) != gist(self.store.details.get(copy.original.key).fields)
        return None if differs else copy

    def decide(self, row: StoredPage, page: Page, judgement: Judgement, exact: Copy | None) -> StoredPage:
        """The row with a judgement in it, in which a page that repeats an item is a copy."""
        outcome, reason = judgement.outcome, judgement.reason
        copy = exact if exact and (outcome != Outcome.KEPT or exact.original.outcome == Outcome.KEPT) else None
        if outcome == Outcome.KEPT:
            copy = copy or self._near_copy(row, page, judgement)
            if copy and self._options.copies == "merge" and not judgement.by_user:
                outcome, reason = Outcome.COPY, copy.reason
        return row._replace(
            outcome=outcome,
            reason=reason,
            score=round(judgement.score, 6),
            threshold=round(judgement.threshold, 6),
            relevance=judgement.relevance,
            digest=digest_of(page, judgement),
            copy_of=copy.original.key if copy else None,
        )

    def place(self, row: StoredPage, page: Page, body: bytes, details: Details) -> Item | None:
        """Make a stored page an item, or no longer one, as its outcome says."""
        number = self.store.id_of(row.key)
        self.count -= self.store.remove_text(number)
        if row.outcome != Outcome.KEPT:
            self._index.remove(number)
            return None
        text = (with_thorough_text(page, body) if self._options.extractor == "thorough" else page).text
        self.store.put_text(number, text)
        self.store.details.add(number, details)
        key_words = keywords(page.title, text, self._commonness)
        self._index.add(number, page.title, text, row.anchor, key_words, "\n".join(field_texts(details.fields)))
        self.count += 1
        return row.item(text, details)
