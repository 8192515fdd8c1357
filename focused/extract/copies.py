"""Finds the page that a new one repeats, word for word or nearly."""

import json
import re
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from focused import urls
from focused.extract.identity import Identity, plain_title
from focused.extract.item import Extracted
from focused.reasons import Reason
from focused.records import Outcome, ParsedPage
from focused.storage.pages import PageStore, StoredPage
from focused.storage.shingles import (
    FEWEST_SHARED,
    ShingleIndex,
    distinct_shingles,
    shingle_language,
    shingles,
    sketch_of,
)
from focused.text import MAX_CHARS, Ids, fingerprint, token_ids

CANDIDATES = 2
_CONTAINED = 0.7
_RESEMBLANCE = 0.5
_OWN_WORDS = 12
_OWN_WORDS_UNDER_ONE_TITLE = 30

_ORIGIN = re.compile(r'"https?://[^/"]*')


def gist(fields: Mapping[str, Any]) -> str:
    """Return fields as JSON without the sites in their URLs, so that it is the same for two copies."""
    return _ORIGIN.sub('"', json.dumps(fields, sort_keys=True))


def shortened(runs: Ids) -> NDArray[np.uint32]:
    """Return the upper half of each shingle's bits, which is enough to compare two texts."""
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
    def of(cls, text: str, fields: Mapping[str, Any]) -> Self:
        distinct = distinct_shingles(text)
        return cls(np.unique(shortened(distinct)), sketch_of(distinct), fingerprint(gist(fields)) if fields else 0)


@dataclass
class Compared:
    """A page as it is compared with others. Its wording and its identity are worked out only when they are needed."""

    url: str
    headline: str
    page_title: str
    published: str | None
    text: str
    kind: str | None
    fields: Mapping[str, Any]
    has_parts: bool = False

    @classmethod
    def of_extracted(cls, url: str, extracted: Extracted, fields: Mapping[str, Any]) -> Self:
        metadata = extracted.metadata
        title = extracted.page_title
        return cls(url, metadata.title, title, metadata.published, extracted.text, extracted.kind, fields)

    @classmethod
    def of_item(cls, store: PageStore, row: StoredPage) -> Self:
        content = store.details.content(row.key)
        text = store.text(row.key) or ""
        fields = store.details.get(row.key).values
        return cls(
            row.url, row.title, content.page_title, row.published, text, content.kind, fields, bool(content.parts)
        )

    @cached_property
    def wording(self) -> Wording:
        return Wording.of(self.text, self.fields)

    @cached_property
    def identity(self) -> Identity:
        is_list = self.kind == "list"
        return Identity.of(self.url, self.headline, self.page_title, self.published, self.text, is_list, self.has_parts)


class Originals:
    """The pages that a new one is compared with: those of the data folder, or for a worker, of all workers."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._store = PageStore(db)
        self._index = ShingleIndex(db)
        self._db = db

    def get(self, key: int) -> StoredPage | None:
        return self._store.get(key)

    def with_digest(self, digest: int) -> list[StoredPage]:
        return self._store.with_digest(digest)

    def recent(self, host: str, count: int) -> list[StoredPage]:
        return self._store.recent(host, count)

    def wording(self, item: StoredPage) -> Wording:
        return Compared.of_item(self._store, item).wording

    def identity(self, item: StoredPage) -> Identity:
        return Compared.of_item(self._store, item).identity

    def titles_of_copies(self, item: StoredPage, row: StoredPage) -> list[str]:
        """Return the titles of a few copies of an item on the host of this page. A worker knows only its own."""
        query = "SELECT title FROM pages WHERE copy_of = ? AND host = ? AND key != ? AND outcome = ? LIMIT 5"
        return [title for (title,) in self._db.execute(query, (item.key, row.host, row.key, Outcome.COPY))]

    def similar(self, row: StoredPage, own: Compared, sketch: list[int]) -> list[int]:
        """Return the keys of the other pages that share the most of a page's sketch."""
        return self._index.similar(sketch, CANDIDATES, but=row.key)

    def index(self, row: StoredPage, own: Compared) -> None:
        self._index.add(row.key, own.wording.sketch)

    def index_under(self, key: int, sketch: list[int]) -> None:
        """Let an indexed page also be found by this sketch."""
        self._index.add(key, sketch)

    def note(self, row: StoredPage) -> None:
        """Do nothing, as the store has each page's outcome. A worker's subclass tells the other workers."""


def digest(page: ParsedPage, fields: Mapping[str, Any]) -> int | None:
    """Return a hash of a page's title, text and fields, or None if it has neither text nor fields."""
    text = page.whole_text + gist(fields) if fields else page.whole_text
    return fingerprint(f"{page.title}\n{text}") if text else None


def shown(page: ParsedPage) -> int:
    return fingerprint("\n".join([link.anchor for link in page.links]))


def exact_copy(originals: Originals, key: int, found: int | None) -> StoredPage | None:
    """Return another page with the digest that was `found`, if there is one."""
    return next((other for other in originals.with_digest(found) if other.key != key), None) if found else None


class Match(NamedTuple):
    """What a comparison with the stored pages has found."""

    original: StoredPage | None = None
    """The page that is repeated."""
    reason: str = ""
    same_text: StoredPage | None = None
    """A page that is repeated word for word. It need not be an item."""
    archives: tuple[StoredPage, ...] = ()
    """The lists among the items that may prove to be copies of the page."""


def compare(originals: Originals, row: StoredPage, own: Compared | None) -> Match:
    """Find the page that this one repeats. A kept page that repeats none is indexed for those to come.

    `own` is None for a page that has not been extracted.
    """
    same_digest = originals.with_digest(row.digest) if row.digest else []
    exact = next((other for other in same_digest if _is_same_page(originals, row, own, other)), None)
    if own is None or row.outcome != Outcome.KEPT or (exact and exact.outcome == Outcome.KEPT):
        return Match(exact, Reason.SAME_TEXT(url=exact.url), exact) if exact else Match()
    return _near_copy(originals, row._replace(copy_of=None), own)._replace(same_text=exact)


def _is_same_page(originals: Originals, row: StoredPage, own: Compared | None, other: StoredPage) -> bool:
    """Return whether two pages with one digest also agree in what their parsed texts leave out."""
    if other.key == row.key or (own and own.kind == "list" and other.shown != row.shown):
        return False
    if own is None or other.outcome != Outcome.KEPT:
        return True
    return own.identity.may_repeat(originals.identity(other), _on_one_site(row, other), same_text=True)


def _near_copy(originals: Originals, row: StoredPage, own: Compared) -> Match:
    siblings: dict[int, Identity] = {}
    archives = []
    for other in _candidates(originals, row, own, siblings):
        theirs = originals.identity(other)
        same_site = _on_one_site(row, other)
        if own.identity.may_repeat(theirs, same_site):
            shared = _shared(row, own, other, originals.wording(other))
            if shared and (same_site or not _has_other_reprint(originals, row, own, other)):
                return Match(other, Reason.SHARED_TEXT(share=shared, url=other.url))
        elif theirs.is_list and not own.identity.is_list:
            if _shared(row, own, other, originals.wording(other)):
                archives.append(other)
        elif same_site:
            siblings[other.key] = theirs
    originals.index(row, own)
    if siblings:
        for key, identity in (siblings | {row.key: own.identity}).items():
            originals.index_under(key, _name_sketch(row, identity))
    return Match(archives=tuple(archives))


def _candidates(
    originals: Originals, row: StoredPage, own: Compared, siblings: Mapping[int, Identity]
) -> Iterator[StoredPage]:
    """Yield the items that a page may repeat. The caller fills `siblings` with those of its site that differ."""
    seen = {row.key}

    def items(keys: list[int]) -> Iterator[StoredPage]:
        for key in keys:
            other = None if key in seen else originals.get(key)
            seen.add(key)
            if other and other.outcome == Outcome.KEPT:
                yield other

    yield from items(originals.similar(row, own, own.wording.sketch))
    if row.canonical_url:
        yield from items([urls.key(row.canonical_url)])
    if siblings:
        # Among many pages in one wording, shingles can't pick the one that is repeated.
        yield from items(originals.similar(row, own, _name_sketch(row, own.identity)))


def _name_sketch(row: StoredPage, identity: Identity) -> list[int]:
    """Return a sketch that finds the pages of this site with this headline and these numbers."""
    name = f"{urls.domain(row.host)} {identity.name()}"
    return [fingerprint(f"{name} {number}") for number in range(FEWEST_SHARED)]


def _on_one_site(row: StoredPage, other: StoredPage) -> bool:
    return urls.domain(row.host) == urls.domain(other.host)


def _has_other_reprint(originals: Originals, row: StoredPage, own: Compared, item: StoredPage) -> bool:
    """Return whether another page of this site, with another title, is the item's reprint already.

    A shop's eight products may share their description with one page of the maker's.
    """
    title = plain_title(own.page_title)
    others = map(plain_title, originals.titles_of_copies(item, row))
    return any(not (title.startswith(f"{other} ") or f"{other} ".startswith(f"{title} ")) for other in others)


def _shared(row: StoredPage, page: Compared, other: StoredPage, theirs: Wording) -> float:
    """Return the share of a page's wording that the other has, or 0 if they are no copies."""
    own = page.wording
    if own.fields not in (0, theirs.fields):
        return 0.0
    both = len(np.intersect1d(own.runs, theirs.runs, assume_unique=True))
    sizes = (len(own.runs), len(theirs.runs))
    if not both or both < _CONTAINED * min(sizes) or both < _RESEMBLANCE * (sum(sizes) - both):
        return 0.0
    # Pages of one site may share a template that dwarfs their content. Lines of its own make a page distinct.
    if _on_one_site(row, other):
        enough = _OWN_WORDS_UNDER_ONE_TITLE if other.title in row.title else _OWN_WORDS
        if _own_words(row.title, page.text, set(theirs.runs.tolist())) >= enough:
            return 0.0
    return both / len(own.runs)


def _own_words(title: str, text: str, theirs: set[int]) -> int:
    """Count the words on those lines of a page, besides its heading, that the other page all but lacks."""
    count = 0
    language = shingle_language(text[:MAX_CHARS])
    for line in text[:MAX_CHARS].split("\n"):
        if line.strip() not in title:
            tokens = token_ids(line, language)
            runs = shortened(shingles(tokens)).tolist()
            count += len(tokens) * (sum(run in theirs for run in runs) < 0.4 * len(runs))
    return count
