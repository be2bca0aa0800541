"""The tables of a review database, and the steps from each version to the next."""

import sqlite3

#: "MLTC", in the place where SQLite's header says whose file it is.
APPLICATION_ID = 0x4D4C5443

#: Entry n takes a database from version n to n + 1. Add entries, and never change one.
#: Times are ISO 8601 in UTC, so that they sort as text.
MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE batches (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            project TEXT NOT NULL,
            name TEXT NOT NULL,
            kind TEXT NOT NULL,  -- upload, paste or learn
            created_by TEXT NOT NULL,
            created_at TEXT NOT NULL,
            removed_at TEXT
        )""",
        """CREATE TABLE marc_files (
            batch INTEGER PRIMARY KEY REFERENCES batches ON DELETE CASCADE,
            name TEXT NOT NULL,
            content BLOB NOT NULL
        )""",
        """CREATE TABLE records (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
            document_id TEXT NOT NULL,  -- as downloads give it
            source_id TEXT NOT NULL,  -- as the uploaded file's reader gave it
            digest TEXT NOT NULL,  -- of the title and the text
            heading TEXT NOT NULL,  -- the title, or else the start of the text
            certainty REAL,
            revision INTEGER NOT NULL DEFAULT 1,
            added_at TEXT NOT NULL,
            held_by TEXT,
            held_until TEXT,
            finished_by TEXT,
            finished_at TEXT,
            removed_at TEXT,
            UNIQUE (batch, document_id)
        )""",
        "CREATE INDEX records_by_digest ON records (digest)",
        """CREATE TABLE documents (
            record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
            title TEXT NOT NULL,
            date TEXT NOT NULL,
            language TEXT NOT NULL,
            metadata TEXT NOT NULL,  -- a JSON object
            labels TEXT NOT NULL,  -- JSON lists of what the record came with
            rejected TEXT NOT NULL,
            text TEXT NOT NULL
        )""",
        """CREATE TABLE verdicts (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
            label TEXT NOT NULL,  -- the thesaurus's own id
            name TEXT NOT NULL,  -- the label's name at the time
            verdict TEXT NOT NULL CHECK (verdict IN ('accept', 'reject')),
            origin TEXT NOT NULL,  -- recommended, suggested, added or given
            reviewer TEXT NOT NULL,
            time TEXT NOT NULL,
            ended_by TEXT,  -- who took it back or overruled it
            ended_at TEXT
        )""",
        "CREATE INDEX verdicts_by_record ON verdicts (record, label)",
        "CREATE VIEW standing_verdicts AS SELECT * FROM verdicts WHERE ended_at IS NULL",
        """CREATE TABLE skips (
            record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
            reviewer TEXT NOT NULL,
            time TEXT NOT NULL,
            PRIMARY KEY (record, reviewer)
        )""",
    ],
]


def migrate(db: sqlite3.Connection) -> None:
    """Bring an empty or older database up to date, within the caller's transaction."""
    [owner] = db.execute("PRAGMA application_id").fetchone()
    [version] = db.execute("PRAGMA user_version").fetchone()
    if owner != APPLICATION_ID and (owner or db.execute("SELECT 1 FROM sqlite_master").fetchone()):
        raise sqlite3.DatabaseError("it is another program's database")
    if version > len(MIGRATIONS):
        raise sqlite3.DatabaseError("it was written by a newer mltc-toolkit; upgrade this one")
    for statements in MIGRATIONS[version:]:
        for statement in statements:
            db.execute(statement)
    # Writing these every time also shows at once whether the file can be written.
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
