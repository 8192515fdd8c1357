"""What a second visit to a page means for the collection.

A worker may visit a page that another folder holds. It then only records what it found, and the merge does the rest.
"""

import re
from datetime import datetime
from itertools import takewhile

from focused.engine.change_detection import say_the_same, stands_in_for_the_site
from focused.engine.copies import shown
from focused.engine.dispatcher import MAY_PASS
from focused.engine.item_store import ItemStore, digest_of
from focused.engine.judge import Judge, Judgement
from focused.frontier.contract import Frontier
from focused.frontier.entries import Entry, Kind, Urgency
from focused.links.outlinks import Outlinks
from focused.project.stored_crawl import reread
from focused.records import NOT_RENDERED, PARTLY_RENDERED, Outcome, Page, Response
from focused.storage.history import Checks, Found
from focused.storage.pages import CONDITIONS, StoredPage

_ASKED = "it is to be checked for changes"
_MENUS = 30
"""A page with this many links is a part of the site."""
_WORKERS_START_WITHIN = 10.0
_SENDABLE = re.compile(r"[ -~]{1,500}")


def conditions(entry: Entry) -> dict[str, str]:
    """The headers of a conditional request. They travel in the entry's reason, so any worker can make it."""
    first, *lines = entry.reason.split("\n")
    return {name: value for name, _, value in (line.partition(": ") for line in lines)} if first == _ASKED else {}


def fetched_at(row: StoredPage) -> float:
    return datetime.fromisoformat(row.fetched_at).timestamp()


class Revisits:
    def __init__(self, frontier: Frontier, item_store: ItemStore, judge: Judge) -> None:
        self._frontier = frontier
        self._item_store = item_store
        self._judge = judge
        self._store = item_store.store
        self._history = item_store.history
        self._began = frontier.now() - _WORKERS_START_WITHIN
        self.count = 0
        """`count` is of the checks in this run."""

    def ask(self, key: int) -> None:
        """It is owed, as a page that the budget has paid for once."""
        if entry := self._frontier.entry(key):
            headers = self._store.headers(key)
            values = {condition: headers.get(name, "").partition("\n")[0] for name, condition in CONDITIONS.items()}
            lines = [f"{name}: {value}" for name, value in values.items() if _SENDABLE.fullmatch(value)]
            again = entry.heir(entry.url, Urgency.OWED)._replace(key=key, reason="\n".join([_ASKED, *lines]))
            # A site that once sent it round to set a cookie will do so again, which is no loop.
            self._frontier.requeue(again, list(takewhile(entry.url.__ne__, entry.via)))

    def earlier(self, entry: Entry) -> StoredPage | None:
        """What the last visit stored, if that reached the page."""
        old = self._item_store.originals.get(entry.key) if entry.value is not None and entry.kind == Kind.PAGE else None
        return old if old and old.outcome not in (Outcome.CHALLENGE, Outcome.GONE) else None

    def missed(self, entry: Entry, outcome: Outcome, reason: str) -> bool:
        """Takes a visit that gave no page. Gives True if it was a revisit, whose lease has now been ended."""
        old = self.earlier(entry)
        checks = self._history.checks(entry.key)
        if old and outcome != Outcome.GONE:
            self._stands(entry, old, Found.SAME if reason == "HTTP 304" else Found.FAILED, reason)
            return True
        if old or (checks and (checks.found == Found.GONE or outcome not in MAY_PASS)):
            self._gone(entry.key, old, reason)
            self._frontier.finish(entry, outcome, reason, 0.0)
            return True
        # A page that is new to a refresh may be where an item has moved to, so later ones try it again.
        if self._frontier.limits.least_urgency and entry.kind == Kind.PAGE and outcome in MAY_PASS:
            self.record(entry.key, None, Found.FAILED, reason)
        return False

    def redirected(self, entry: Entry, target: str, for_good: bool) -> None:
        """The page that it leads to is judged on its own."""
        if (old := self.earlier(entry)) and for_good:
            self._gone(entry.key, old, f"it has moved to {target}")
        elif old:
            self.record(entry.key, old, Found.FAILED, f"it redirects to {target}")

    def _gone(self, key: int, old: StoredPage | None, reason: str) -> None:
        self.record(key, old, Found.GONE, reason)
        if old:
            self._item_store.remove(old, reason)

    def judged(self, old: StoredPage, page: Page, judgement: Judgement) -> Judgement:
        """An item has not drifted off topic if only the threshold has risen."""
        doubtful = old.outcome == Outcome.KEPT and old.threshold <= judgement.score < judgement.threshold
        return self._judge(page, old.key, enough=old.threshold) if doubtful else judgement

    def is_news(
        self, entry: Entry, old: StoredPage, response: Response, page: Page, judgement: Judgement, links: Outlinks
    ) -> bool:
        """Whether a page takes the place of its earlier version. If not, the lease has been ended."""
        own = self._store.get(entry.key)
        same = digest_of(page, judgement) == old.digest
        at_stake = old.outcome in (Outcome.KEPT, Outcome.COPY) and not same
        if judgement.outcome == Outcome.CHALLENGE or (at_stake and self._stands_in(old, page, judgement)):
            self._stands(entry, old, Found.FAILED, "it gave a notice, a login form or a shell in place of the page")
            return False
        if own and not same and judgement.details.fields == self._store.details.get(own.key).fields:
            same = (before := reread(self._store, own)) is not None and say_the_same(before[1], page)
        # Only its holder can take the new validators and links of an unchanged page, so that one is stored too.
        if not same or not own or is_hidden(old) != (judgement.outcome == Outcome.NOINDEX):
            self.record(entry.key, old, Found.CHANGED)
            return True
        self._store.renew(entry.key, response, links.links, shown(page))
        self._stands(entry, old, what_was_found(old, new_links=bool(links.new())))
        return False

    def _stands_in(self, old: StoredPage, page: Page, judgement: Judgement) -> bool:
        """Whether a page that differs from an item says nothing of it, since the site or the browser is in trouble."""
        if any(note.startswith(NOT_RENDERED) for note in page.notes):
            return True
        if PARTLY_RENDERED in page.notes and judgement.outcome != Outcome.KEPT:
            return True
        if stands_in_for_the_site(page) and not (judgement.outcome == Outcome.KEPT and judgement.details.fields):
            before = reread(self._store, old)
            return not (before and stands_in_for_the_site(before[1]))
        # A default or a parking page has no telling words, but takes the place of one page after another.
        bare = judgement.outcome != Outcome.SOFT_404 and len(page.links) < _MENUS
        same = self._item_store.exact_copy(old.key, page, judgement) if bare else None
        return same is not None and same.original.host == old.host and self._has_changed(same.original)

    def _has_changed(self, row: StoredPage) -> bool:
        if self._store.get(row.key):
            return (checks := self._history.checks(row.key)) is not None and checks.changes > 0
        # Only its row is shared, which has a new date if a worker has just stored it again.
        return fetched_at(row) >= self._began

    def _stands(self, entry: Entry, old: StoredPage, found: Found, reason: str = "") -> None:
        self.record(entry.key, old, found, reason)
        said = f"the last check failed ({reason})" if found == Found.FAILED else old.reason or "it has not changed"
        self._frontier.finish(entry, old.outcome, said, entry.value)

    def record(self, key: int, old: StoredPage | None, found: str, reason: str = "", at: float = 0.0) -> None:
        at = at or self._frontier.now()
        self.count = self.count + 1
        before = self._history.checks(key) or Checks(key, at, fetched_at(old) if old else at)
        self._history.put_checks(before.after(at, found, reason))


def is_hidden(row: StoredPage) -> bool:
    return row.outcome == Outcome.NOINDEX


def what_was_found(old: StoredPage, new_links: bool) -> Found:
    """In a page whose text is the same. A hub is there for its links."""
    return Found.CHANGED if new_links and old.outcome != Outcome.KEPT else Found.SAME
