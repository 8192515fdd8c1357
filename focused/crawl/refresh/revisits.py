"""What a second visit to a page means for the collection.

A worker may visit a page that another folder holds. It then only records what it found, and the merge does the rest.
"""

import re
from datetime import datetime

from focused import urls
from focused.crawl.judging.copies import shown
from focused.crawl.judging.judge import Judge, Judgement
from focused.crawl.judging.rereading import reread
from focused.crawl.judging.shelf import Shelf, digest_of
from focused.crawl.links.outlinks import Outlinks
from focused.crawl.refresh.sameness import are_the_same, say_the_same, stands_in_for_the_site
from focused.frontier.contract import Frontier
from focused.frontier.entries import Entry, Kind, Urgency
from focused.records import Outcome, Page, Response
from focused.store.history import Checks, Found, History
from focused.store.pages import CONDITIONS, PageStore, StoredPage

_ASKED = "it is to be checked for changes"
_SENDABLE = re.compile(r"[ -~]{1,500}")


def conditions(entry: Entry) -> dict[str, str]:
    """The headers of a conditional request. They travel in the entry's reason, so any worker can make it."""
    first, *lines = entry.reason.split("\n")
    return {name: value for name, _, value in (line.partition(": ") for line in lines)} if first == _ASKED else {}


def fetched_at(row: StoredPage) -> float:
    return datetime.fromisoformat(row.fetched_at).timestamp()


class Revisits:
    def __init__(self, frontier: Frontier, shelf: Shelf, judge: Judge) -> None:
        self._frontier, self._shelf, self._judge = frontier, shelf, judge
        self._store, self._history = shelf.store, shelf.history
        self.count = 0
        """Of the checks in this run."""

    def ask(self, key: int) -> None:
        """It is owed, as a page that the budget has paid for once."""
        if entry := self._frontier.entry(key):
            headers = self._store.headers(key)
            values = {condition: headers.get(name, "").partition("\n")[0] for name, condition in CONDITIONS.items()}
            lines = [f"{name}: {value}" for name, value in values.items() if _SENDABLE.fullmatch(value)]
            again = entry.heir(entry.url, Urgency.OWED)._replace(key=key, reason="\n".join([_ASKED, *lines]))
            self._frontier.requeue(again, entry.via)

    def earlier(self, entry: Entry) -> StoredPage | None:
        """What the last visit stored, if that reached the page."""
        old = self._shelf.originals.get(entry.key) if entry.value is not None and entry.kind == Kind.PAGE else None
        return old if old and old.outcome not in (Outcome.CHALLENGE, Outcome.GONE) else None

    def missed(self, entry: Entry, outcome: Outcome, reason: str) -> bool:
        """Takes a visit that gave no page. Gives True if it was a revisit, whose lease has now been ended."""
        if (old := self.earlier(entry)) and outcome != Outcome.GONE:
            self._stands(entry, old, Found.SAME if reason == "HTTP 304" else Found.FAILED, reason)
        elif old or (entry.value is not None and self._history.checks(entry.key)):
            self._gone(entry.key, old, reason)
            self._frontier.finish(entry, outcome, reason, 0.0)
        else:
            return False
        return True

    def redirected(self, entry: Entry, target: str, for_good: bool) -> None:
        """The page that it leads to is judged on its own."""
        if (old := self.earlier(entry)) and for_good:
            self._gone(entry.key, old, f"it has moved to {target}")
        elif old:
            self._record(entry.key, old, Found.FAILED, f"it redirects to {target}")

    def _gone(self, key: int, old: StoredPage | None, reason: str) -> None:
        self._record(key, old, Found.GONE, reason)
        if old:
            self._shelf.remove(old, reason)

    def judged(self, old: StoredPage, page: Page, judgement: Judgement) -> Judgement:
        """An item has not drifted off topic if only the threshold has risen."""
        doubtful = old.outcome == Outcome.KEPT and old.threshold <= judgement.score < judgement.threshold
        return self._judge(page, old.key, enough=old.threshold) if doubtful else judgement

    def is_news(
        self, entry: Entry, old: StoredPage, response: Response, page: Page, judgement: Judgement, links: Outlinks
    ) -> bool:
        """Whether a page takes the place of its earlier version. If not, the lease has been ended."""
        dropped = judgement.outcome != Outcome.KEPT and old.outcome == Outcome.KEPT
        if judgement.outcome == Outcome.CHALLENGE or (dropped and stands_in_for_the_site(page)):
            self._stands(entry, old, Found.FAILED, "it gave a notice or a login form in place of the page")
            return False
        own = self._store.get(entry.key)
        same = digest_of(page, judgement) == old.digest
        if own and not same and judgement.details.fields == self._store.details.get(own.key).fields:
            same = (before := reread(self._store, own)) is not None and say_the_same(before[1], page)
        # Only its holder can take the new validators and links of an unchanged page, so that one is stored too.
        if not same or not own or _is_hidden(old) != (judgement.outcome == Outcome.NOINDEX):
            self._record(entry.key, old, Found.CHANGED)
            return True
        self._store.renew(entry.key, response, links.links, shown(page))
        self._stands(entry, old, _found(old, new_links=bool(links.new())))
        return False

    def is_news_from(self, other: PageStore, history: History, new: StoredPage) -> bool:
        """The same question, of a page that another folder has."""
        old, own, theirs = self._store.get(new.key), self._history.checks(new.key), history.checks(new.key)
        if own and own.checked_at >= fetched_at(new) and (old or own.found == Found.GONE) and own.found != Found.FAILED:
            return False
        if old is None or old.fetched_at >= new.fetched_at:
            return old is None
        at = theirs.checked_at if theirs else fetched_at(new)
        if not are_the_same(self._store, old, other, new) or _is_hidden(old) != _is_hidden(new):
            self._record(old.key, old, Found.CHANGED, at=at)
            return True
        links = {urls.key(link.url): link for link in other.links(new.key)}
        if response := other.response(new.key):
            self._store.renew(old.key, response, links, new.shown)
        elif self._store.response(old.key) is None:
            self._store.renew(old.key, Response(200, other.headers(new.key)), links, new.shown)
        self._record(old.key, old, _found(old, new_links=old.shown != new.shown), at=at)
        return False

    def take_checks(self, other: History) -> None:
        """Those of another folder that are later than all that this one knows."""
        for theirs in other.checked():
            own, row = self._history.checks(theirs.key), self._store.get(theirs.key)
            if own and theirs.visits > own.visits and theirs.checked_at == own.checked_at:
                self._history.put_checks(theirs)
            if theirs.checked_at <= max(own.checked_at if own else 0.0, fetched_at(row) if row else 0.0):
                continue
            self._record(theirs.key, row, theirs.found, theirs.reason, theirs.checked_at)
            if theirs.visits > (own.visits if own else 0) + 1:
                self._history.put_checks(theirs)
            if row and theirs.found == Found.GONE:
                self._shelf.remove(row, theirs.reason)

    def _stands(self, entry: Entry, old: StoredPage, found: Found, reason: str = "") -> None:
        self._record(entry.key, old, found, reason)
        said = f"the last check failed ({reason})" if found == Found.FAILED else old.reason or "it has not changed"
        self._frontier.finish(entry, old.outcome, said, entry.value)

    def _record(self, key: int, old: StoredPage | None, found: str, reason: str = "", at: float = 0.0) -> None:
        at, self.count = at or self._frontier.now(), self.count + 1
        before = self._history.checks(key) or Checks(key, at, fetched_at(old) if old else at)
        self._history.put_checks(before.after(at, found, reason))


def _is_hidden(row: StoredPage) -> bool:
    return row.outcome == Outcome.NOINDEX


def _found(old: StoredPage, new_links: bool) -> Found:
    """A hub is there for its links."""
    return Found.CHANGED if new_links and old.outcome != Outcome.KEPT else Found.SAME
