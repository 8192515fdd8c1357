-- The tables that came after format 1. An older folder gains them when it is opened, so each must make sense empty.

CREATE TABLE IF NOT EXISTS item_categories (
    page INTEGER PRIMARY KEY REFERENCES texts ON DELETE CASCADE,
    category TEXT NOT NULL  -- a path, such as energy/batteries
);

CREATE TABLE IF NOT EXISTS item_fields (
    page INTEGER PRIMARY KEY REFERENCES texts ON DELETE CASCADE,
    fields TEXT NOT NULL  -- a JSON object
);

CREATE TABLE IF NOT EXISTS item_media (
    page INTEGER PRIMARY KEY REFERENCES texts ON DELETE CASCADE,
    media TEXT NOT NULL  -- a JSON list of objects with type, url and caption
);

-- Each category's own topic-sensitive PageRank, from the last link analysis.
CREATE TABLE IF NOT EXISTS category_ranks (
    category TEXT PRIMARY KEY,
    pages BLOB NOT NULL,  -- the ids of the items that it ranks best, as 64-bit integers
    ranks BLOB NOT NULL  -- as 32-bit floats, in the same order
);

-- The ETag and Last-Modified headers of a page whose body was not kept, as JSON.
CREATE TABLE IF NOT EXISTS validators (
    page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    headers TEXT NOT NULL
);

-- The pages that have been revisited. Times are in seconds since 1970, and the three sums fade.
CREATE TABLE IF NOT EXISTS checks (
    key INTEGER PRIMARY KEY,
    first_at REAL NOT NULL,  -- of the first revisit
    checked_at REAL NOT NULL,
    visits INTEGER NOT NULL,
    changes REAL NOT NULL,  -- the checks that found a change
    changing REAL NOT NULL,  -- the time that had passed before those
    still REAL NOT NULL,  -- and before the others
    found TEXT NOT NULL,  -- by the last check
    reason TEXT NOT NULL
);

-- The latest change of each page that is or was an item.
CREATE TABLE IF NOT EXISTS changes (
    key INTEGER PRIMARY KEY,
    url TEXT NOT NULL,
    added_at REAL NOT NULL,
    changed_at REAL NOT NULL,
    removed TEXT  -- why, if it was
);

-- What the user's own spider took from a page, kept or not, since a new model may make it an item with no fetch.
CREATE TABLE IF NOT EXISTS spider_fields (
    page INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    fields TEXT NOT NULL  -- a JSON object
);
