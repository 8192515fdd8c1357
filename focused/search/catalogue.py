"""The facts that filter and rank items, as arrays, so that a query with many matches reads no row for most of them."""

import sqlite3
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from focused import urls
from focused.search.query import Query
from focused.text import Floats

_SUBSTANTIAL = 300
_HALF_LIFE = 365.0
_ROW = np.dtype(
    [
        ("id", "i8"),
        ("key", "i8"),
        ("host", "i4"),
        ("language", "i4"),
        ("day", "M8[D]"),
        ("dated", "?"),
        ("score", "f4"),
        ("authority", "f4"),
        ("copies", "i4"),
        ("length", "i4"),
    ]
)
_SELECT = """
    SELECT id, key, host, language, coalesce(published, substr(fetched_at, 1, 10)), published IS NOT NULL, score,
        0.6 * topic_rank + 0.2 * pagerank + 0.2 * host_rank, (SELECT count(*) FROM pages c WHERE c.copy_of = pages.key),
        length
    FROM entries JOIN pages ON id = entries.page LEFT JOIN ranks ON ranks.page = id WHERE entries.page > ? ORDER BY 1"""


class Catalogue:
    def __init__(self) -> None:
        self.rows: NDArray[np.void] = np.zeros(0, _ROW)
        self.standing: Floats = np.zeros(0)
        """What an item's text match is multiplied by: its topic score, substance, authority, copies and freshness."""
        self._hosts: dict[str, int] = {}
        self._languages: dict[str, int] = {}
        self._edition: object = None

    def update(self, db: sqlite3.Connection, edition: object) -> None:
        """Take in new items. A new `edition` says that older ones have changed too."""
        if edition != self._edition:
            self.rows, self._edition = self.rows[:0], edition
        new = [
            (
                page,
                key,
                self._hosts.setdefault(host, len(self._hosts)),
                self._languages.setdefault(language, len(self._languages)),
                *rest,
            )
            for page, key, host, language, *rest in db.execute(
                _SELECT, (int(self.rows["id"][-1]) if len(self.rows) else 0,)
            )
        ]
        if new:
            self.rows = np.concatenate([self.rows, np.array(new, _ROW)])
            self.standing = self._standing()

    def _standing(self) -> Floats:
        rows = self.rows
        ranked = ~np.isnan(rows["authority"])
        typical = float(np.median(rows["authority"][ranked])) if ranked.any() else 1.0
        # A page too new to have been ranked counts as typical, and one below that loses nothing.
        authority = np.log(np.maximum(np.nan_to_num(rows["authority"]) / max(typical, 1e-9), 1))
        newest = rows["day"][rows["dated"]].max() if rows["dated"].any() else rows["day"].max()
        freshness = np.where(
            rows["dated"], 0.5 ** (np.maximum((newest - rows["day"]).astype(np.float64), 0) / _HALF_LIFE), 0.5
        )
        # BM25 favours short texts, and so would put a near-empty section page above its articles.
        substance = np.minimum(rows["length"] / _SUBSTANTIAL, 1)
        return np.asarray(
            1
            + 0.3 * substance
            + 0.3 * rows["score"]
            + 0.06 * np.minimum(authority + np.log1p(rows["copies"]), 4)
            + 0.15 * freshness
        )

    def allowed(self, query: Query) -> NDArray[np.bool_]:
        allowed = np.ones(len(self.rows), bool)
        for sites, languages, wanted in (
            (query.sites, query.languages, True),
            (query.not_sites, query.not_languages, False),
        ):
            if sites:
                allowed &= (
                    self._among("host", (n for host, n in self._hosts.items() if urls.within(host, sites))) == wanted
                )
            if languages:
                allowed &= (
                    self._among("language", (self._languages.get(language, -1) for language in languages)) == wanted
                )
        if query.after:
            allowed &= self.rows["day"] >= np.datetime64(query.after)
        if query.before:
            allowed &= self.rows["day"] < np.datetime64(query.before)
        return allowed

    def _among(self, column: str, numbers: Iterable[int]) -> NDArray[np.bool_]:
        return np.isin(self.rows[column], list(numbers))
