-- The enums are in entries.py.
CREATE TABLE IF NOT EXISTS urls (
    id INTEGER PRIMARY KEY,  -- in order of discovery, which keeps siblings together on disk
    key INTEGER NOT NULL UNIQUE,
    state INTEGER NOT NULL,
    host TEXT NOT NULL,
    urgency INTEGER NOT NULL,
    priority REAL NOT NULL,
    depth INTEGER NOT NULL,
    value REAL,
    evidence BLOB NOT NULL,
    due REAL,  -- when a lease runs out, or a retry may start
    url TEXT NOT NULL,
    kind INTEGER NOT NULL,
    parent INTEGER,
    anchor TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    via TEXT NOT NULL DEFAULT '',
    outcome TEXT,
    reason TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS urls_waiting ON urls (host, urgency DESC, priority DESC) WHERE state = 0;
CREATE INDEX IF NOT EXISTS urls_due ON urls (due) WHERE due IS NOT NULL;
CREATE INDEX IF NOT EXISTS urls_aside ON urls (outcome) WHERE state = 4;

CREATE TABLE IF NOT EXISTS children (key INTEGER PRIMARY KEY, keys BLOB NOT NULL);

CREATE TABLE IF NOT EXISTS hosts (
    name TEXT PRIMARY KEY,
    domain TEXT NOT NULL,
    urgency INTEGER,  -- these two are of the best URL that the host may hand out, if there is one
    best REAL,
    busy INTEGER NOT NULL DEFAULT 0,
    starting INTEGER NOT NULL DEFAULT 0,  -- a request is on its way, and the delay runs from its arrival
    leased_at REAL NOT NULL DEFAULT 0,
    ready_at REAL NOT NULL DEFAULT 0,
    hold_until REAL NOT NULL DEFAULT 0,
    delay REAL NOT NULL DEFAULT 0,
    closed INTEGER NOT NULL DEFAULT 0,
    pages INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    paused TEXT,
    last_good TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS hosts_best ON hosts (urgency DESC, best DESC) WHERE best IS NOT NULL;

CREATE TABLE IF NOT EXISTS domains (
    name TEXT PRIMARY KEY,
    busy INTEGER NOT NULL DEFAULT 0,
    ready_at REAL NOT NULL DEFAULT 0
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE IF NOT EXISTS lessons (id INTEGER PRIMARY KEY AUTOINCREMENT, lesson BLOB NOT NULL);
