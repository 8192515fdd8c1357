"""Orders the items that match a query: BM25 over the fields, times each item's static score, refined by verdicts."""

import sqlite3
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from focused import urls
from focused.errors import about_the_request
from focused.records import KINDS
from focused.search.filters import Filters
from focused.search.index import Index
from focused.search.names import inside_longer_names
from focused.search.query_parser import Query
from focused.search.questions import have_enough
from focused.storage.details import DetailStore, covered, lineage, warn_of_no_kinds
from focused.text import Floats, Ids, is_unspaced

_SUBSTANTIAL = 300
_HALF_LIFE = np.timedelta64(365, "D")
_TOPICAL_SHARE = 0.6
_ROW = np.dtype(
    [
        ("id", "i8"),
        ("key", "i8"),
        ("host", "i4"),
        ("language", "i4"),
        ("category", "i4"),
        ("kind", "i1"),
        ("date", "M8[s]"),
        ("dated", "?"),
        ("score", "f4"),
        ("topic_rank", "f4"),
        ("general_rank", "f4"),
        ("copies", "i4"),
        ("length", "i4"),
    ]
)
_SELECT = """
    SELECT id, key, host, language, coalesce(category, ''), kind, coalesce(published, substr(fetched_at, 1, 19)),
        published IS NOT NULL, score, topic_rank, (pagerank + host_rank) / 2,
        (SELECT count(*) FROM pages c WHERE c.copy_of = pages.key), length
    FROM entries JOIN pages ON id = entries.page LEFT JOIN ranks ON ranks.page = id
        LEFT JOIN item_categories ON item_categories.page = id
        LEFT JOIN item_content ON item_content.page = id
    WHERE entries.page > ? ORDER BY 1"""
FULLY_RANKED = 2_000
"""The number of matches that get a BM25 score: title matches first, then those with the best static score."""

_COLUMN_WEIGHTS = (8.0, 1.0, 3.0, 3.0)
_FEEDBACK_DEPTH = 100
_NAMES_DEPTH = 300
_VOTERS = 10
_NO_KIND = -1


class Catalogue:
    """Holds in arrays what filters and ranks the items, so that a query reads no row for most of its matches."""

    def __init__(self) -> None:
        self.rows: NDArray[np.void] = np.zeros(0, _ROW)
        self.static_scores: Floats = np.zeros(0)
        """What an item's text match is multiplied by: its topic score, substance, authority, copies and freshness."""
        self._hosts: dict[str, int] = {}
        self._languages: dict[str, int] = {}
        self._categories: dict[str, int] = {}
        self._merit: Floats = np.zeros(0)
        self._typical = 1.0
        self._edition: object = None

    def update(self, db: sqlite3.Connection, edition: object) -> None:
        """Take in new items. A new `edition` says that older ones have changed too."""
        if edition != self._edition:
            self.rows = self.rows[:0]
            self._categories = {}
            self._edition = edition
        new = [
            (
                page,
                key,
                self._hosts.setdefault(host, len(self._hosts)),
                self._languages.setdefault(language, len(self._languages)),
                self._categories.setdefault(category, len(self._categories)),
                KINDS.index(kind) if kind in KINDS else _NO_KIND,
                *rest,
            )
            for page, key, host, language, category, kind, *rest in db.execute(
                _SELECT, (int(self.rows["id"][-1]) if len(self.rows) else 0,)
            )
        ]
        if new:
            self.rows = np.concatenate([self.rows, np.array(new, _ROW)])
            self._weigh()

    def _weigh(self) -> None:
        rows = self.rows
        dates = self.rows["date"]
        authority = _authority(rows["topic_rank"], rows["general_rank"])
        ranked = ~np.isnan(authority)
        self._typical = max(float(np.median(authority[ranked])), 1e-9) if ranked.any() else 1.0
        newest = dates[rows["dated"]].max() if rows["dated"].any() else dates.max()
        freshness = np.where(rows["dated"], 0.5 ** np.maximum((newest - dates) / _HALF_LIFE, 0), 0.5)
        # BM25 favours short texts, and so would put a near-empty section page above its articles.
        substance = np.minimum(rows["length"] / _SUBSTANTIAL, 1)
        self._merit = 1 + 0.3 * substance + 0.3 * rows["score"] + 0.15 * freshness
        self.static_scores = self.static_scores_by(rows["topic_rank"], slice(None))

    def static_scores_by(self, topic_ranks: Floats, rows: NDArray[np.intp] | slice) -> Floats:
        """Return the static scores that some rows would have with these topic-sensitive ranks."""
        authority = np.nan_to_num(_authority(topic_ranks, self.rows["general_rank"][rows]))
        # A page too new to have been ranked counts as typical, and one below that loses nothing.
        votes = np.log(np.maximum(authority / self._typical, 1)) + np.log1p(self.rows["copies"][rows])
        return np.asarray(self._merit[rows] + 0.06 * np.minimum(votes, 4))

    @property
    def categories(self) -> list[str]:
        """The categories, indexed by the numbers that the rows hold. "" stands for none."""
        return list(self._categories)

    def allowed(self, filters: Filters) -> NDArray[np.bool_]:
        allowed = np.ones(len(self.rows), bool)
        for sites, languages, categories, kinds, wanted in (
            (filters.sites, filters.languages, filters.categories, filters.kinds, True),
            (filters.not_sites, filters.not_languages, filters.not_categories, filters.not_kinds, False),
        ):
            if sites:
                hosts = (number for host, number in self._hosts.items() if urls.within(host, sites))
                allowed &= self._among("host", hosts) == wanted
            if languages:
                allowed &= self._among("language", (self._languages.get(code, -1) for code in languages)) == wanted
            if categories:
                with about_the_request():
                    paths = covered(categories, self._categories.keys() - {""})
                allowed &= self._among("category", map(self._categories.__getitem__, paths)) == wanted
            if kinds:
                allowed &= self._among("kind", map(KINDS.index, kinds)) == wanted
        if filters.kinds:
            warn_of_no_kinds(int(self._among("kind", [_NO_KIND]).sum()))
        if filters.after:
            allowed &= self.rows["date"] >= np.datetime64(filters.after.replace(tzinfo=None))
        if filters.before:
            allowed &= self.rows["date"] < np.datetime64(filters.before.replace(tzinfo=None))
        return allowed

    def _among(self, column: str, numbers: Iterable[int]) -> NDArray[np.bool_]:
        return np.isin(self.rows[column], list(numbers))


def _authority(topic_ranks: Floats, general_ranks: Floats) -> Floats:
    return _TOPICAL_SHARE * topic_ranks + (1 - _TOPICAL_SHARE) * general_ranks


def rank(
    db: sqlite3.Connection, catalogue: Catalogue, query: Query, allowed: NDArray[np.bool_], verdicts: Mapping[int, bool]
) -> tuple[Ids, Floats, str | None]:
    """Return the ids of the allowed matches, best first, their ranks, and the category whose PageRank was used."""
    ids = catalogue.rows["id"]
    keys = catalogue.rows["key"]
    allowed = allowed & query.has_words
    if query.is_question:
        allowed &= have_enough(db, ids, query.telling)
    elif query.match:
        allowed &= np.isin(ids, Index(db).matching(query.match))
    elif query.excluded:
        allowed &= ~np.isin(ids, Index(db).matching(query.excluded))
    rows = np.flatnonzero(allowed)
    ids = ids[rows]
    static_scores = catalogue.static_scores[rows]
    match = _text_match(db, query, ids, static_scores) if query.match and len(ids) else np.ones(len(ids))
    category = _nearest_category(catalogue, query, rows, match)
    if category and (own := ranks_in(db, category, ids)) is not None:
        static_scores = catalogue.static_scores_by(own, rows)
    ranks = static_scores * match
    if (liked := np.isin(keys[rows], [key for key, on_topic in verdicts.items() if on_topic])).any():
        _apply_feedback(Index(db), ids, ranks, ids[liked])
    # Where words are typed without spaces, only this tells a name from its parts.
    if len(ids) and query.whole and " " not in query.plain and any(map(is_unspaced, query.plain)):
        holds_it = np.isin(ids, Index(db).matching(f"{{title text}}: {query.whole}"))
        best = np.argsort(-ranks * holds_it)[: min(FULLY_RANKED, int(holds_it.sum()))]
        says_it = holds_it & ~np.isin(ids, DetailStore(db).only_in_captions(query.plain, ids[best].tolist()))
        inside = inside_longer_names(db, query.plain, ids[best[:_NAMES_DEPTH]].tolist())
        for tier in (holds_it, says_it, says_it & ~np.isin(ids, inside)):
            ranks = ranks + tier * ranks[~tier].max(initial=0)
    order = np.argsort(-ranks)
    return ids[order], ranks[order], category


def _nearest_category(catalogue: Catalogue, query: Query, rows: NDArray[np.intp], match: Floats) -> str | None:
    """Return the category of the best text matches or, for a filter alone, the lowest that holds all its items."""
    names = catalogue.categories
    if not (len(rows) and any(names)):
        return None
    numbers = catalogue.rows["category"][rows]
    if query.match:
        best = np.argpartition(-match, min(_VOTERS, len(rows)) - 1)[:_VOTERS]
        return names[int(np.bincount(numbers[best], match[best] ** 2).argmax())] or None
    if query.filters.categories:
        lineages = [set(lineage(names[number])) for number in np.unique(numbers).tolist()]
        return max(set.intersection(*lineages), key=len, default=None)
    return None


def _text_match(db: sqlite3.Connection, query: Query, ids: Ids, static_scores: Floats) -> Floats:
    in_title = np.isin(ids, Index(db).matching(f"title: ({query.match})"))
    as_typed = in_title & bool(query.whole)
    # Each pass over a common word's matches counts, and for one word this one would say nothing new.
    if as_typed.any() and query.match != f"({query.whole})":
        as_typed = np.isin(ids, Index(db).matching(f"title: {query.whole}"))
    bonus = 1 + 0.5 * in_title + 1.0 * as_typed
    chosen = np.argpartition(-(bonus * static_scores), min(FULLY_RANKED, len(ids)) - 1)[:FULLY_RANKED]
    found, scores = zip(*Index(db).scores(query.match, ids[chosen].tolist(), _COLUMN_WEIGHTS).items(), strict=True)
    match = np.zeros(len(ids))
    # FTS5 gives next to no weight to a word that most pages have, so only the ratio to the best means anything.
    match[np.searchsorted(ids, found)] = np.array(scores) / max(scores)
    return np.asarray((0.05 + match) * bonus)


def _apply_feedback(index: Index, ids: Ids, ranks: Floats, liked: Ids) -> None:
    """Raise the ranks of the matches that the user marked on topic, and of those that share their keywords."""
    liked_words = {word for page in liked[:_FEEDBACK_DEPTH].tolist() for word in index.keywords_of(page)}
    for row in np.argsort(-ranks, kind="stable")[:_FEEDBACK_DEPTH].tolist():
        own = index.keywords_of(int(ids[row]))
        ranks[row] *= 1 + 0.25 * len(liked_words.intersection(own)) / max(len(own), 1)
    ranks[np.isin(ids, liked)] *= 1.25


def ranks_in(db: sqlite3.Connection, category: str, ids: Ids) -> Floats | None:
    """Return a category's ranks for these sorted ids, or None before the category has been analysed."""
    for path in lineage(category):
        if row := db.execute("SELECT pages, ranks FROM category_ranks WHERE category = ?", (path,)).fetchone():
            pages = np.frombuffer(row[0], np.int64)
            ranks = np.zeros(len(ids))
            position = np.minimum(np.searchsorted(ids, pages), len(ids) - 1)
            present = ids[position] == pages
            ranks[position[present]] = np.frombuffer(row[1], np.float32)[present]
            return ranks
    return None
