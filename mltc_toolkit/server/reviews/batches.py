"""Batches: the records that came together, and how far their review has come."""

import json
from collections import Counter
from sqlite3 import Connection, Row
from typing import Literal, get_args

from pydantic import BaseModel, Field

from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews.database import insert, timestamp, update
from mltc_toolkit.server.reviews.records import ENTERED, STATE, State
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
    awaited: list[str] = Field(description="The files that were chosen, and have not arrived.")
    records: dict[State, int]
    finished_by: dict[str, int] = Field(description="How many records each reviewer finished.")
    verdicts: dict[Origin, Tally] = Field(description="By how the label came before the reviewer.")


def create(db: Connection, project: Project, name: str, kind: Kind, creator: str) -> int:
    return insert(
        db,
        "batches",
        model=project.identity,
        project=project.id,
        folder=project.place,
        name=name,
        kind=kind,
        created_by=creator,
        created_at=timestamp(),
    )


def standing(db: Connection, project: Project, kind: Literal["paste", "learn"]) -> int:
    """The batch that collects a project's documents that came in no file."""
    query = "SELECT id FROM batches WHERE model = ? AND kind = ? AND removed_at IS NULL"
    row = db.execute(query, [project.identity, kind]).fetchone()
    return row["id"] if row else create(db, project, _STANDING_NAMES[kind], kind, "")


def check(db: Connection, model: str, batch: int) -> Row:
    row = db.execute("SELECT * FROM batches WHERE id = ? AND model = ?", [batch, model]).fetchone()
    if row is None:
        raise Problem(404, f"This model has no batch {batch}")
    return row


def check_not_removed(db: Connection, model: str, batch: int) -> Row:
    row = check(db, model, batch)
    if row["removed_at"]:
        raise Problem(404, f"The batch {row['name']} was removed. Restore it first")
    return row


def find(db: Connection, model: str, batch: int) -> ReviewBatch:
    return _described(db, check(db, model, batch))


def listed(db: Connection, model: str) -> list[ReviewBatch]:
    """Newest first, with the removed ones."""
    rows = db.execute("SELECT * FROM batches WHERE model = ? ORDER BY id DESC", [model])
    return [_described(db, row) for row in rows]


def set_removed(db: Connection, batch: int, is_removed: bool) -> None:
    update(db, "batches", batch, removed_at=timestamp() if is_removed else None)


def change_awaited(db: Connection, batch: int, add: list[str], drop: list[str]) -> None:
    """Two files may have one name, so each name is dropped once."""
    [stored] = db.execute("SELECT awaited FROM batches WHERE id = ?", [batch]).fetchone()
    before: Counter[str] = Counter(json.loads(stored))
    awaited = (before | Counter(add)) - Counter(drop)
    update(db, "batches", batch, awaited=json.dumps(list(awaited.elements())))


def _described(db: Connection, row: Row) -> ReviewBatch:
    def counts(key: str, condition: str, *, join: str = "", group: str = "1") -> Counter[str]:
        query = f"SELECT {key}, count(*) FROM {ENTERED} {join} WHERE batch = ? AND {condition}"
        return Counter(dict(map(tuple, db.execute(f"{query} GROUP BY {group}", [row["id"]]))))

    is_kept = "removed_at IS NULL"
    states = counts(STATE, "true")
    finishers = counts(
        "finished_by", f"{is_kept} AND finished_by IS NOT NULL", group="casefold(finished_by)"
    )
    verdicts = counts(
        "origin || ' ' || verdict", is_kept, join="JOIN standing_verdicts USING (record)"
    )
    marc_file = db.execute("SELECT 1 FROM marc_files WHERE batch = ?", [row["id"]]).fetchone()
    return ReviewBatch(
        **{**row, "awaited": json.loads(row["awaited"])},
        is_marc=marc_file is not None,
        records={state: states[state] for state in get_args(State)},
        finished_by=dict(finishers.most_common()),
        verdicts={
            origin: Tally(accept=verdicts[f"{origin} accept"], reject=verdicts[f"{origin} reject"])
            for origin in get_args(Origin)
        },
    )
