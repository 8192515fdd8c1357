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
