"""Finds the page that a new one repeats, word for word or nearly."""

from typing import NamedTuple

import numpy as np

from focused import urls
from focused.records import Outcome, Page
from focused.relevance.documents import MAX_CHARS
from focused.store.pages import PageStore, StoredPage
from focused.store.shingles import ShingleIndex, shingles
from focused.text import Ids, fingerprint, token_ids

_FEWEST_SHINGLES = 20
_CONTAINED = 0.7
_RESEMBLANCE = 0.5
_OWN_WORDS, _OWN_WORDS_UNDER_ONE_TITLE = 12, 30


class Copy(NamedTuple):
    original: StoredPage
    reason: str


def digest(page: Page) -> int | None:
    return fingerprint(f"{page.title}\n{page.text}") if page.text else None


def shown(page: Page) -> int:
    return fingerprint("\n".join([link.anchor for link in page.links]))


class Copies:
    def __init__(self, store: PageStore, index: ShingleIndex) -> None:
        self._store, self._index = store, index

    def exact(self, page: Page, key: int) -> Copy | None:
        found = digest(page)
        others = [other for other in self._store.with_digest(found) if other.key != key] if found else []
        return Copy(others[0], f"the same text as {others[0].url}") if others else None

    def near(self, page: Page, key: int, tokens: Ids) -> Copy | None:
        """The item that a page nearly repeats. If there is none, the page is indexed for those that follow."""
        own = np.unique(shingles(tokens))
        candidates = self._index.similar(own, most=2) if len(own) >= _FEWEST_SHINGLES else []
        if page.canonical:
            candidates.append(urls.key(page.canonical))
        for other in filter(None, map(self._store.get, dict.fromkeys(candidates))):
            if other.key != key and other.outcome == Outcome.KEPT and (shared := self._shared(page, own, other)):
                return Copy(other, f"{shared:.0%} of its text is in {other.url}")
        if len(own) >= _FEWEST_SHINGLES:
            self._index.add(key, own)
        return None

    def _shared(self, page: Page, own: Ids, other: StoredPage) -> float:
        """The share of the page's wording that the other has, or 0 if they are no copies."""
        theirs = np.unique(shingles(token_ids((self._store.text(other.key) or "")[:MAX_CHARS])))
        both = len(np.intersect1d(own, theirs, assume_unique=True))
        if (
            not both
            or both < _CONTAINED * min(len(own), len(theirs))
            or both < _RESEMBLANCE * (len(own) + len(theirs) - both)
        ):
            return 0.0
        # Pages of one site may share a template that dwarfs their content. Lines of its own make a page distinct.
        if urls.domain(urls.split(page.url).host) == urls.domain(other.host):
            enough = _OWN_WORDS_UNDER_ONE_TITLE if page.title == other.title else _OWN_WORDS
            if _own_words(page, set(theirs.tolist())) >= enough:
                return 0.0
        return both / len(own)


def _own_words(page: Page, theirs: set[int]) -> int:
    """The words on those lines of a page that have next to nothing in common with the other, less its heading."""
    count = 0
    for line in page.text[:MAX_CHARS].split("\n"):
        if line.strip() not in page.title:
            tokens = token_ids(line)
            runs = shingles(tokens).tolist()
            count += len(tokens) * (sum(run in theirs for run in runs) < 0.4 * len(runs))
    return count
