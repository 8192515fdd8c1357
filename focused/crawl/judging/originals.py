"""The pages that a new one is compared with: those of the data folder, or for a worker, those of all workers."""

import json
import re
import sqlite3
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from focused.relevance.documents import MAX_CHARS
from focused.store.pages import PageStore, StoredPage
from focused.store.shingles import LOOKED_UP, ShingleIndex, shingles
from focused.text import Ids, fingerprint, token_ids

CANDIDATES = 2

_FEWEST_SHINGLES = 20
_ORIGIN = re.compile(r'"https?://[^/"]*')


def gist(fields: Mapping[str, Any]) -> str:
    """The same for the fields of two copies, though each has its own site in their addresses."""
    return _ORIGIN.sub('"', json.dumps(fields, sort_keys=True))


def shortened(runs: Ids) -> NDArray[np.uint32]:
    """Half of a shingle's bits are enough to compare two texts."""
    return (runs >> 32).astype(np.uint32)


class Wording(NamedTuple):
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
    def __init__(self, db: sqlite3.Connection) -> None:
        self._store, self._index = PageStore(db), ShingleIndex(db)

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
