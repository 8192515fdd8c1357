"""What a refresh does to a data folder's frontier as a whole, before and after its fetches."""

import sqlite3

from focused.frontier.entries import Entry, Kind
from focused.frontier.sqlite import ENTRY, to_entry
from focused.records import Outcome


def listings(db: sqlite3.Connection) -> list[Entry]:
    """The sitemaps and feeds that have been read or tried."""
    query = f"{ENTRY} WHERE kind = {Kind.LISTING:d} AND state IN (3, 4) AND outcome != '{Outcome.OUT_OF_SCOPE}'"
    return list(map(to_entry, db.execute(query)))


def call_off_revisits(db: sqlite3.Connection) -> set[int]:
    """Give each stored page its outcome back, if its revisit has not ended in one. Gives the keys of those."""
    rows = db.execute(
        f"""UPDATE urls SET state = 3, due = NULL, outcome = pages.outcome, reason = pages.reason FROM pages
            WHERE pages.key = urls.key AND pages.outcome != '{Outcome.CHALLENGE}' AND value IS NOT NULL
                AND (state != 3 OR urls.outcome = '{Outcome.REDIRECT}')
            RETURNING key"""
    )
    return {key for (key,) in rows}


def count_unsent_revisits(db: sqlite3.Connection) -> int:
    """Those that robots.txt, the scope or a dead host has spared a request."""
    return int(db.execute("SELECT count(*) FROM urls JOIN pages USING (key) WHERE state = 4").fetchone()[0])


def demote_new_links(db: sqlite3.Connection) -> None:
    """The links that refreshes put first, and had no budget for, take their ordinary place."""
    db.execute("UPDATE urls SET urgency = 0 WHERE state = 0 AND urgency = 1 AND kind = 0 AND depth > 0")
