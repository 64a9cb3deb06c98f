CREATE TABLE IF NOT EXISTS settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS scenarios (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    task TEXT NOT NULL,
    seed TEXT NOT NULL,
    size INTEGER NOT NULL,
    created TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS evaluations (
    scenario INTEGER PRIMARY KEY REFERENCES scenarios ON DELETE CASCADE,
    document TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS items (
    scenario INTEGER NOT NULL REFERENCES scenarios ON DELETE CASCADE,
    position INTEGER NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (scenario, position)
);

CREATE TABLE IF NOT EXISTS raters (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    scenario INTEGER NOT NULL REFERENCES scenarios ON DELETE CASCADE,
    name TEXT NOT NULL COLLATE NOCASE,
    kind TEXT NOT NULL CHECK (kind IN ('person', 'model', 'judge')),
    token TEXT UNIQUE,
    UNIQUE (scenario, name)
);

-- A row with no value is an item that was skipped, with any note.
CREATE TABLE IF NOT EXISTS labels (
    rater INTEGER NOT NULL REFERENCES raters ON DELETE CASCADE,
    position INTEGER NOT NULL,
    value TEXT,
    note TEXT NOT NULL,
    saved TEXT NOT NULL,
    PRIMARY KEY (rater, position)
);
