"""Hands out a batch's records, each to one reviewer at a time."""

from datetime import timedelta
from sqlite3 import Connection

from mltc_toolkit.server.reviews.database import timestamp, update
from mltc_toolkit.server.reviews.records import ENTERED, ORDERS, Order
from mltc_toolkit.server.reviews.reviewer import Reviewer

#: A page renews its hold for as long as it shows the record.
HOLD = timedelta(minutes=15)
_HOLDS = "holds WHERE record = records.id"
_IS_AVAILABLE = f"""finished_at IS NULL AND removed_at IS NULL
    AND NOT EXISTS (SELECT 1 FROM {_HOLDS} AND seat != :seat AND until > :now)"""


def take_next(db: Connection, batch: int, reviewer: Reviewer, order: Order) -> int | None:
    """First what the reviewer has begun, then fresh records, abandoned ones and skipped ones."""
    row = db.execute(
        f"""SELECT records.id FROM {ENTERED} WHERE batch = :batch AND {_IS_AVAILABLE}
        ORDER BY
            (SELECT max(time) FROM skips WHERE record = records.id AND casefold(reviewer) = :key),
            coalesce((SELECT iif(seat = :seat, 0, 2) FROM {_HOLDS}), 1),
            {ORDERS[order]}
        LIMIT 1""",
        {"batch": batch, "seat": reviewer.seat, "key": reviewer.key, "now": timestamp()},
    ).fetchone()
    if row is None:
        return None
    hold(db, row["id"], reviewer)
    return row["id"]


def hold(db: Connection, record: int, reviewer: Reviewer) -> None:
    """Nothing happens if the record is finished, or if someone else holds it."""
    is_available = db.execute(
        f"SELECT 1 FROM records WHERE id = :record AND {_IS_AVAILABLE}",
        {"record": record, "seat": reviewer.seat, "now": timestamp()},
    ).fetchone()
    if is_available:
        db.execute("DELETE FROM holds WHERE record = ? AND until <= ?", [record, timestamp()])
        db.execute("UPDATE holds SET reviewer = ? WHERE record = ?", [reviewer.name, record])
        db.execute(
            "REPLACE INTO holds VALUES (?, ?, ?, ?, ?)",
            [record, reviewer.seat, reviewer.tab, reviewer.name, timestamp(HOLD)],
        )


def release(db: Connection, record: int, reviewer: Reviewer) -> None:
    """The record stays held while another tab of the same browser shows it."""
    db.execute(
        "DELETE FROM holds WHERE record = ? AND seat = ? AND tab = ?",
        [record, reviewer.seat, reviewer.tab],
    )


def skip(db: Connection, record: int, reviewer: Reviewer) -> None:
    """Leave the record to the others. It comes back to this reviewer last."""
    db.execute("DELETE FROM holds WHERE record = ? AND seat = ?", [record, reviewer.seat])
    db.execute("REPLACE INTO skips VALUES (?, ?, ?)", [record, reviewer.name, timestamp()])


def finish(db: Connection, record: int, name: str, time: str = "") -> None:
    """The record stays credited to whoever finished it first."""
    db.execute("DELETE FROM holds WHERE record = ?", [record])
    db.execute(
        "UPDATE records SET finished_by = ?, finished_at = ? WHERE id = ? AND finished_at IS NULL",
        [name, time or timestamp(), record],
    )


def unfinish(db: Connection, record: int) -> None:
    update(db, "records", record, finished_by=None, finished_at=None)


def reopen(db: Connection, record: int, reviewer: Reviewer) -> None:
    unfinish(db, record)
    hold(db, record, reviewer)
