"""Hands out a batch's records, each to one reviewer at a time."""

from datetime import timedelta
from sqlite3 import Connection

from mltc_toolkit.server.reviews.database import timestamp
from mltc_toolkit.server.reviews.records import ORDERS, Order

#: A page renews its hold for as long as it shows the record.
HOLD = timedelta(minutes=15)
_IS_AVAILABLE = """finished_at IS NULL AND removed_at IS NULL
    AND (held_by IS NULL OR held_by = :reviewer OR held_until <= :now)"""


def take_next(db: Connection, batch: int, reviewer: str, order: Order) -> int | None:
    """First what the reviewer has begun, then fresh records, abandoned ones and skipped ones."""
    row = db.execute(
        f"""SELECT id FROM records WHERE batch = :batch AND {_IS_AVAILABLE}
        ORDER BY
            (SELECT time FROM skips WHERE record = records.id AND reviewer = :reviewer),
            CASE held_by WHEN :reviewer THEN 0 ELSE iif(held_by IS NULL, 1, 2) END,
            {ORDERS[order]}
        LIMIT 1""",
        {"batch": batch, "reviewer": reviewer, "now": timestamp()},
    ).fetchone()
    if row is None:
        return None
    hold(db, row["id"], reviewer)
    return row["id"]


def hold(db: Connection, record: int, reviewer: str) -> None:
    """Nothing happens if the record is finished, or if someone else holds it."""
    db.execute(
        f"""UPDATE records SET held_by = :reviewer, held_until = :until
        WHERE id = :record AND {_IS_AVAILABLE}""",
        {"record": record, "reviewer": reviewer, "now": timestamp(), "until": timestamp(HOLD)},
    )


def release(db: Connection, record: int, reviewer: str) -> None:
    db.execute(
        "UPDATE records SET held_by = NULL, held_until = NULL WHERE id = ? AND held_by = ?",
        [record, reviewer],
    )


def skip(db: Connection, record: int, reviewer: str) -> None:
    """Leave the record to the others. It comes back to this reviewer last."""
    release(db, record, reviewer)
    db.execute("REPLACE INTO skips VALUES (?, ?, ?)", [record, reviewer, timestamp()])


def finish(db: Connection, record: int, reviewer: str, time: str = "") -> None:
    """The record stays credited to whoever finished it first."""
    db.execute(
        """UPDATE records SET finished_by = ?, finished_at = ?, held_by = NULL, held_until = NULL
        WHERE id = ? AND finished_at IS NULL""",
        [reviewer, time or timestamp(), record],
    )


def reopen(db: Connection, record: int, reviewer: str) -> None:
    db.execute("UPDATE records SET finished_by = NULL, finished_at = NULL WHERE id = ?", [record])
    hold(db, record, reviewer)
