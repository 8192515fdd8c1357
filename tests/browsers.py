"""The files that browsers keep and export."""

import sqlite3

_SCHEMAS = {
    "chrome": "urls (url, title, visit_count, last_visit_time DEFAULT 0, hidden DEFAULT 0)",
    "firefox": "moz_places (url, title, visit_count, last_visit_date, hidden DEFAULT 0)",
}


def bookmarks(tree):
    """A folder is a dict, and a bookmark a URL, each under its title."""

    def entries(folder):
        lines = (
            f'<DT><H3 ADD_DATE="1">{title}</H3>\n{entries(entry)}'
            if isinstance(entry, dict)
            else f'<DT><A HREF="{entry}" ADD_DATE="1">{title}</A>\n<DD>A note\n'
            for title, entry in folder.items()
        )
        return f"<DL><p>\n{''.join(lines)}</DL><p>\n"

    return f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<TITLE>Bookmarks</TITLE>\n<H1>Bookmarks</H1>\n{entries(tree)}"


def open_history(path, visits, browser="chrome"):
    """A history as a running browser holds it: locked, and for Firefox with the visits still in the -wal file."""
    db = sqlite3.connect(path)
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    if browser == "firefox":
        db.execute("PRAGMA journal_mode = WAL")
    db.execute(f"CREATE TABLE {_SCHEMAS[browser]}")
    rows = [(url, title, len(visits) - rank) for rank, (url, title) in enumerate(visits.items())]
    db.executemany(f"INSERT INTO {_SCHEMAS[browser].split()[0]} (url, title, visit_count) VALUES (?, ?, ?)", rows)
    db.commit()
    return db
