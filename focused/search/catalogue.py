"""The facts that filter and rank items, as arrays, so that a query with many matches reads no row for most of them."""

import sqlite3
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from focused import urls
from focused.search.query import Query
from focused.storage.details import covered
from focused.text import Floats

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
    SELECT id, key, host, language, coalesce(category, ''), coalesce(published, substr(fetched_at, 1, 19)),
        published IS NOT NULL, score, topic_rank, (pagerank + host_rank) / 2,
        (SELECT count(*) FROM pages c WHERE c.copy_of = pages.key), length
    FROM entries JOIN pages ON id = entries.page LEFT JOIN ranks ON ranks.page = id
        LEFT JOIN item_categories ON item_categories.page = id
    WHERE entries.page > ? ORDER BY 1"""


class Catalogue:
    def __init__(self) -> None:
        self.rows: NDArray[np.void] = np.zeros(0, _ROW)
        self.standing: Floats = np.zeros(0)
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
                *rest,
            )
            for page, key, host, language, category, *rest in db.execute(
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
        self.standing = self.standing_by(rows["topic_rank"], slice(None))

    def standing_by(self, topic_ranks: Floats, rows: NDArray[np.intp] | slice) -> Floats:
        """The standing of some rows, were these their topic-sensitive ranks."""
        authority = np.nan_to_num(_authority(topic_ranks, self.rows["general_rank"][rows]))
        # A page too new to have been ranked counts as typical, and one below that loses nothing.
        votes = np.log(np.maximum(authority / self._typical, 1)) + np.log1p(self.rows["copies"][rows])
        return np.asarray(self._merit[rows] + 0.06 * np.minimum(votes, 4))

    @property
    def categories(self) -> list[str]:
        """By the numbers that the rows hold; "" stands for none."""
        return list(self._categories)

    def allowed(self, query: Query) -> NDArray[np.bool_]:
        allowed = np.ones(len(self.rows), bool)
        for sites, languages, categories, wanted in (
            (query.sites, query.languages, query.categories, True),
            (query.not_sites, query.not_languages, query.not_categories, False),
        ):
            if sites:
                allowed &= (
                    self._among("host", (n for host, n in self._hosts.items() if urls.within(host, sites))) == wanted
                )
            if languages:
                allowed &= (
                    self._among("language", (self._languages.get(language, -1) for language in languages)) == wanted
                )
            if categories:
                paths = covered(categories, self._categories.keys() - {""})
                allowed &= self._among("category", map(self._categories.__getitem__, paths)) == wanted
        if query.after:
            allowed &= self.rows["date"] >= np.datetime64(query.after.replace(tzinfo=None))
        if query.before:
            allowed &= self.rows["date"] < np.datetime64(query.before.replace(tzinfo=None))
        return allowed

    def _among(self, column: str, numbers: Iterable[int]) -> NDArray[np.bool_]:
        return np.isin(self.rows[column], list(numbers))


def _authority(topic_ranks: Floats, general_ranks: Floats) -> Floats:
    return _TOPICAL_SHARE * topic_ranks + (1 - _TOPICAL_SHARE) * general_ranks
