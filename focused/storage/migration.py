"""Creates a crawl's tables, and migrates the crawls of earlier formats to the current format.

No other module knows what an older format looked like. A new table needs only its statement in a schema.sql, and so
does a new column, if it comes last and has a default. Rows that have to be rewritten need a function in `_STEPS`.
"""

import io
import json
import sqlite3
import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from importlib.resources import files
from typing import Any

import numpy as np

from focused import urls
from focused.storage.reason_migration import store_reasons_as_codes
from focused.storage.stamps import verdict_stamp
from focused.storage.token_migration import forget_features, index_in_own_languages
from focused.text import fingerprint

FORMAT = 4
"""Stored as the database's `user_version`, which formats 1 and 2 left at 0, and in crawl.json."""

AS_STAMPED = "as stamped"
"""Stands for what a migrated crawl's items were settled by, which only its pages' stamps tell."""

SCHEMA = "".join(
    files("focused").joinpath(f"{part}/schema.sql").read_text() for part in ("frontier", "storage", "search")
)

_SIGNALS = 29
"""The number of the link model's signals in this format. The first releases had only the first 25."""
_LESSON_HEAD = struct.Struct("<16sI8s")  # The number in the middle counts the signals that follow the head.


def create_tables(db: sqlite3.Connection) -> None:
    """Create the tables that a new database, or one of the current format, lacks."""
    db.executescript(f"BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT;")


def is_outdated(db: sqlite3.Connection) -> bool:
    """Return whether the database holds pages in an older format."""
    has_tables = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'pages'").fetchone() is not None
    return has_tables and _format_of(db) < FORMAT


def _format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Bring an outdated database to the current format, in one transaction that the caller commits."""
    db.executescript(f"BEGIN IMMEDIATE; {''.join(_new_columns(db))} {SCHEMA}")
    for number in range(max(_format_of(db) + 1, min(_STEPS)), FORMAT + 1):
        for step in _STEPS[number]:
            step(db)
    db.execute(f"PRAGMA user_version = {FORMAT}")


def _new_columns(db: sqlite3.Connection) -> Iterator[str]:
    """Yield the statements that add the columns which the database's tables lack."""
    columns = """SELECT t.name, c.name, c.type, c."notnull", c.dflt_value
        FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.sql LIKE 'CREATE TABLE%' ORDER BY t.name, c.cid"""
    present = {(table, column) for table, column, *_ in db.execute(columns)}
    tables = {table for table, _ in present}
    with closing(sqlite3.connect(":memory:")) as current:
        create_tables(current)
        for table, column, kind, required, default in current.execute(columns):
            if table in tables and (table, column) not in present:
                yield f"ALTER TABLE {table} ADD {column} {kind} {'NOT NULL' * required} DEFAULT {default or 'NULL'};"


def _log_items_as_added(db: sqlite3.Connection) -> None:
    """Log each item of format 1, which had no log of changes, as added when it was fetched."""
    db.execute(
        """INSERT OR IGNORE INTO changes SELECT key, url, strftime('%s', fetched_at), strftime('%s', fetched_at), NULL
            FROM pages WHERE outcome = 'kept'"""
    )


def _stamp_pages(db: sqlite3.Connection) -> None:
    """Stamp each page with what the whole crawl was judged by, so that only pages that were out of date are stale."""
    facts = {}
    for name in ("judged by", "judged before verdicts", "labelled"):
        facts[name] = next(db.execute("SELECT value FROM facts WHERE name = ?", (name,)), [""])[0]
        db.execute("DELETE FROM facts WHERE name = ?", (name,))
    model, brace, rules = facts["judged by"].partition(" {")
    samples = facts["judged before verdicts"].partition(" ")[0]
    versions = [fingerprint(text) if text else 0 for text in (model, brace.strip() + rules, samples)]
    db.execute("REPLACE INTO page_stamps (page, model, rules, samples) SELECT id, ?, ?, ? FROM pages", versions)
    for on_topic in (True, False):
        for by_user, who in ((True, "you"), (False, "%the teacher, a language model,")):
            db.execute(
                "UPDATE page_stamps SET verdict = ? WHERE page IN (SELECT id FROM pages WHERE reason LIKE ?)",
                (verdict_stamp(on_topic, by_user), f"{who} marked it {'on' if on_topic else 'off'} topic"),
            )
    # The copy of a page that was marked off topic has its reason, but no verdict of its own.
    db.execute(
        "UPDATE page_stamps SET verdict = 0 WHERE page IN (SELECT id FROM pages WHERE copy_of AND outcome != 'kept')"
    )
    db.execute("CREATE TABLE IF NOT EXISTS outdated_pages (key INTEGER PRIMARY KEY)")
    db.execute(
        "UPDATE page_stamps SET extractor = 0 WHERE page IN (SELECT id FROM pages JOIN outdated_pages USING (key))"
    )
    db.execute("DROP TABLE outdated_pages")


def _settle_items(db: sqlite3.Connection) -> None:
    """Have the items stay as they are until the user changes something, although today's model may judge otherwise."""
    db.execute("INSERT OR IGNORE INTO facts (name, value) VALUES ('settled by', ?)", (AS_STAMPED,))


def _drop_rounds(db: sqlite3.Connection) -> None:
    """Drop what format 2's last round made of each page. A page's own row has its score, and a round starts anew."""
    db.execute("DROP TABLE IF EXISTS page_rounds")


def _mark_stripped_pages(db: sqlite3.Connection) -> None:
    """Have the pages extracted again from which format 2 took every repeated line, and not only the template."""
    db.execute(
        """UPDATE page_stamps SET extractor = 0
            WHERE page IN (SELECT id FROM pages WHERE outcome IN ('kept', 'part', 'copy', 'empty'))
                AND page IN (SELECT page FROM page_lines) AND page NOT IN (SELECT page FROM page_templates)"""
    )


def _give_items_content(db: sqlite3.Connection) -> None:
    """Give a row of `item_content` to the items that have only a title and a text."""
    db.execute(
        """INSERT OR IGNORE INTO item_content
            SELECT id, NULL, json_object('page_title', title) FROM pages JOIN texts ON page = id"""
    )


def _record_seeds(db: sqlite3.Connection) -> None:
    """Record which seeds the topic named, so that one that is taken out of it is no longer fetched."""
    facts = dict(db.execute("SELECT name, value FROM facts"))
    # A worker's folder lacks what the others know of their seeds. The migration of Redis records those.
    if "member of" not in facts:
        db.executemany("INSERT INTO facts (name, value) VALUES (?, ?)", seed_facts(db, facts).items())


def seed_facts(db: sqlite3.Connection, facts: Mapping[str, Any]) -> dict[str, str]:
    """Return the facts that mark the topic's seeds as listed, for a crawl with these facts that recorded no seeds."""
    # A mined page and a spider's start URL look just like a seed.
    if facts.get("spider") or any(name.startswith(("seed ", "mined ")) for name in facts):
        return {}
    hits = {key for name, search in facts.items() if name.startswith("query ") for key in json.loads(search)[4]}
    # A spider's own requests have no evidence.
    query = "SELECT via, url FROM urls WHERE kind = 0 AND depth = 0 AND parent IS NULL AND length(evidence) > 0"
    starts = [via.partition(" ")[0] or url for via, url in db.execute(query)]
    unpushed = [urls.key(url) for url in starts if f"pushed {urls.origin(url)}/" not in facts]
    return {f"seed {key}": "listed" for key in unpushed if key not in hits}


def _migrate_link_model(db: sqlite3.Connection) -> None:
    for number, lesson in db.execute("SELECT id, lesson FROM lessons").fetchall():
        db.execute("UPDATE lessons SET lesson = ? WHERE id = ?", (migrated_lesson(lesson), number))
    for (snapshot,) in db.execute("SELECT value FROM facts WHERE name = 'link model' AND length(value)").fetchall():
        db.execute("UPDATE facts SET value = ? WHERE name = 'link model'", (migrated_snapshot(snapshot),))


def migrated_lesson(lesson: bytes) -> bytes:
    """Return a lesson of the link model with zeros for the signals that it lacks. A seed's lesson has none."""
    before, signals, after = _LESSON_HEAD.unpack_from(lesson)
    if not signals:
        return lesson
    end = _LESSON_HEAD.size + 4 * signals
    padded = lesson[_LESSON_HEAD.size : end].ljust(4 * _SIGNALS, b"\0")
    return _LESSON_HEAD.pack(before, _SIGNALS, after) + padded + lesson[end:]


def migrated_snapshot(snapshot: bytes) -> bytes:
    """Return a snapshot of the link model that gives no weight to the signals that it lacks, and has no histogram."""
    weights, covariance, *others = np.load(io.BytesIO(snapshot), allow_pickle=False).values()
    padding = (0, _SIGNALS - len(weights))
    buffer = io.BytesIO()
    # The histogram of relevances stood between two arrays of totals and four of tallies.
    np.savez(buffer, np.pad(weights, padding), np.pad(covariance, padding), *others[:2], *others[-4:])
    return buffer.getvalue()


# The steps that lead to each format. They run in this order, once all tables and columns are there. None may commit,
# as `executescript` would. Each also runs on removed.sqlite, which has pages but no frontier.
_STEPS: dict[int, list[Callable[[sqlite3.Connection], None]]] = {
    3: [
        _log_items_as_added,
        _stamp_pages,
        _drop_rounds,
        _settle_items,
        _mark_stripped_pages,
        _give_items_content,
        _record_seeds,
        _migrate_link_model,
        store_reasons_as_codes,  # The steps before it read the sentences.
    ],
    4: [
        forget_features,
        index_in_own_languages,
    ],
}
