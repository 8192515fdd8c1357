-- One row for each item. The columns hold tokens (see `index_tokens` in text/), and the rowid is the page's id.
CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5 (title, text, anchors, keywords, tokenize = "ascii tokenchars '+#'");

CREATE TABLE IF NOT EXISTS entries (
    page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    length INTEGER NOT NULL,
    keywords TEXT NOT NULL,  -- in the page's own folded words, with spaces between
    cut_in TEXT NOT NULL DEFAULT ''  -- the language of the tokeniser that cut it
);
CREATE INDEX IF NOT EXISTS entries_cut_in ON entries (cut_in);
CREATE TRIGGER IF NOT EXISTS entries_leave AFTER DELETE ON entries BEGIN DELETE FROM search WHERE rowid = old.page; END;

-- From the last link analysis. A rank is 1 for the average page.
CREATE TABLE IF NOT EXISTS ranks (
    page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    in_degree INTEGER NOT NULL,
    pagerank REAL NOT NULL,
    topic_rank REAL NOT NULL,
    host_rank REAL NOT NULL,
    items_linked INTEGER NOT NULL
);
