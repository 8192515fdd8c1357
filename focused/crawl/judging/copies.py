"""Finds the page that a new one repeats, word for word or nearly."""

from typing import NamedTuple

import numpy as np

from focused import urls
from focused.crawl.judging.originals import Originals, Wording, shortened
from focused.records import Outcome, Page
from focused.relevance.documents import MAX_CHARS
from focused.store.pages import StoredPage
from focused.store.shingles import shingles
from focused.text import fingerprint, token_ids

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
    def __init__(self, originals: Originals) -> None:
        self._originals = originals

    def exact(self, found: int | None, key: int) -> Copy | None:
        """Takes the page's digest."""
        others = [other for other in self._originals.with_digest(found) if other.key != key] if found else []
        return Copy(others[0], f"the same text as {others[0].url}") if others else None

    def near(self, row: StoredPage, text: str, own: Wording) -> Copy | None:
        """The item that a page nearly repeats. If there is none, the page is indexed for those that follow."""
        candidates = self._originals.similar(row, own)
        if row.canonical_url:
            candidates.append(urls.key(row.canonical_url))
        for other in filter(None, map(self._originals.get, dict.fromkeys(candidates))):
            if other.key != row.key and other.outcome == Outcome.KEPT:
                theirs = self._originals.wording(other.key)
                if own.fields in (0, theirs.fields) and (shared := _shared(row, text, own, other, theirs)):
                    return Copy(other, f"{shared:.0%} of its text is in {other.url}")
        self._originals.index(row, own)
        return None


def _shared(row: StoredPage, text: str, own: Wording, other: StoredPage, theirs: Wording) -> float:
    """The share of a page's wording that the other has, or 0 if they are no copies."""
    both, sizes = len(np.intersect1d(own.runs, theirs.runs, assume_unique=True)), (len(own.runs), len(theirs.runs))
    if not both or both < _CONTAINED * min(sizes) or both < _RESEMBLANCE * (sum(sizes) - both):
        return 0.0
    # Pages of one site may share a template that dwarfs their content. Lines of its own make a page distinct.
    if urls.domain(row.host) == urls.domain(other.host):
        enough = _OWN_WORDS_UNDER_ONE_TITLE if row.title == other.title else _OWN_WORDS
        if _own_words(row.title, text, set(theirs.runs.tolist())) >= enough:
            return 0.0
    return both / len(own.runs)


def _own_words(title: str, text: str, theirs: set[int]) -> int:
    """The words on those lines of a page that have next to nothing in common with the other, less its heading."""
    count = 0
    for line in text[:MAX_CHARS].split("\n"):
        if line.strip() not in title:
            tokens = token_ids(line)
            runs = shortened(shingles(tokens)).tolist()
            count += len(tokens) * (sum(run in theirs for run in runs) < 0.4 * len(runs))
    return count
