"""Decides which on-topic pages become items, and stores their text and index entries."""

import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from cachetools import LRUCache

from focused.engine.config import CrawlConfig
from focused.engine.item_maker import ItemMaker, MadeItem
from focused.engine.lost_fields import LostFields
from focused.engine.part_links import MAY_BE_A_PART, PartLinks
from focused.extract.copies import Compared, Originals, compare, digest
from focused.extract.item import Extracted
from focused.extract.pagination import NextPart
from focused.extract.site_templates import Templates
from focused.frontier.state import FolderState
from focused.project.plugin_failures import PluginFailures
from focused.records import Item, Link, Outcome, ParsedPage, Response, searched_values
from focused.relevance.judge import Judgement
from focused.relevance.tunables import WORTH_EXTRACTING
from focused.relevance.vectors import Vocabulary
from focused.search.index import Index, keywords
from focused.storage.details import Details
from focused.storage.history import Change, History
from focused.storage.outbox import Outbox
from focused.storage.pages import PageStore, StoredPage


class Decision(NamedTuple):
    """What is to become of a judged page."""

    row: StoredPage
    same_text: StoredPage | None = None
    """Another page that it repeats word for word."""
    extracted: Extracted | None = None
    """The page's content, if it had to be extracted for the decision."""
    next_part: NextPart | None = None


class ItemStore:
    """Keeps the items, their index entries and their change log in step with the pages' outcomes."""

    def __init__(
        self,
        db: sqlite3.Connection,
        config: CrawlConfig,
        commonness: Vocabulary,
        originals: Originals,
        templates: Templates,
        failures: PluginFailures,
    ) -> None:
        self._db = db
        self.pages = PageStore(db)
        self.history = History(db)
        self.originals = originals
        self._templates = templates
        self.index = Index(db)
        self._state = FolderState(db)
        self._config = config
        self._commonness = commonness
        self._lost_fields = LostFields(config.topic.fields_file, self.pages)
        self.maker = ItemMaker(db, config, templates, failures)
        self.parts = PartLinks(db, self.pages, self.maker, self.is_settled)
        self._before_revisit: LRUCache[int, tuple[int, Change]] = LRUCache(100_000)
        self.count = self.pages.count_items()
        self.before_removal: Callable[[StoredPage], None] = lambda row: None
        """It is called with each item that a fetch is about to take out of the collection."""
        self.outbox = Outbox(db)
        self.protects_settled = False
        """Whether settled items are left as they are. It is off while a change by the user is being applied."""

    def is_settled(self, row: StoredPage) -> bool:
        """Return whether a page is an item that the crawl may no longer revise by itself."""
        return self.protects_settled and row.outcome == Outcome.KEPT and not self.outbox.is_waiting(row.key)

    def belongs_to_settled(self, row: StoredPage) -> bool:
        """Return whether a page is a settled item, or a later part of one."""
        firsts = map(self.pages.get, self.parts.firsts(row)) if row.outcome == Outcome.PART else [row]
        return any(self.is_settled(first) for first in firsts if first)

    def decide(self, row: StoredPage, page: ParsedPage, judgement: Judgement, wanted: bool = False) -> Decision:
        """Decide whether a judged page has content, continues another or repeats one.

        A page that is `wanted` has fields from the user's spider, and so needs no text.
        """
        row = row._replace(
            outcome=judgement.outcome,
            reason=judgement.reason,
            score=round(judgement.score, 6),
            threshold=round(judgement.threshold, 6),
            relevance=judgement.relevance,
            digest=digest(page, judgement.details.values),
        )
        may_continue = not judgement.by_user and self.parts.may_continue(row)
        # A near miss is extracted too, since the judge needs to know whether it is a list.
        is_near = row.outcome == Outcome.OFF_TOPIC and row.score >= WORTH_EXTRACTING and not judgement.keeps_list
        extracted = self.maker.extract(page) if may_continue or is_near or row.outcome == Outcome.KEPT else None
        wanted = wanted or bool(judgement.details.fields)
        keeps_list = wanted or judgement.keeps_list
        # A record makes up for a lack of text, but a list may give one by accident.
        wanted = wanted or bool(judgement.details.records)
        objection = extracted and not judgement.by_user and self.maker.objection(row, extracted, wanted, keeps_list)
        if objection:
            row = row._replace(outcome=objection[0], reason=objection[1])
        own = Compared.of_extracted(row.url, extracted, judgement.details.values) if extracted else None
        row, same_text = self._compare(row, own, judgement.by_user)
        following = None
        if extracted and row.outcome in (Outcome.KEPT, Outcome.PART):
            following = extracted.next_of_later if row.outcome == Outcome.PART else extracted.next_of_first
        return Decision(row, same_text, extracted, following)

    def _compare(self, row: StoredPage, own: Compared | None, by_user: bool) -> tuple[StoredPage, StoredPage | None]:
        match = compare(self.originals, row, own)
        row = row._replace(copy_of=match.original.key if match.original else None)
        if match.original and row.outcome == Outcome.KEPT and self._config.options.copies == "merge" and not by_user:
            row = row._replace(outcome=Outcome.COPY, reason=match.reason)
        self.pages.mark_outdated(archive.key for archive in match.archives if not self.is_settled(archive))
        self.originals.note(row)
        return row, match.same_text

    def put(
        self, decision: Decision, response: Response, page: ParsedPage, details: Details, links: Mapping[int, Link]
    ) -> Item | None:
        """Store a fetched page in place of any earlier version. Return its item, if it is one."""
        row = decision.row
        before = self.pages.get(row.key)
        was_item = before is not None and before.outcome == Outcome.KEPT
        if before:
            self._state.edition += 1
            self.parts.mark_others(before)
        if before and was_item and row.outcome != Outcome.KEPT:
            self.before_removal(before)
        earlier = self.pages.item(before) if before and was_item else None
        if before and earlier:
            first_fetch = datetime.fromisoformat(before.fetched_at).timestamp()
            change = self.history.change(row.key) or Change(row.key, row.url, first_fetch, first_fetch, None)
            self._before_revisit[row.key] = _gist(earlier), change
            if earlier.records:
                self._lost_fields.warn(page, before)
        worth_keeping = row.outcome in (Outcome.KEPT, Outcome.PART) or row.score >= self._config.settings.min_body_score
        self.pages.put(row, response, links, with_body=worth_keeping and not page.noindex)
        item = self._place(decision, page, details, was_item)
        self._post(row.key, item, earlier)
        return item

    def revise(self, decision: Decision, page: ParsedPage, details: Details, before: StoredPage) -> None:
        """Bring the item of a stored page that has been judged again in line with the decision."""
        was_item = before.outcome == Outcome.KEPT
        if decision.row.outcome != before.outcome:
            self.parts.mark_others(before)
        self._update(before, lambda: self._place(decision, page, details, was_item))

    def apply_template(self, row: StoredPage) -> None:
        """Make a page's item again from its stored blocks, with its site's present template and with no parse.

        For a later part, that is the item which it belongs to. If the new text may change the page's outcome, as when
        nothing is left of it, the page is marked to be judged again.
        """
        if (extracted := self.maker.stored(row)) is None:
            return
        self._templates.note_blocks(self.pages.id_of(row.key), row, extracted)
        if row.outcome == Outcome.PART:
            for first in filter(None, map(self.pages.get, self.parts.firsts(row))):
                self.apply_template(first)
        elif row.outcome == Outcome.KEPT:
            details = self.pages.details.get(row.key)
            self._update(row, lambda: self._store_item(self.maker.make(row, extracted), details))
            if not self._is_still_item(row, extracted, details):
                self.pages.mark_outdated([row.key])
        elif row.outcome in (Outcome.COPY, Outcome.EMPTY, Outcome.SOFT_404):
            self.pages.mark_outdated([row.key])

    def _is_still_item(self, row: StoredPage, extracted: Extracted, details: Details) -> bool:
        """Return whether an item with a new text still has content, and repeats no other page than before."""
        has_fields = bool(details.values or self.pages.details.scraped(row.key))
        # A list that is an item was let in when it was judged, and a template changes no page's kind.
        if self.maker.objection(row, extracted, has_fields, keeps_list=True):
            return False
        match = compare(self.originals, row, Compared.of_extracted(row.url, extracted, details.values))
        return not match.archives and row.copy_of == (match.original.key if match.original else None)

    def _update(self, before: StoredPage, make_item: Callable[[], Item | None]) -> None:
        """Call `make_item` for a stored page, and record what that has changed in the log and the outbox."""
        earlier = self.pages.item(before) if before.outcome == Outcome.KEPT else None
        change = self.history.change(before.key)
        item = make_item()
        if item and earlier and change and replace(item, score=earlier.score) == earlier:
            self.history.put_change(change)
        if item != earlier:
            self._state.edition += 1
        self._post(before.key, item, earlier)

    def _post(self, key: int, item: Item | None, earlier: Item | None) -> None:
        """Put an item into the outbox if it is new, or if its content has changed."""
        if item and (earlier is None or _gist(item) != _gist(earlier)):
            self.outbox.add(key)

    def _place(self, decision: Decision, page: ParsedPage, details: Details, was_item: bool) -> Item | None:
        """Make a stored page an item, or no longer one, as its outcome says."""
        row, _, extracted, following = decision
        number = self.pages.id_of(row.key)
        self._templates.learn(number, row, page, extracted)
        if extracted:
            self.maker.keep(row.key, page, extracted)
        self.parts.link_next(number, row, extracted, following)
        if following or row.outcome == Outcome.PART:
            self.parts.join(row)
        if row.outcome == Outcome.KEPT and extracted:
            return self._store_item(self.maker.make(row, extracted, page), details, was_item)
        self._log(row, was_item)
        if was_item:
            self.pages.remove_text(number)
            self.index.remove(number)
        return None

    def _store_item(self, made: MadeItem, details: Details, was_item: bool = True) -> Item:
        """Store and index an item, unless it is stored just so already."""
        row = made.row
        self._log(row, was_item)
        if not (was_item and self._is_stored(made, details)):
            number = self.pages.id_of(row.key)
            self.pages.update(row)
            self.pages.remove_text(number)
            self.pages.put_text(number, made.text)
            self.pages.details.add(number, details, made.media, made.content)
            self._add_to_index(row)
        item = self.pages.item(row)
        if (earlier := self._before_revisit.get(row.key)) and earlier[0] == _gist(item):
            # Only its template had changed, which may not have been known as that when it was fetched.
            self.history.put_change(earlier[1])
        return item

    def _is_stored(self, made: MadeItem, details: Details) -> bool:
        key = made.row.key
        stored = self.pages.details
        found = self.pages.get(key), self.pages.text(key), stored.content(key), stored.media(key)
        return tuple(made) == found and details == stored.get(key)

    def _add_to_index(self, row: StoredPage) -> None:
        item = self.pages.item(row)
        values = searched_values(item)
        key_words = keywords(item.title, item.text, self._commonness, row.language)
        self.index.add(self.pages.id_of(row.key), item.title, item.text, row.anchor, key_words, values, row.language)

    def index_again(self, key: int) -> None:
        if (row := self.pages.get(key)) and self.pages.text(key) is not None:
            self._add_to_index(row)
            self._state.edition += 1

    def remove(self, row: StoredPage, reason: str) -> None:
        """Delete a page that is gone from the web."""
        own = self.pages.get(row.key)
        gone = row._replace(outcome=Outcome.GONE, reason=reason, digest=None)
        self.originals.note(gone)
        if own and own.outcome == Outcome.KEPT:
            self.before_removal(own)
        if own:
            self.parts.mark_others(own)
            self.pages.remove(row.key)
            self._log(gone, own.outcome == Outcome.KEPT)
            self._state.edition += 1

    def _log(self, row: StoredPage, was_item: bool) -> None:
        is_item = row.outcome == Outcome.KEPT
        self.count += is_item - was_item
        if was_item and not is_item:
            self.outbox.discard(row.key)
        if is_item or was_item:
            self.history.log(row.key, row.url, was_item, None if is_item else row.reason or row.outcome)

    def take_over(self, other: sqlite3.Connection, number: int, row: StoredPage, by_user: bool) -> StoredPage:
        """Store the page that has this id in another crawl's database. It may turn out to be a copy here."""
        theirs = PageStore(other)
        before = self.pages.get(row.key)
        if row.outcome == Outcome.KEPT and row.copy_of is None:
            row, _ = self._compare(row, Compared.of_item(theirs, row), by_user)
        was_item = bool(before and before.outcome == Outcome.KEPT)
        if before and was_item and row.outcome != Outcome.KEPT:
            self.before_removal(before)
        own = copy_page(other, number, row, self._db)
        self._log(row, was_item)
        self._state.edition += 1
        if row.outcome == Outcome.KEPT:
            self.outbox.add(row.key)
        self._templates.count_copied(own)
        self.parts.join(row)
        if row.outcome in MAY_BE_A_PART and self.maker.continues(row):
            self.pages.mark_outdated([row.key])
        return row


def copy_page(source: sqlite3.Connection, number: int, row: StoredPage, target: sqlite3.Connection) -> int:
    """Store the page that has this id in one database in another, with its item if it is one. Return its new id."""
    theirs = PageStore(source)
    pages = PageStore(target)
    own = pages.copy_from(theirs, number, row)
    if row.outcome == Outcome.KEPT:
        details = theirs.details
        pages.put_text(own, theirs.text(row.key) or "")
        pages.details.add(own, details.get(row.key), details.media(row.key), details.content(row.key))
        Index(target).copy_from(Index(source), number, own)
    return own


def _gist(item: Item) -> int:
    return hash((item.title, item.text, repr(item.fields), repr(item.records)))
