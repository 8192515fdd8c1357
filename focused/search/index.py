"""Keeps the full-text index in step with the items. The caller owns the transaction."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from focused.relevance.background import commonness_in
from focused.relevance.vectors import Vocabulary
from focused.search.tokens import in_language
from focused.text import Ids, index_tokens, tokeniser, words

_INSERT = "INSERT INTO search (rowid, title, text, anchors, keywords) VALUES (?, ?, ?, ?, ?)"
# It steps from each language to the next in the column's index, where DISTINCT would read all of that.
_LANGUAGES = """WITH RECURSIVE found (language) AS (
        SELECT min(cut_in) FROM entries
        UNION ALL SELECT (SELECT min(cut_in) FROM entries WHERE cut_in > found.language) FROM found
        WHERE language IS NOT NULL)
    SELECT language FROM found WHERE language IS NOT NULL"""
_IN_LANGUAGES = "(SELECT cut_in FROM entries WHERE page = search.rowid) IN (SELECT value FROM json_each(?))"
_KEYWORDS = 10
_KEYWORD_CHARS = 1_500
_TOO_COMMON = 6.5
"""The `PageModel.commonness` from which a word is no keyword: 650 uses in a million."""


def keywords(title: str, text: str, commonness: Vocabulary, language: str = "") -> list[str]:
    """Return the words that a page's title and opening use most, against how common they are in the language."""
    token_id = tokeniser(language).token_id
    said = 2 * words(title, language) + words(text[:_KEYWORD_CHARS], language)
    found = [word for word in said if len(word) > 1 and not word[0].isdigit()]
    counts = Counter(map(token_id.__getitem__, found))
    spelling = {token_id[word]: word for word in reversed(found)}
    ids = np.fromiter(counts, np.int64)
    # An unlisted word is often a scrap that the segmenter made up, so it counts as only fairly rare.
    common = np.maximum(commonness_in(language, commonness, ids), 2.0)
    weights = np.log1p(list(counts.values())) ** 2 * (10 - common) * (common < _TOO_COMMON)
    return [spelling[int(ids[i])] for i in np.argsort(-weights, kind="stable")[:_KEYWORDS] if weights[i] > 0]


class Index:
    """Adds items to the full-text index, each cut in its own language, and finds those that match an expression."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(
        self,
        page: int,
        title: str,
        text: str,
        anchor: str,
        key_words: Sequence[str],
        values: str = "",
        language: str = "",
    ) -> None:
        """Index an item, replacing any earlier entry. Its fields' `values` are indexed with its text."""
        self.remove(page)
        language = tokeniser(language).language
        self._db.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", (page, len(text), " ".join(key_words), language))
        parts = (title, f"{text}\n{values}", anchor, " ".join(key_words))
        self._db.execute(_INSERT, (page, *(" ".join(index_tokens(part, language)) for part in parts)))

    def copy_from(self, other: "Index", number: int, page: int) -> None:
        """Take an item's entry from another index, where it has this number, without segmenting its text again."""
        for entry in other._db.execute("SELECT length, keywords, cut_in FROM entries WHERE page = ?", (number,)):
            self._db.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", (page, *entry))
        select = "SELECT title, text, anchors, keywords FROM search WHERE rowid = ?"
        for columns in other._db.execute(select, (number,)):
            self._db.execute(_INSERT, (page, *columns))

    def remove(self, page: int) -> None:
        self._db.execute("DELETE FROM entries WHERE page = ?", (page,))

    def set_anchors(self, page: int, anchors: Sequence[str]) -> None:
        """Set a page's incoming anchors, but only if they add a word, since FTS5 indexes the whole row again."""
        select = "SELECT cut_in, title, anchors FROM entries CROSS JOIN search ON search.rowid = page WHERE page = ?"
        for language, *known in self._db.execute(select, (page,)).fetchall():
            new = index_tokens(" ".join(anchors), language)
            if not set(new) <= set(" ".join(known).split()):
                self._db.execute("UPDATE search SET anchors = ? WHERE rowid = ?", (" ".join(new), page))

    def matching(self, expression: str) -> Ids:
        """Return the ids of the items that match an expression."""
        # One string crosses into Python many times faster than a row for each match.
        found = (
            self._db.execute(f"SELECT group_concat(rowid) FROM search WHERE {condition}", values).fetchone()[0]
            for condition, values in self._conditions(expression)
        )
        return np.fromstring(",".join(filter(None, found)), np.int64, sep=",")

    def scores(self, expression: str, pages: Sequence[int], weights: Sequence[float]) -> dict[int, float]:
        """Return the BM25 of those of these items that match, with a weight for each column."""
        found: dict[int, float] = {}
        for condition, values in self._conditions(expression):
            select = f"""SELECT rowid, -bm25(search, ?, ?, ?, ?) FROM search
                WHERE +rowid IN (SELECT value FROM json_each(?)) AND {condition}"""
            found.update(self._db.execute(select, (*weights, json.dumps(pages), *values)))
        return found

    def _conditions(self, expression: str) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Yield an SQL condition and its values for each way in which the items' languages cut an expression."""
        languages = defaultdict(list)
        for (language,) in self._db.execute(_LANGUAGES).fetchall():
            languages[in_language(expression, language)].append(language)
        for cut, sharing in languages.items():
            if len(languages) == 1:
                yield "search MATCH ?", (cut,)
            else:
                # German makes "plan" of "planes", which must not find that word in English.
                yield f"search MATCH ? AND {_IN_LANGUAGES}", (cut, json.dumps(sharing))

    def keywords_of(self, page: int) -> list[str]:
        row = self._db.execute("SELECT keywords FROM entries WHERE page = ?", (page,)).fetchone()
        return row[0].split() if row else []

    def recent_keywords(self, count: int) -> dict[str, list[str]]:
        """Return the keywords of each of the latest items, by its URL."""
        query = "SELECT url, keywords FROM entries JOIN pages ON id = page ORDER BY page DESC LIMIT ?"
        return {url: keywords.split() for url, keywords in self._db.execute(query, (count,))}

    def in_degree(self, page: int) -> int:
        row = self._db.execute("SELECT in_degree FROM ranks WHERE page = ?", (page,)).fetchone()
        return int(row[0]) if row else 0
