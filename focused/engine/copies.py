"""Finds the page that a new one repeats, word for word or nearly."""

import json
import re
import sqlite3
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from focused import urls
from focused.models.documents import MAX_CHARS
from focused.records import Outcome, Page
from focused.storage.pages import PageStore, StoredPage
from focused.storage.shingles import LOOKED_UP, ShingleIndex, shingles
from focused.text import Ids, fingerprint, token_ids

CANDIDATES = 2
_CONTAINED = 0.7
_RESEMBLANCE = 0.5
_OWN_WORDS = 12
_OWN_WORDS_UNDER_ONE_TITLE = 30

_FEWEST_SHINGLES = 20
_ORIGIN = re.compile(r'"https?://[^/"]*')


def gist(fields: Mapping[str, Any]) -> str:
    """The same for the fields of two copies, though each has its own site in their addresses."""
    return _ORIGIN.sub('"', json.dumps(fields, sort_keys=True))


def shortened(runs: Ids) -> NDArray[np.uint32]:
    """Half of a shingle's bits are enough to compare two texts."""
    return (runs >> 32).astype(np.uint32)


class Wording(NamedTuple):
    """What is compared of two texts."""

    runs: NDArray[np.uint32]
    """The distinct shingles, shortened."""
    sketch: list[int]
    """The smallest shingles, in order. A very short text has none."""
    fields: int
    """A hash of the fields of a data pattern, or 0."""

    @classmethod
    def of(cls, tokens: Ids, fields: Mapping[str, Any]) -> Self:
        distinct = np.unique(shingles(tokens))
        sketch = distinct[:LOOKED_UP].tolist() if len(distinct) >= _FEWEST_SHINGLES else []
        return cls(np.unique(shortened(distinct)), sketch, fingerprint(gist(fields)) if fields else 0)

    @classmethod
    def of_item(cls, store: PageStore, key: int) -> Self:
        return cls.of(token_ids((store.text(key) or "")[:MAX_CHARS]), store.details.get(key).fields)


class Originals:
    """The pages that a new one is compared with: those of the data folder, or for a worker, of all workers."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._store = PageStore(db)
        self._index = ShingleIndex(db)

    def get(self, key: int) -> StoredPage | None:
        return self._store.get(key)

    def with_digest(self, digest: int) -> list[StoredPage]:
        return self._store.with_digest(digest)

    def recent(self, host: str, count: int) -> list[StoredPage]:
        return self._store.recent(host, count)

    def wording(self, key: int) -> Wording:
        return Wording.of_item(self._store, key)

    def similar(self, row: StoredPage, wording: Wording) -> list[int]:
        """The keys of the other pages that a page is most likely to repeat."""
        return self._index.similar(wording.sketch, CANDIDATES, but=row.key)

    def index(self, row: StoredPage, wording: Wording) -> None:
        self._index.add(row.key, wording.sketch)

    def note(self, row: StoredPage) -> None:
        """Hears how each page was judged. The store has that anyway."""


def digest(page: Page, fields: Mapping[str, Any]) -> int | None:
    """Pages with the same text are no copies if their fields differ."""
    text = page.whole_text + gist(fields) if fields else page.whole_text
    return fingerprint(f"{page.title}\n{text}") if text else None


def shown(page: Page) -> int:
    return fingerprint("\n".join([link.anchor for link in page.links]))


def exact_copy(originals: Originals, key: int, found: int | None) -> StoredPage | None:
    """Another page with the digest that was `found`."""
    return next((other for other in originals.with_digest(found) if other.key != key), None) if found else None


def near_copy(originals: Originals, row: StoredPage, text: str, own: Wording) -> tuple[StoredPage | None, float]:
    """The item that a page nearly repeats, and how much of it. If there is none, it is indexed for those to come."""
    candidates = originals.similar(row, own)
    if row.canonical_url:
        candidates.append(urls.key(row.canonical_url))
    for other in filter(None, map(originals.get, dict.fromkeys(candidates))):
        if other.key != row.key and other.outcome == Outcome.KEPT:
            theirs = originals.wording(other.key)
            if own.fields in (0, theirs.fields) and (shared := _shared(row, text, own, other, theirs)):
                return other, shared
    originals.index(row, own)
    return None, 0.0


def _shared(row: StoredPage, text: str, own: Wording, other: StoredPage, theirs: Wording) -> float:
    """The share of a page's wording that the other has, or 0 if they are no copies."""
    both = len(np.intersect1d(own.runs, theirs.runs, assume_unique=True))
    sizes = (len(own.runs), len(theirs.runs))
    if not both or both < _CONTAINED * min(sizes) or both < _RESEMBLANCE * (sum(sizes) - both):
        return 0.0
    # Pages of one site may share a template that dwarfs their content. Lines of its own make a page distinct.
    if urls.domain(row.host) == urls.domain(other.host):
        enough = _OWN_WORDS_UNDER_ONE_TITLE if other.title in row.title else _OWN_WORDS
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
