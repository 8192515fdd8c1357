"""The items: which on-topic pages become one, and their text and index entry."""

import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice

from focused.analysis.media import extract_media
from focused.analysis.thorough import with_thorough_text
from focused.engine.copies import Copies, Copy, Originals, Wording, digest, gist
from focused.engine.judge import Judgement
from focused.frontier.state import Facts
from focused.models.page_model import Vocabulary
from focused.records import Item, Outcome, Page, field_texts
from focused.search.index import Index, keywords
from focused.storage.details import Details
from focused.storage.history import History
from focused.storage.pages import PageStore, StoredPage
from focused.topic.options import Options


def digest_of(page: Page, judgement: Judgement) -> int | None:
    """Pages with the same text are no copies if their fields differ."""
    fields = judgement.details.fields
    return digest(replace(page, text=page.text + gist(fields)) if fields else page)


class ItemStore:
    def __init__(self, db: sqlite3.Connection, options: Options, commonness: Vocabulary, originals: Originals) -> None:
        self.store = PageStore(db)
        self._index = Index(db)
        self._notes = Facts(db)
        self.history = History(db)
        self._options = options
        self._commonness = commonness
        self.originals = originals
        self._copies = Copies(originals)
        self.count = self.store.count_items()
        self.undelivered: dict[int, None] = {}
        """The keys of the pages that became items some time after their fetch, in order."""
        self.withdrawn: set[int] = set()
        """Those of the items that were dropped or changed, though they may have been delivered."""

    def exact_copy(self, key: int, page: Page, judgement: Judgement) -> Copy | None:
        return self._copies.exact(digest_of(page, judgement), key)

    def decide(self, row: StoredPage, page: Page, judgement: Judgement, exact: Copy | None) -> StoredPage:
        """The row with a judgement in it, in which a page that repeats an item is a copy."""
        row = row._replace(
            outcome=judgement.outcome,
            reason=judgement.reason,
            score=round(judgement.score, 6),
            threshold=round(judgement.threshold, 6),
            relevance=judgement.relevance,
            digest=digest_of(page, judgement),
        )
        wording = partial(Wording.of, judgement.document.tokens, judgement.details.fields)
        return self.compare(row, page.text, wording, exact, judgement.by_user)

    def compare(
        self, row: StoredPage, text: str, wording: Callable[[], Wording], exact: Copy | None, by_user: bool
    ) -> StoredPage:
        """The row, marked as a copy if it is one."""
        row, kept = row._replace(copy_of=None), row.outcome == Outcome.KEPT
        copy = exact if exact and (not kept or exact.original.outcome == Outcome.KEPT) else None
        if copy := copy or (self._copies.near(row, text, wording()) if kept else None):
            row = row._replace(copy_of=copy.original.key)
            if kept and self._options.copies == "merge" and not by_user:
                row = row._replace(outcome=Outcome.COPY, reason=copy.reason)
        self.originals.note(row)
        return row

    def place(self, row: StoredPage, page: Page, body: bytes, details: Details, was_item: bool = False) -> Item | None:
        """Make a stored page an item, or no longer one, as its outcome says."""
        number = self.store.id_of(row.key)
        self.store.remove_text(number)
        self._log(row, was_item)
        if row.outcome != Outcome.KEPT:
            self._index.remove(number)
            return None
        text = (with_thorough_text(page, body) if self._options.extractor == "thorough" else page).text
        self.store.put_text(number, text)
        self.store.details.add(number, details, media := extract_media(page))
        key_words = keywords(page.title, text, self._commonness)
        values = [*field_texts(details.fields), *(medium["caption"] for medium in media)]
        self._index.add(number, page.title, text, row.anchor, key_words, "\n".join(values))
        return row.item(text, details, media)

    def replace(
        self, row: StoredPage, page: Page, body: bytes, details: Details, before: StoredPage | None
    ) -> Item | None:
        """Place a page that has been stored over an earlier version, which a worker may not have had."""
        was_item = before is not None and before.outcome == Outcome.KEPT
        self._notes.count("edition")
        if was_item:
            self.withdrawn.add(row.key)
        return self.place(row, page, body, details, was_item)

    def remove(self, row: StoredPage, reason: str) -> None:
        """Delete a page that is gone from the web."""
        own = self.store.get(row.key)
        gone = row._replace(outcome=Outcome.GONE, reason=reason, digest=None)
        self.originals.note(gone)
        if own:
            self.store.remove(row.key)
            self._log(gone, own.outcome == Outcome.KEPT)
            self.announce(gone, own.outcome == Outcome.KEPT)

    def _log(self, row: StoredPage, was_item: bool) -> None:
        is_item = row.outcome == Outcome.KEPT
        self.count += is_item - was_item
        if is_item or was_item:
            self.history.log(row.key, row.url, was_item, None if is_item else row.reason or row.outcome)

    def take_over(self, other: sqlite3.Connection, number: int, row: StoredPage, by_user: bool) -> StoredPage:
        """Store the page that has this id in another crawl's database. It may turn out to be a copy here."""
        theirs = PageStore(other)
        before = self.store.get(row.key)
        text = theirs.text(row.key) or ""
        details = theirs.details.get(row.key)
        if row.outcome == Outcome.KEPT and row.copy_of is None:
            exact = self._copies.exact(row.digest, row.key)
            row = self.compare(row, text, partial(Wording.of_item, theirs, row.key), exact, by_user)
        own = self.store.copy_from(theirs, number, row)
        was_item = bool(before and before.outcome == Outcome.KEPT)
        self._log(row, was_item)
        if row.outcome == Outcome.KEPT:
            self.store.put_text(own, text)
            self.store.details.add(own, details, theirs.details.media(row.key))
            self._index.copy_from(Index(other), number, own)
        self.announce(row, was_item)
        return row

    def revise(self, row: StoredPage, page: Page, body: bytes, details: Details, was_item: bool) -> None:
        """Place a page that has been judged again."""
        self.place(row, page, body, details, was_item)
        self.announce(row, was_item)

    def announce(self, row: StoredPage, was_item: bool) -> None:
        """Tell searches and feeds of a page that has changed with no fetch."""
        self._notes.count("edition")
        if was_item and row.key not in self.undelivered:
            self.withdrawn.add(row.key)
        if row.outcome != Outcome.KEPT:
            self.undelivered.pop(row.key, None)
        elif row.key not in self.withdrawn:
            self.undelivered[row.key] = None

    def deliver(self, most: int) -> list[Item]:
        """Take the first of the undelivered items."""
        keys = list(islice(self.undelivered, most))
        for key in keys:
            del self.undelivered[key]
        return [self.store.item(row) for row in map(self.store.get, keys) if row]
