"""The SQLite file that holds the reviews."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import platformdirs

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.server.reviews.schema import migrate

#: For how long what was removed can be restored.
_RESTORABLE = timedelta(days=30)
#: How long to wait for another server, or a backup, to let go of the file.
_BUSY_SECONDS = 10


def default_path() -> Path:
    return platformdirs.user_data_path("mltc-toolkit", appauthor=False) / "reviews.sqlite"


def timestamp(after: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) + after).isoformat(timespec="milliseconds")


def insert(db: sqlite3.Connection, table: str, **values: object) -> int:
    """Add a row, and return its id."""
    marks = ", ".join(f":{column}" for column in values)
    return (
        db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", values).lastrowid
        or 0
    )


class Database:
    """A file that cannot be opened is tried again at each use; suggestions do not depend on it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One at a time. When the block has ended, its changes are on the disk."""
        with self._lock:
            try:
                self._connection = db = self._connection or self._open()
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    yield db
            except (sqlite3.Error, OSError) as error:
                cause = getattr(error, "strerror", None) or error
                raise MltcError(f"Reviews cannot be kept in {self.path}: {cause}") from error

    def fault(self) -> str:
        """Why reviews cannot be kept. Empty if they can."""
        try:
            with self.transaction():
                return ""
        except MltcError as error:
            return str(error)

    def _open(self) -> sqlite3.Connection:
        if not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)
        db = sqlite3.connect(
            self.path.absolute(), _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        with ExitStack() as on_failure:
            on_failure.enter_context(closing(db))
            db.row_factory = sqlite3.Row
            # With the default rollback journal, unlike WAL, the one file holds every commit.
            for setting in ("synchronous = EXTRA", "foreign_keys = ON", "secure_delete = ON"):
                db.execute(f"PRAGMA {setting}")
            with db:
                db.execute("BEGIN IMMEDIATE")
                migrate(db)
                db.execute("DELETE FROM batches WHERE removed_at < ?", [timestamp(-_RESTORABLE)])
                db.execute("DELETE FROM records WHERE removed_at < ?", [timestamp(-_RESTORABLE)])
            on_failure.pop_all()
        return db
