CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- in order of fetching
    key INTEGER NOT NULL UNIQUE,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    outcome TEXT NOT NULL,
    reason TEXT NOT NULL,
    score REAL NOT NULL,
    threshold REAL NOT NULL,
    relevance REAL NOT NULL,
    attempted INTEGER NOT NULL,  -- the pages of the budget that were spent by then
    depth INTEGER NOT NULL,
    parent_url TEXT,
    anchor TEXT NOT NULL,
    fetched_at TEXT NOT NULL,
    title TEXT NOT NULL,
    language TEXT NOT NULL,
    encoding TEXT NOT NULL,
    canonical_url TEXT,
    author TEXT,
    published TEXT,
    digest INTEGER,  -- of the title, the main text and the fields, if there is text or a field
    shown INTEGER NOT NULL,  -- of the anchors
    copy_of INTEGER,  -- the key of the page that this one repeats
    stale INTEGER NOT NULL,  -- it brought nothing new
    signals BLOB NOT NULL  -- the link's signals and their weights when it was fetched, as 32-bit floats
);
CREATE INDEX IF NOT EXISTS pages_digest ON pages (digest) WHERE digest IS NOT NULL AND copy_of IS NULL;
CREATE INDEX IF NOT EXISTS pages_copies ON pages (copy_of) WHERE copy_of IS NOT NULL;

-- The main text of items alone: any other page's can be had from its body.
CREATE TABLE IF NOT EXISTS texts (page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE, text TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS bodies (
    page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    headers TEXT NOT NULL,  -- JSON
    body BLOB NOT NULL  -- Zstandard
);

CREATE TABLE IF NOT EXISTS links (
    page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    targets BLOB NOT NULL,  -- the keys, as 64-bit integers
    anchors BLOB NOT NULL  -- Zstandard of "URL anchor" lines, in the same order
);

CREATE TABLE IF NOT EXISTS shingles (
    shingle INTEGER NOT NULL,
    key INTEGER NOT NULL,
    PRIMARY KEY (shingle, key)
) WITHOUT ROWID;
