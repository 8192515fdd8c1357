"""Which stored pages and listings to visit again, best first."""

import math
import sqlite3
from collections.abc import Mapping

import numpy as np

from focused.crawl.refresh.rates import Favour, gains
from focused.frontier import renewal
from focused.frontier.entries import Entry
from focused.store.history import LEFT_OUT

_MAY_COME_BACK, _TRIES = 30 * 86_400.0, 5
_REMOVED, _COPY, _HUB = 0.1, 0.05, 2.0
"""The worth of a check, against about 1 for an item's. A hub's is for each new item that it is expected to give."""

_COLUMNS = "key kept copy score rank seed led_to found removed checked_at visits changes changing still".split()
_CANDIDATES = """
    WITH found AS MATERIALIZED (
        SELECT u.parent AS key, count(*) AS items, total(log.added_at >= c.first_at) AS lately
        FROM pages p JOIN urls u USING (key) LEFT JOIN changes log USING (key) LEFT JOIN checks c ON c.key = u.parent
        WHERE p.outcome = 'kept' AND u.parent IS NOT NULL GROUP BY 1),
    missing AS MATERIALIZED (
        SELECT key FROM changes WHERE removed != :left_out AND changed_at > :since
        UNION SELECT key FROM checks WHERE found = 'failed' AND visits < :tries AND key NOT IN (SELECT key FROM pages)),
    candidates AS (SELECT key FROM pages UNION SELECT key FROM missing)
    SELECT candidates.key, p.outcome IS 'kept', p.outcome IS 'copy', coalesce(p.score, 0), coalesce(r.topic_rank, 1),
        p.depth IS 0, max(coalesce(found.items, 0), coalesce(r.items_linked, 0) >= 3), coalesce(found.lately, 0),
        candidates.key IN missing,
        coalesce(c.checked_at, 0 + strftime('%s', p.fetched_at), 0), coalesce(c.visits, 0),
        coalesce(c.changes, 0), coalesce(c.changing, 0), coalesce(c.still, 0)
    FROM candidates LEFT JOIN pages p USING (key) LEFT JOIN ranks r ON r.page = p.id LEFT JOIN found USING (key)
        LEFT JOIN checks c USING (key)"""


def best_to_revisit(db: sqlite3.Connection, now: float, favour: Favour) -> list[int]:
    """The keys of the items, their copies, the pages that led to items, and those removed or failed of late."""
    rows = db.execute(_CANDIDATES, {"since": now - _MAY_COME_BACK, "left_out": LEFT_OUT, "tries": _TRIES})
    pages = np.fromiter(rows, [(name, "i8" if name == "key" else "f8") for name in _COLUMNS])
    importance = 1 + 0.5 * np.log1p(pages["rank"])
    own = (
        pages["kept"] * (0.5 + 0.5 * pages["score"]) * importance + _COPY * pages["copy"] + _REMOVED * pages["removed"]
    )
    # An untried hub is expected to give an item, and one that stays dry sinks. Most articles link to no new ones.
    hope = np.maximum(pages["seed"], (pages["led_to"] > 0) * (1 - 0.8 * pages["kept"]))
    as_hub = _HUB * (pages["found"] + hope) / (pages["visits"] + 1)
    watched = pages["changes"], pages["changing"], pages["still"], now - pages["checked_at"]
    worth = own * _scaled(gains(*watched, favour)) + as_hub * _scaled(gains(*watched, "changes"))
    wanted = np.flatnonzero(own + as_hub)
    return list(pages["key"][wanted[np.argsort(-worth[wanted], kind="stable")]].tolist())


def best_to_read_again(db: sqlite3.Connection, now: float, read_at: Mapping[str, float]) -> list[Entry]:
    """Sitemaps and feeds take turns, and those that have given items come round sooner. `read_at` is by key."""
    items = dict(
        db.execute("SELECT parent, count(*) FROM texts JOIN pages p ON p.id = page JOIN urls USING (key) GROUP BY 1")
    )

    def worth(entry: Entry) -> float:
        return (now - read_at.get(str(entry.key), 0.0)) * (1 + math.log1p(items.get(entry.key, 0)))

    return sorted(renewal.listings(db), key=worth, reverse=True)


def _scaled(values: np.ndarray) -> np.ndarray:
    """Fresh seconds and chances of a change are not in one unit."""
    return np.asarray(values / max(values.mean(), 1e-30)) if len(values) else values
