"""The items: which on-topic pages become one, and their text and index entry."""

import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import islice

from focused import plugins
from focused.analysis.media import extract_media
from focused.engine.config import CrawlConfig
from focused.engine.copies import Originals, Wording, digest, exact_copy, near_copy
from focused.engine.judge import Judgement
from focused.frontier.state import FolderState
from focused.interfaces import Extractor
from focused.models.page_model import Vocabulary
from focused.records import Item, Link, Outcome, Page, Response, field_texts
from focused.search.index import Index, keywords
from focused.storage.details import Details
from focused.storage.history import History
from focused.storage.pages import PageStore, StoredPage


class ItemStore:
    """Keeps the items, their index entries and their change log in step with the pages' outcomes."""

    def __init__(
        self, db: sqlite3.Connection, config: CrawlConfig, commonness: Vocabulary, originals: Originals
    ) -> None:
        self.pages = PageStore(db)
        self.history = History(db)
        self.originals = originals
        self._index = Index(db)
        self._state = FolderState(db)
        self._config = config
        self._commonness = commonness
        self._extractor: Extractor | None = plugins.load("extractor", config.options.extractor)
        self.count = self.pages.count_items()
        self.undelivered: dict[int, None] = {}
        """The keys of the pages that became items some time after their fetch, in order."""
        self.withdrawn: set[int] = set()
        """Those of the items that were dropped or changed, though they may have been delivered."""

    def decide(self, row: StoredPage, page: Page, judgement: Judgement) -> tuple[StoredPage, StoredPage | None]:
        """The row with a judgement in it, by which a repeat of an item is a copy; and any page with the same text."""
        row = row._replace(
            outcome=judgement.outcome,
            reason=judgement.reason,
            score=round(judgement.score, 6),
            threshold=round(judgement.threshold, 6),
            relevance=judgement.relevance,
            digest=digest(page, judgement.details.fields),
        )
        wording = partial(Wording.of, judgement.document.tokens, judgement.details.fields)
        return self._compare(row, page.text, wording, judgement.by_user)

    def _compare(
        self, row: StoredPage, text: str, wording: Callable[[], Wording], by_user: bool
    ) -> tuple[StoredPage, StoredPage | None]:
        kept = row.outcome == Outcome.KEPT
        original = exact = exact_copy(self.originals, row.key, row.digest)
        how = "the same text as"
        if kept and not (exact and exact.outcome == Outcome.KEPT):
            original, shared = near_copy(self.originals, row._replace(copy_of=None), text, wording())
            how = f"{shared:.0%} of its text is in"
        row = row._replace(copy_of=original.key if original else None)
        if original and kept and self._config.options.copies == "merge" and not by_user:
            row = row._replace(outcome=Outcome.COPY, reason=f"{how} {original.url}")
        self.originals.note(row)
        return row, exact

    def put(
        self, row: StoredPage, response: Response, page: Page, details: Details, links: Mapping[int, Link]
    ) -> Item | None:
        """Store a fetched page in place of any earlier version. Gives its item, if it is one."""
        before = self.pages.get(row.key)
        was_item = before is not None and before.outcome == Outcome.KEPT
        worth_keeping = row.outcome == Outcome.KEPT or row.score >= self._config.settings.min_body_score
        self.pages.put(row, response, links, with_body=worth_keeping and not page.noindex)
        if before:
            self._state.edition += 1
        if was_item:
            self.withdrawn.add(row.key)
        return self._place(row, page, details, was_item) if before or row.outcome == Outcome.KEPT else None

    def revise(self, row: StoredPage, page: Page, details: Details, was_item: bool) -> None:
        """Follow up a stored page that has been judged again."""
        self._place(row, page, details, was_item)
        self._announce(row, was_item)

    def _place(self, row: StoredPage, page: Page, details: Details, was_item: bool) -> Item | None:
        """Make a stored page an item, or no longer one, as its outcome says."""
        number = self.pages.id_of(row.key)
        self.pages.remove_text(number)
        self._log(row, was_item)
        if row.outcome != Outcome.KEPT:
            self._index.remove(number)
            return None
        media = extract_media(page)
        if self._extractor:
            page = self._extract(self._extractor, page)
            row = row._replace(title=page.title, author=page.author, published=page.published)
            self.pages.update(row)
        self.pages.put_text(number, page.text)
        self.pages.details.add(number, details, media)
        details = self.pages.details.shown(row.key)
        values = "\n".join([*field_texts(details.fields), *(medium["caption"] for medium in media)])
        self._index.add(
            number, page.title, page.text, row.anchor, keywords(page.title, page.text, self._commonness), values
        )
        return row.item(page.text, details, media)

    def _extract(self, extractor: Extractor, page: Page) -> Page:
        with plugins.falling_back(extractor, page.url):
            found = extractor.extract(page)
            published = found.published and date.fromisoformat(str(found.published)[:10]).isoformat()
            author = found.author and found.author.strip()
            return replace(page, title=found.title.strip(), text=found.text.strip(), author=author, published=published)
        return page

    def remove(self, row: StoredPage, reason: str) -> None:
        """Delete a page that is gone from the web."""
        own = self.pages.get(row.key)
        gone = row._replace(outcome=Outcome.GONE, reason=reason, digest=None)
        self.originals.note(gone)
        if own:
            self.pages.remove(row.key)
            self._log(gone, own.outcome == Outcome.KEPT)
            self._announce(gone, own.outcome == Outcome.KEPT)

    def _log(self, row: StoredPage, was_item: bool) -> None:
        is_item = row.outcome == Outcome.KEPT
        self.count += is_item - was_item
        if is_item or was_item:
            self.history.log(row.key, row.url, was_item, None if is_item else row.reason or row.outcome)

    def take_over(self, other: sqlite3.Connection, number: int, row: StoredPage, by_user: bool) -> StoredPage:
        """Store the page that has this id in another crawl's database. It may turn out to be a copy here."""
        theirs = PageStore(other)
        before = self.pages.get(row.key)
        text = theirs.text(row.key) or ""
        details = theirs.details.get(row.key)
        if row.outcome == Outcome.KEPT and row.copy_of is None:
            row, _ = self._compare(row, text, partial(Wording.of_item, theirs, row.key), by_user)
        own = self.pages.copy_from(theirs, number, row)
        was_item = bool(before and before.outcome == Outcome.KEPT)
        self._log(row, was_item)
        if row.outcome == Outcome.KEPT:
            self.pages.put_text(own, text)
            self.pages.details.add(own, details, theirs.details.media(row.key))
            self._index.copy_from(Index(other), number, own)
        self._announce(row, was_item)
        return row

    def _announce(self, row: StoredPage, was_item: bool) -> None:
        """Tell searches and feeds of a page that has changed with no fetch."""
        self._state.edition += 1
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
        return [self.pages.item(row) for row in map(self.pages.get, keys) if row]
