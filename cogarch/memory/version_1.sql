-- `hidden_by` names the change that removed a row: undoing that change restores the row, and closing it erases the row.
-- `padding` pushes a picture out of the table's own pages, where SQLite can leave stale copies, into
-- overflow pages, which it zeroes on deletion.

CREATE TABLE state (revision INTEGER NOT NULL, scrub_due INTEGER NOT NULL);
INSERT INTO state VALUES (0, 0);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    lesson_id INTEGER,
    moved_from INTEGER,
    expires REAL,
    result BLOB NOT NULL DEFAULT x''
);
CREATE INDEX changes_expiring ON changes (expires) WHERE expires IS NOT NULL;

CREATE TABLE requests (
    id INTEGER PRIMARY KEY,
    entry_id TEXT NOT NULL,
    action TEXT NOT NULL,
    result BLOB NOT NULL,
    UNIQUE (entry_id, action)
);

CREATE TABLE objects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT,
    name_key TEXT,
    hidden_by INTEGER REFERENCES changes ON DELETE CASCADE
);
CREATE UNIQUE INDEX objects_by_name ON objects (name_key) WHERE hidden_by IS NULL;
CREATE INDEX objects_hidden ON objects (hidden_by) WHERE hidden_by IS NOT NULL;

CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    object_id INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    time REAL NOT NULL,
    origin TEXT NOT NULL,
    labels TEXT NOT NULL -- JSON: {category: true or false}
);
CREATE INDEX lessons_by_object ON lessons (object_id);

CREATE TABLE views (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    lesson_id INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    time REAL NOT NULL,
    hidden_by INTEGER REFERENCES changes ON DELETE CASCADE
);
CREATE INDEX views_by_lesson ON views (lesson_id);
CREATE INDEX views_hidden ON views (hidden_by) WHERE hidden_by IS NOT NULL;

CREATE TABLE pictures (
    view_id INTEGER PRIMARY KEY REFERENCES views ON DELETE CASCADE,
    box TEXT NOT NULL, -- JSON: [x0, y0, x1, y1]
    padding BLOB NOT NULL DEFAULT (zeroblob(4096)),
    jpeg BLOB NOT NULL,
    mask_png BLOB
);

CREATE TABLE features (
    id INTEGER PRIMARY KEY,
    view_id INTEGER NOT NULL REFERENCES views ON DELETE CASCADE,
    version TEXT NOT NULL,
    padding BLOB NOT NULL DEFAULT (zeroblob(4096)),
    arrays BLOB NOT NULL,
    UNIQUE (view_id, version)
);

CREATE TABLE sightings (
    id INTEGER PRIMARY KEY,
    object_id INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    time REAL NOT NULL,
    camera TEXT NOT NULL,
    padding BLOB NOT NULL DEFAULT (zeroblob(4096)),
    sighting BLOB NOT NULL
);
CREATE INDEX sightings_by_object ON sightings (object_id, time, camera);

CREATE TABLE category_groups (name TEXT PRIMARY KEY, is_exclusive INTEGER NOT NULL);
CREATE TABLE categories (name TEXT PRIMARY KEY, group_name TEXT REFERENCES category_groups);

CREATE TABLE checkpoints (name TEXT PRIMARY KEY, state BLOB NOT NULL);
