"""Joins other data folders into one. Each is read as it is at one moment, so its crawl may be running or dead."""

import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from focused import urls
from focused.engine.change_detection import are_the_same
from focused.engine.item_store import ItemStore
from focused.engine.judge import Judge
from focused.engine.rejudge import Rejudge
from focused.engine.revisits import Revisits, fetched_at, is_hidden, what_was_found
from focused.frontier.entries import State
from focused.frontier.ledger import Ledger
from focused.frontier.sqlite import SqliteFrontier
from focused.frontier.state import Facts, Lessons
from focused.links.learning import LinkLearner
from focused.models import evidence as ev
from focused.models.evidence import Evidence
from focused.records import Response
from focused.storage.folder import DataFolder
from focused.storage.history import Found, History
from focused.storage.pages import PageStore, StoredPage

logger = logging.getLogger(__name__)


SHARED_FACTS = (
    "robots ",
    "mirror ",
    "aliases ",
    "refused ",
    "pushed ",
    "note ",
    "login ",
    "listing ",
    "form ",
    "evidence edition",
    "scope",
)
"""How the names of the facts start that belong to a crawl, and not to one of its folders."""

_OF_THE_LAST_RUN = ("max_pages", "arguments", "ending")
_COMMIT_EVERY = 500


@contextmanager
def reading(folder: DataFolder) -> Iterator[sqlite3.Connection | None]:
    """Gives None for the folder of a worker that died before it had begun."""
    if not (folder.holds_crawl() and folder.database.exists()):
        yield None
        return
    with folder.errors(), closing(folder.connect()) as db:
        db.execute("BEGIN")
        yield db if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'facts'").fetchone() else None


class Merger:
    def __init__(
        self,
        folder: DataFolder,
        db: sqlite3.Connection,
        item_store: ItemStore,
        revisits: Revisits,
        rejudge: Rejudge,
        judge: Judge,
        learner: LinkLearner,
    ) -> None:
        self._folder = folder
        self._db = db
        self._facts = Facts(db)
        self._ledger = Ledger(db)
        self._item_store = item_store
        self._rejudge = rejudge
        self._judge = judge
        self._learner = learner
        self._visits = VisitsElsewhere(item_store, revisits)
        self._read_up_to: dict[DataFolder, int] = {}

    def take_workers(self) -> bool:
        """Merge and delete the folders of local workers, which a killed run leaves behind. Gives whether any were."""
        if not (workers := [DataFolder(path) for path in sorted(self._folder.workers.glob("[0-9]*"))]):
            return False
        for worker in workers:
            worker.wait_until_free()
        self.take(workers)
        shutil.rmtree(self._folder.workers)
        return True

    def take(self, folders: list[DataFolder]) -> None:
        furthest = self._facts.get("attempted", 0)
        for folder in folders:
            self.take_pages(folder)
            with reading(folder) as other:
                if other:
                    self._ledger.absorb(Ledger(other), _in_links)
                    self._visits.take_checks(History(other))
                    attempted = Facts(other).get("attempted", 0)
                    self._take_facts(other, leads=attempted > furthest)
                    furthest = max(furthest, attempted)
        self._facts.put("attempted", max(furthest, self._ledger.charged()))
        self._facts.put("analysed", 0)
        self._facts.take("in step with")
        list(self._rejudge.these(self._item_store.store.orphans()))
        self._db.commit()
        self._read_up_to.clear()

    def take_pages(self, folder: DataFolder) -> None:
        """Those that are new since the last call, so that a collection can be searched while workers add to it."""
        with reading(folder) as other:
            if not other:
                return
            frontier = SqliteFrontier(other)
            theirs = PageStore(other)
            judged_alike = frontier.facts.get("judged by") == self._judge.signature
            for taken, (number, row) in enumerate(theirs.after(self._read_up_to.get(folder, 0)), 1):
                if self._visits.is_news(theirs, History(other), row):
                    self._item_store.take_over(other, number, row, row.key in self._judge.verdicts)
                    if not judged_alike:
                        self._facts.put("judged by", "")
                # A worker may have died between storing a page and ending its lease.
                own = self._item_store.store.get(row.key)
                entry = frontier.entry(row.key)
                if own and entry and entry.state == State.DONE and own.fetched_at <= row.fetched_at:
                    self._ledger.put([entry])
                    SqliteFrontier(self._db).set_outcome(own.key, own.outcome, own.reason)
                self._read_up_to[folder] = number
                if taken % _COMMIT_EVERY == 0:
                    self._db.commit()
            if (team := frontier.facts.get("team")) and team > self._facts.get("team", ""):
                self._facts.put("team", team)
        self._db.commit()

    def _take_facts(self, other: sqlite3.Connection, leads: bool) -> None:
        """A folder `leads` if its crawl had come further than any so far."""
        theirs = Facts(other)
        for start in SHARED_FACTS:
            for rest, value in theirs.under(start).items():
                known = self._facts.get(start + rest)
                self._facts.put(start + rest, value if known is None else max(known, value))
        for name in _OF_THE_LAST_RUN:
            if (value := theirs.get(name)) is not None and (leads or not self._facts.get(name)):
                self._facts.put(name, value)
        if leads:
            self._learner.start_over(*Lessons(other).unseen())


def _in_links(record: bytes) -> float:
    return float(Evidence.unpack([record]).sums[0, ev.PARENTS])


class VisitsElsewhere:
    def __init__(self, item_store: ItemStore, revisits: Revisits) -> None:
        self._item_store = item_store
        self._store = item_store.store
        self._history = item_store.history
        self._revisits = revisits

    def is_news(self, other: PageStore, history: History, new: StoredPage) -> bool:
        """Whether another folder's page takes the place of this one's version, or is new here."""
        old = self._store.get(new.key)
        own = self._history.checks(new.key)
        theirs = history.checks(new.key)
        if own and own.checked_at >= fetched_at(new) and (old or own.found == Found.GONE) and own.found != Found.FAILED:
            return False
        if old is None or old.fetched_at >= new.fetched_at:
            return old is None
        at = theirs.checked_at if theirs else fetched_at(new)
        if not are_the_same(self._store, old, other, new) or is_hidden(old) != is_hidden(new):
            self._revisits.record(old.key, old, Found.CHANGED, at=at)
            return True
        links = {urls.key(link.url): link for link in other.links(new.key)}
        if response := other.response(new.key):
            self._store.renew(old.key, response, links, new.shown)
        elif self._store.response(old.key) is None:
            self._store.renew(old.key, Response(200, other.headers(new.key)), links, new.shown)
        self._revisits.record(old.key, old, what_was_found(old, new_links=old.shown != new.shown), at=at)
        return False

    def take_checks(self, other: History) -> None:
        """Those of another folder that are later than all that this one knows."""
        for theirs in other.checked():
            own = self._history.checks(theirs.key)
            row = self._store.get(theirs.key)
            if own and theirs.visits > own.visits and theirs.checked_at == own.checked_at:
                self._history.put_checks(theirs)
            if theirs.checked_at <= max(own.checked_at if own else 0.0, fetched_at(row) if row else 0.0):
                continue
            self._revisits.record(theirs.key, row, theirs.found, theirs.reason, theirs.checked_at)
            if theirs.visits > (own.visits if own else 0) + 1:
                self._history.put_checks(theirs)
            if row and theirs.found == Found.GONE:
                self._item_store.remove(row, theirs.reason)
