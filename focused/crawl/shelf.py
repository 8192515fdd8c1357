"""The items: which on-topic pages become one, and their text and index entry."""

import sqlite3

from focused.crawl.copies import Copies, Copy
from focused.crawl.judge import Judgement
from focused.parse.thorough import with_thorough_text
from focused.records import Item, Outcome, Page
from focused.relevance.page_model import Vocabulary
from focused.search.index import Index, keywords
from focused.store.pages import PageStore, StoredPage
from focused.store.shingles import ShingleIndex
from focused.topic.options import Options


class Shelf:
    def __init__(self, db: sqlite3.Connection, options: Options, commonness: Vocabulary) -> None:
        self.store, self._index = PageStore(db), Index(db)
        self._options, self._commonness = options, commonness
        self.copies = Copies(self.store, ShingleIndex(db))
        self.count = self.store.count_items()

    def decide(self, row: StoredPage, page: Page, judgement: Judgement, exact: Copy | None) -> StoredPage:
        """The row with a judgement in it, in which a page that repeats an item is a copy."""
        outcome, reason = judgement.outcome, judgement.reason
        copy = exact if exact and (outcome != Outcome.KEPT or exact.original.outcome == Outcome.KEPT) else None
        if outcome == Outcome.KEPT:
            copy = copy or self.copies.near(page, row.key, judgement.document.tokens)
            if copy and self._options.copies == "merge" and not judgement.by_user:
                outcome, reason = Outcome.COPY, copy.reason
        return row._replace(
            outcome=outcome,
            reason=reason,
            score=round(judgement.score, 6),
            threshold=round(judgement.threshold, 6),
            relevance=judgement.relevance,
            copy_of=copy.original.key if copy else None,
        )

    def place(self, row: StoredPage, page: Page, body: bytes) -> Item | None:
        """Make a stored page an item, or no longer one, as its outcome says."""
        number = self.store.id_of(row.key)
        self.count -= self.store.remove_text(number)
        if row.outcome != Outcome.KEPT:
            self._index.remove(number)
            return None
        text = (with_thorough_text(page, body) if self._options.extractor == "thorough" else page).text
        self.store.put_text(number, text)
        self._index.add(number, page.title, text, row.anchor, keywords(page.title, text, self._commonness))
        self.count += 1
        return row.item(text)
