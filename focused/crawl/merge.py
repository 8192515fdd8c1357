"""Joins other data folders into one. Each is read as it is at one moment, so its crawl may be running or dead."""

import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from focused.crawl.judging.judge import Judge
from focused.crawl.judging.shelf import Shelf
from focused.crawl.links.learning import Learner
from focused.crawl.refresh.elsewhere import VisitsElsewhere
from focused.crawl.refresh.revisits import Revisits
from focused.crawl.rejudge import Rejudge
from focused.frontier.entries import State
from focused.frontier.facts import Facts, Lessons
from focused.frontier.ledger import Ledger
from focused.frontier.sqlite import SqliteFrontier
from focused.relevance import evidence as ev
from focused.relevance.evidence import Evidence
from focused.store.folder import DataFolder
from focused.store.history import History
from focused.store.pages import PageStore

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
        shelf: Shelf,
        revisits: Revisits,
        rejudge: Rejudge,
        judge: Judge,
        learner: Learner,
    ) -> None:
        self._folder, self._db, self._facts, self._ledger = folder, db, Facts(db), Ledger(db)
        self._shelf, self._rejudge, self._judge, self._learner = shelf, rejudge, judge, learner
        self._visits = VisitsElsewhere(shelf, revisits)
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
        list(self._rejudge.these(self._shelf.store.orphans()))
        self._db.commit()
        self._read_up_to.clear()

    def take_pages(self, folder: DataFolder) -> None:
        """Those that are new since the last call, so that a collection can be searched while workers add to it."""
        with reading(folder) as other:
            if not other:
                return
            frontier, theirs = SqliteFrontier(other), PageStore(other)
            judged_alike = frontier.facts.get("judged by") == self._judge.signature
            for taken, (number, row) in enumerate(theirs.after(self._read_up_to.get(folder, 0)), 1):
                if self._visits.is_news(theirs, History(other), row):
                    self._shelf.take_over(other, number, row, row.key in self._judge.verdicts)
                    if not judged_alike:
                        self._facts.put("judged by", "")
                # A worker may have died between storing a page and ending its lease.
                own, entry = self._shelf.store.get(row.key), frontier.entry(row.key)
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
