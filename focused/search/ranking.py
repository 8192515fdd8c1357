"""Orders the items that match a query: BM25 over the fields, times each item's standing, refined by verdicts."""

import json
import sqlite3
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from focused.search.catalogue import Catalogue
from focused.search.category_ranks import ranks_in
from focused.search.index import Index
from focused.search.query import Query
from focused.storage.details import lineage
from focused.text import Floats, Ids

FULLY_RANKED = 2_000
"""BM25 is worked out for this many matches: those in the title first, then those that stand best."""

_BM25 = "-bm25(search, 8.0, 1.0, 3.0, 3.0)"
_FEEDBACK_DEPTH = 100
_VOTERS = 10


def rank(
    db: sqlite3.Connection, catalogue: Catalogue, query: Query, verdicts: Mapping[int, bool]
) -> tuple[Ids, Floats, str | None]:
    """The ids of all matching items, best first; their ranks; and the category whose PageRank had its say."""
    ids = catalogue.rows["id"]
    keys = catalogue.rows["key"]
    allowed = catalogue.allowed(query) & ~np.isin(keys, [key for key, on_topic in verdicts.items() if not on_topic])
    if query.match:
        allowed &= np.isin(ids, _matching(db, query.match))
    elif query.excluded:
        allowed &= ~np.isin(ids, _matching(db, query.excluded))
    rows = np.flatnonzero(allowed)
    ids = ids[rows]
    standing = catalogue.standing[rows]
    match = _text_match(db, query, ids, standing) if query.match and len(ids) else np.ones(len(ids))
    category = _nearest_category(catalogue, query, rows, match)
    if category and (own := ranks_in(db, category, ids)) is not None:
        standing = catalogue.standing_by(own, rows)
    ranks = standing * match
    if (liked := np.isin(keys[rows], [key for key, on_topic in verdicts.items() if on_topic])).any():
        _favour_the_like(Index(db), ids, ranks, ids[liked])
    order = np.argsort(-ranks)
    return ids[order], ranks[order], category


def _nearest_category(catalogue: Catalogue, query: Query, rows: NDArray[np.intp], match: Floats) -> str | None:
    """The one that the best text matches are in. For a filter alone, the lowest that holds all that it lets by."""
    names = catalogue.categories
    if not (len(rows) and any(names)):
        return None
    numbers = catalogue.rows["category"][rows]
    if query.match:
        best = np.argpartition(-match, min(_VOTERS, len(rows)) - 1)[:_VOTERS]
        return names[int(np.bincount(numbers[best], match[best] ** 2).argmax())] or None
    if query.categories:
        lineages = [set(lineage(names[number])) for number in np.unique(numbers).tolist()]
        return max(set.intersection(*lineages), key=len, default=None)
    return None


def _text_match(db: sqlite3.Connection, query: Query, ids: Ids, standing: Floats) -> Floats:
    in_title = np.isin(ids, _matching(db, f"title: ({query.match})"))
    as_typed = in_title & bool(query.whole)
    # Each pass over a common word's matches counts, and for one word this one would say nothing new.
    if as_typed.any() and query.match != f"({query.whole})":
        as_typed = np.isin(ids, _matching(db, f"title: {query.whole}"))
    bonus = 1 + 0.5 * in_title + 1.0 * as_typed
    chosen = np.argpartition(-(bonus * standing), min(FULLY_RANKED, len(ids)) - 1)[:FULLY_RANKED]
    select = f"SELECT rowid, {_BM25} FROM search WHERE search MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"
    found, scores = zip(*db.execute(select, (query.match, json.dumps(ids[chosen].tolist()))), strict=True)
    match = np.zeros(len(ids))
    # FTS5 gives next to no weight to a word that most pages have, so only the ratio to the best means anything.
    match[np.searchsorted(ids, found)] = np.array(scores) / max(scores)
    return np.asarray((0.05 + match) * bonus)


def _favour_the_like(index: Index, ids: Ids, ranks: Floats, liked: Ids) -> None:
    """Matches that the user marked on topic rise, and with them the matches that share their keywords."""
    liked_words = {word for page in liked[:_FEEDBACK_DEPTH].tolist() for word in index.keywords_of(page)}
    for row in np.argsort(-ranks, kind="stable")[:_FEEDBACK_DEPTH].tolist():
        own = index.keywords_of(int(ids[row]))
        ranks[row] *= 1 + 0.25 * len(liked_words.intersection(own)) / max(len(own), 1)
    ranks[np.isin(ids, liked)] *= 1.25


def _matching(db: sqlite3.Connection, expression: str) -> Ids:
    # One string crosses into Python many times faster than a row for each match.
    (joined,) = db.execute("SELECT group_concat(rowid) FROM search WHERE search MATCH ?", (expression,)).fetchone()
    return np.fromstring(joined or "", np.int64, sep=",")
