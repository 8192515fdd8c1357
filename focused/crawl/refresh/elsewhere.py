"""What the visits that another folder has made mean for this one, when it is merged."""

from focused import urls
from focused.crawl.judging.shelf import Shelf
from focused.crawl.refresh.revisits import Revisits, fetched_at, is_hidden, what_was_found
from focused.crawl.refresh.sameness import are_the_same
from focused.records import Response
from focused.store.history import Found, History
from focused.store.pages import PageStore, StoredPage


class VisitsElsewhere:
    def __init__(self, shelf: Shelf, revisits: Revisits) -> None:
        self._shelf, self._store, self._history, self._revisits = shelf, shelf.store, shelf.history, revisits

    def is_news(self, other: PageStore, history: History, new: StoredPage) -> bool:
        """Whether another folder's page takes the place of this one's version, or is new here."""
        old, own, theirs = self._store.get(new.key), self._history.checks(new.key), history.checks(new.key)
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
            own, row = self._history.checks(theirs.key), self._store.get(theirs.key)
            if own and theirs.visits > own.visits and theirs.checked_at == own.checked_at:
                self._history.put_checks(theirs)
            if theirs.checked_at <= max(own.checked_at if own else 0.0, fetched_at(row) if row else 0.0):
                continue
            self._revisits.record(theirs.key, row, theirs.found, theirs.reason, theirs.checked_at)
            if theirs.visits > (own.visits if own else 0) + 1:
                self._history.put_checks(theirs)
            if row and theirs.found == Found.GONE:
                self._shelf.remove(row, theirs.reason)
