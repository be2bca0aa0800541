"""The tables of a review database, and the steps from each version to the next."""

import sqlite3

from mltc_toolkit.core.identity import given_id
from mltc_toolkit.server.reviews.ids import digest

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
    [
        # A batch belongs to a model's identity. Those of version 1 have none until it is served.
        "ALTER TABLE batches ADD COLUMN model TEXT",
        "ALTER TABLE batches ADD COLUMN folder TEXT",
        # A JSON list of the files that were chosen for it, and have not arrived.
        "ALTER TABLE batches ADD COLUMN awaited TEXT NOT NULL DEFAULT '[]'",
        # A record may be in several batches.
        """CREATE TABLE entries (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
            record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
            source_ids TEXT NOT NULL,  -- a JSON list of its ids in the batch's MARC file
            UNIQUE (batch, record)
        )""",
        "CREATE INDEX entries_by_record ON entries (record)",
        "INSERT INTO entries SELECT id, batch, id, json_array(source_id) FROM records",
        """CREATE TABLE holds (
            record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
            seat TEXT NOT NULL,  -- a browser, or else the reviewer's name in lower case
            tab TEXT NOT NULL,
            reviewer TEXT NOT NULL,
            until TEXT NOT NULL,
            PRIMARY KEY (record, seat, tab)
        )""",
        """INSERT INTO holds SELECT id, casefold(held_by), '', held_by, held_until
            FROM records WHERE held_by IS NOT NULL""",
        """CREATE TABLE new_records (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            document_id TEXT NOT NULL,  -- as downloads give it
            given_id TEXT NOT NULL,  -- the same without a copy's number
            has_own_id INTEGER NOT NULL,  -- 0 if the id is a hash or a file's name
            digest TEXT NOT NULL,  -- of the title, the text and the date
            sent_digest TEXT NOT NULL,  -- the same, before any correction at the desk
            heading TEXT NOT NULL,  -- the title, or else the start of the text
            certainty REAL,
            revision INTEGER NOT NULL DEFAULT 1,
            added_at TEXT NOT NULL,
            finished_by TEXT,
            finished_at TEXT,
            removed_at TEXT
        )""",
        """INSERT INTO new_records SELECT
                records.id, document_id, given_id(document_id),
                document_id NOT LIKE 'review-%' AND name NOT LIKE '%.pdf' AND name NOT LIKE '%.txt',
                digest(title, text, date), digest(title, text, date),
                heading, certainty, revision, added_at, finished_by, finished_at, records.removed_at
            FROM records
            JOIN documents ON record = records.id
            JOIN batches ON batches.id = batch""",
        "DROP TABLE records",
        "ALTER TABLE new_records RENAME TO records",
        "CREATE INDEX records_by_id ON records (given_id, sent_digest)",
        "CREATE INDEX records_by_digest ON records (digest, has_own_id)",
        "CREATE INDEX records_by_sent_digest ON records (sent_digest, has_own_id)",
        # A JSON object: the labels that a machine pointed to in the file, each with its reason.
        "ALTER TABLE documents ADD COLUMN hints TEXT NOT NULL DEFAULT '{}'",
        """CREATE TABLE recommendations (  -- what stood before the person who first finished it
            record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
            version INTEGER NOT NULL,
            modified TEXT NOT NULL,  -- when that version was made
            labels TEXT NOT NULL,  -- a JSON list
            kept INTEGER NOT NULL DEFAULT 0,  -- how many of them are among its final subjects
            subjects INTEGER NOT NULL DEFAULT 0
        )""",
        """CREATE TABLE receipts (  -- the keys of the verdicts that have arrived
            record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
            key TEXT NOT NULL,
            PRIMARY KEY (record, key)
        )""",
        "CREATE TABLE probe (filling BLOB)",
    ],
]


def migrate(db: sqlite3.Connection) -> None:
    """Bring an empty or older database up to date, within the caller's transaction.

    Foreign keys must be off, or rebuilding a table would delete the rows that refer to it.
    """
    [owner] = db.execute("PRAGMA application_id").fetchone()
    [version] = db.execute("PRAGMA user_version").fetchone()
    if owner != APPLICATION_ID and (owner or db.execute("SELECT 1 FROM sqlite_master").fetchone()):
        raise sqlite3.DatabaseError("it is another program's database")
    if version > len(MIGRATIONS):
        raise sqlite3.DatabaseError("it was written by a newer mltc-toolkit; upgrade this one")
    if version == len(MIGRATIONS):
        return
    db.create_function("given_id", 1, given_id)
    db.create_function("digest", 3, digest)
    for statements in MIGRATIONS[version:]:
        for statement in statements:
            db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
