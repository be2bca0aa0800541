"""Batches: the records of one upload, and how far their review has come."""

from collections import Counter
from sqlite3 import Connection, Row
from typing import Literal, get_args

from pydantic import BaseModel, Field

from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.reviews.database import insert, timestamp
from mltc_toolkit.server.reviews.records import STATE, State
from mltc_toolkit.server.reviews.verdicts import Origin

Kind = Literal["upload", "paste", "learn"]
_STANDING_NAMES = {"paste": "Pasted texts", "learn": "Sent by other programs"}


class Tally(BaseModel):
    accept: int
    reject: int


class ReviewBatch(BaseModel):
    id: int
    name: str
    kind: Kind
    created_by: str
    created_at: str
    removed_at: str | None
    is_marc: bool
    records: dict[State, int]
    finished_by: dict[str, int] = Field(description="How many records each reviewer finished.")
    verdicts: dict[Origin, Tally] = Field(description="By how the label came before the reviewer.")


def create(db: Connection, project: str, name: str, kind: Kind, reviewer: str) -> int:
    return insert(
        db,
        "batches",
        project=project,
        name=name,
        kind=kind,
        created_by=reviewer,
        created_at=timestamp(),
    )


def standing(db: Connection, project: str, kind: Literal["paste", "learn"]) -> int:
    """The batch that collects a project's documents that came in no file."""
    query = "SELECT id FROM batches WHERE project = ? AND kind = ? AND removed_at IS NULL"
    row = db.execute(query, [project, kind]).fetchone()
    return row["id"] if row else create(db, project, _STANDING_NAMES[kind], kind, "")


def check(db: Connection, project: str, batch: int) -> Row:
    row = db.execute("SELECT * FROM batches WHERE id = ? AND project = ?", [batch, project])
    if found := row.fetchone():
        return found
    raise Problem(404, f"There is no batch {batch}")


def find(db: Connection, project: str, batch: int) -> ReviewBatch:
    return _described(db, check(db, project, batch))


def listed(db: Connection, project: str) -> list[ReviewBatch]:
    """Newest first, with the removed ones."""
    rows = db.execute("SELECT * FROM batches WHERE project = ? ORDER BY id DESC", [project])
    return [_described(db, row) for row in rows]


def set_removed(db: Connection, batch: int, is_removed: bool) -> None:
    time = timestamp() if is_removed else None
    db.execute("UPDATE batches SET removed_at = ? WHERE id = ?", [time, batch])


def _described(db: Connection, row: Row) -> ReviewBatch:
    def counts(query: str) -> Counter[str]:
        return Counter(dict(map(tuple, db.execute(query, [row["id"]]))))

    states = counts(f"SELECT {STATE} AS state, count(*) FROM records WHERE batch = ? GROUP BY 1")
    finishers = counts(
        """SELECT finished_by, count(*) FROM records
        WHERE batch = ? AND finished_by IS NOT NULL AND removed_at IS NULL GROUP BY 1"""
    )
    verdicts = counts(
        """SELECT origin || ' ' || verdict, count(*)
        FROM records JOIN standing_verdicts ON record = records.id
        WHERE batch = ? AND removed_at IS NULL GROUP BY 1"""
    )
    return ReviewBatch(
        **row,
        is_marc=bool(counts("SELECT name, 1 FROM marc_files WHERE batch = ?")),
        records={state: states[state] for state in get_args(State)},
        finished_by=dict(finishers.most_common()),
        verdicts={
            origin: Tally(accept=verdicts[f"{origin} accept"], reject=verdicts[f"{origin} reject"])
            for origin in get_args(Origin)
        },
    )
