"""Cuts again what a crawl stored before format 4, when all text was cut as English or Chinese."""

import re
import sqlite3

from focused.records import searched_values
from focused.storage.pages import PageStore
from focused.storage.shingles import ShingleIndex, distinct_shingles, sketch_of
from focused.text import HAN, MARKS, index_tokens, is_han, tokeniser

# A letter that is neither ASCII nor Chinese, a mark, or a sign as in "C#语言".
_MAY_DIFFER = re.compile(rf"[^\W\0-\x7f{HAN}]|[{MARKS}]|#[{HAN}]")


def is_cut_otherwise(text: str) -> bool:
    """Return whether an English or Chinese page with this text may have other tokens than it had before format 4."""
    return not text.isascii() and bool(_MAY_DIFFER.search(text))


def index_in_own_languages(db: sqlite3.Connection) -> None:
    """Make the index entries and the shingles of the items anew from their texts, where they differ."""
    store = PageStore(db)
    shingles = ShingleIndex(db)
    for number, keywords in db.execute("SELECT page, keywords FROM entries JOIN texts USING (page)").fetchall():
        row = store.by_id(number)
        language = tokeniser(row.language).language
        (anchors,) = db.execute("SELECT anchors FROM search WHERE rowid = ?", (number,)).fetchone()
        item = store.item(row)
        text = f"{item.text}\n{searched_values(item)}"
        if not (language or is_cut_otherwise(f"{item.title} {text} {anchors}")):
            continue
        # The other links' anchors are stored only as tokens, until the next link analysis. Pairs need no cutting.
        pairs = [token for token in anchors.split() if is_han(token)]
        others = [token for token in anchors.split() if not is_han(token)]
        parts = (item.title, text, " ".join([row.anchor, *others]), keywords)
        columns = [index_tokens(part, language) for part in parts]
        columns[2] = list(dict.fromkeys(columns[2] + pairs))
        update = "UPDATE search SET title = ?, text = ?, anchors = ?, keywords = ? WHERE rowid = ?"
        db.execute(update, (*map(" ".join, columns), number))
        db.execute("UPDATE entries SET cut_in = ? WHERE page = ?", (language, number))
        if row.copy_of is None:
            shingles.add(row.key, sketch_of(distinct_shingles(item.text)))


def forget_features(db: sqlite3.Connection) -> None:
    """Have the features of the pages in other languages made anew from their bodies, when they are next needed."""
    db.execute(
        """DELETE FROM page_features WHERE page IN (
            SELECT id FROM pages JOIN bodies ON page = id WHERE language NOT IN ('en', 'zh'))"""
    )
