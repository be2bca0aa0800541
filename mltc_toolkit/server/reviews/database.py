"""The SQLite file that holds the reviews."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import platformdirs

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.server.reviews.schema import migrate

#: For how long what was removed can be restored.
_RESTORABLE = timedelta(days=30)
#: How long to wait for another server, or a backup, to let go of the file.
_BUSY_SECONDS = 10
#: A disk with less room than this counts as full. It is more than any verdict takes.
_PROBE_BYTES = 65_536
#: The first with `iif`.
_OLDEST_SQLITE = (3, 32)


def default_path() -> Path:
    return platformdirs.user_data_path("mltc-toolkit", appauthor=False) / "reviews.sqlite"


def timestamp(after: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) + after).isoformat(timespec="milliseconds")


def insert(db: sqlite3.Connection, table: str, **values: object) -> int:
    """Add a row, and return its id."""
    marks = ", ".join(f":{column}" for column in values)
    cursor = db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", values)
    return cursor.lastrowid or 0


def update(db: sqlite3.Connection, table: str, row: int, **values: object) -> None:
    """Change the row with this integer primary key."""
    changes = ", ".join(f"{column} = :{column}" for column in values)
    db.execute(f"UPDATE {table} SET {changes} WHERE rowid = :row", {**values, "row": row})


class Database:
    """Each use opens the file anew, so one that was mended or replaced works at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._is_purged = False

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One at a time. When the block has ended, its changes are on the disk."""
        try:
            with self._lock, closing(self._connect()) as db:
                self._prepare(db)
                with _immediate(db):
                    yield db
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise MltcError(f"Reviews cannot be kept in {self.path}: {cause}") from error

    def fault(self, *, writing: bool = True) -> str:
        """Why reviews cannot be kept, or even read. Empty if they can.

        Only a write that reaches the disk shows that there is room for one.
        """
        probe = [f"INSERT INTO probe VALUES (randomblob({_PROBE_BYTES}))", "DELETE FROM probe"]
        try:
            for statement in probe if writing else ["SELECT 1 FROM batches LIMIT 1"]:
                with self.transaction() as db:
                    db.execute(statement)
        except MltcError as error:
            return str(error)
        return ""

    def _connect(self) -> sqlite3.Connection:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            needed = ".".join(map(str, _OLDEST_SQLITE))
            raise sqlite3.NotSupportedError(
                f"they need SQLite {needed} or later, and this Python has {sqlite3.sqlite_version}"
            )
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)
        return sqlite3.connect(self.path.absolute(), _BUSY_SECONDS, isolation_level=None)

    def _prepare(self, db: sqlite3.Connection) -> None:
        db.row_factory = sqlite3.Row
        # SQLite's own `lower` knows only ASCII.
        db.create_function("casefold", 1, str.casefold, deterministic=True)
        # With the default rollback journal, unlike WAL, the one file holds every commit.
        db.execute("PRAGMA synchronous = EXTRA")
        db.execute("PRAGMA secure_delete = ON")
        with _immediate(db):
            migrate(db)
        db.execute("PRAGMA foreign_keys = ON")
        if not self._is_purged:
            with _immediate(db):
                _purge(db)
            self._is_purged = True


@contextmanager
def _immediate(db: sqlite3.Connection) -> Iterator[None]:
    """A transaction that takes the write lock at its start."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        yield


def _purge(db: sqlite3.Connection) -> None:
    """Delete what was removed too long ago, and the records that no batch holds any more."""
    oldest = timestamp(-_RESTORABLE)
    db.execute("DELETE FROM batches WHERE removed_at < ?", [oldest])
    db.execute(
        "DELETE FROM records WHERE removed_at < ? OR id NOT IN (SELECT record FROM entries)",
        [oldest],
    )
