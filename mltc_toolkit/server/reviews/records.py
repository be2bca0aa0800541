"""Records: the documents under review, and how far each has come."""

import json
from sqlite3 import Connection
from typing import Literal

from pydantic import BaseModel, Field

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.reviews.database import timestamp, update
from mltc_toolkit.server.reviews.ids import digest_of
from mltc_toolkit.server.reviews.reviewer import Reviewer

State = Literal["open", "finished", "conflict", "removed"]
Order = Literal["file", "uncertain"]

#: The SQL for the batches' records, for each order of them, and for a record's `State`.
ENTERED = "entries JOIN records ON records.id = entries.record"
ORDERS = {"file": "entries.id", "uncertain": "records.certainty, entries.id"}
STATE = """CASE
    WHEN records.removed_at IS NOT NULL THEN 'removed'
    WHEN EXISTS (
        SELECT 1 FROM standing_verdicts WHERE record = records.id
        GROUP BY label HAVING count(DISTINCT verdict) > 1
    ) THEN 'conflict'
    WHEN records.finished_at IS NOT NULL THEN 'finished'
    ELSE 'open' END"""
_HOLDS = "holds WHERE record = records.id AND until > :now"
_SELECT = f"""SELECT records.*, batch, {STATE} AS state,
    (SELECT reviewer FROM {_HOLDS}) AS holder,
    EXISTS (SELECT 1 FROM {_HOLDS} AND seat = :seat) AS is_yours,
    (SELECT count(DISTINCT label) FROM standing_verdicts WHERE record = records.id) AS judged,
    (SELECT reviewer FROM skips WHERE record = records.id ORDER BY time DESC) AS skipped_by
    FROM {ENTERED}"""
_HEADING_LENGTH = 200


class ReviewRecord(BaseModel):
    id: int
    batch: int = Field(description="One of the batches that hold it.")
    document_id: str = Field(description="Its id in the uploaded file, and in downloads.")
    heading: str
    added_at: str
    state: State
    certainty: float | None = Field(description="How sure the model was when the record came in.")
    holder: str | None = Field(description="Who is working on it.")
    is_yours: bool = Field(description="Whether whoever asks is that holder.")
    judged: int = Field(description="How many of its labels have a verdict.")
    skipped_by: str | None = Field(description="Who skipped it last.")
    finished_by: str | None
    finished_at: str | None
    revision: int = Field(description="It rises with each change of the text.")


class RecordList(BaseModel):
    total: int
    records: list[ReviewRecord]


def find(db: Connection, model: str, record: int, visitor: Reviewer) -> ReviewRecord:
    row = db.execute(
        f"""SELECT batches.removed_at AS batch_removed_at, found.*
        FROM ({_SELECT} WHERE records.id = :id) AS found JOIN batches ON batches.id = batch
        WHERE model = :model ORDER BY batches.removed_at, batch""",
        {"id": record, "model": model, "now": timestamp(), "seat": visitor.seat},
    ).fetchone()
    if row is None:
        raise Problem(404, f"This model has no record {record}")
    if row["batch_removed_at"]:
        raise Problem(404, "The record's batch was removed. It can be restored for 30 days")
    return ReviewRecord(**row)


def listed(
    db: Connection,
    batch: int,
    visitor: Reviewer,
    *,
    state: State | None,
    query: str,
    order: Order,
    offset: int,
    limit: int,
) -> RecordList:
    """Without a `state`, those that are not removed."""
    wanted = f"""WHERE batch = :batch
        AND iif(:state IS NULL, records.removed_at IS NULL, {STATE} = :state)
        AND (:query = '' OR instr(casefold(document_id || ' ' || heading), :query))"""
    values = {
        "batch": batch,
        "state": state,
        "query": query.strip().casefold(),
        "now": timestamp(),
        "seat": visitor.seat,
        "offset": offset,
        "limit": limit,
    }
    [total] = db.execute(f"SELECT count(*) FROM {ENTERED} {wanted}", values).fetchone()
    rows = db.execute(f"{_SELECT} {wanted} ORDER BY {ORDERS[order]} LIMIT :offset, :limit", values)
    return RecordList(total=total, records=[ReviewRecord(**row) for row in rows])


def document_of(db: Connection, record: int) -> Document:
    """With the labels that it came with, whatever the verdicts."""
    row = db.execute(
        "SELECT * FROM documents JOIN records ON records.id = record WHERE record = ?", [record]
    ).fetchone()
    metadata = {
        name: value if isinstance(value, str) else tuple(value)
        for name, value in json.loads(row["metadata"]).items()
    }
    return Document(
        id=row["document_id"],
        title=row["title"],
        text=row["text"],
        date=row["date"],
        language=row["language"],
        metadata=metadata,
        labels=tuple(json.loads(row["labels"])),
        rejected=tuple(json.loads(row["rejected"])),
    )


def set_text(db: Connection, record: int, document: Document) -> None:
    """Change the title, the text and the date. The id and the verdicts stay."""
    db.execute(
        "UPDATE records SET digest = ?, heading = ?, revision = revision + 1 WHERE id = ?",
        [digest_of(document), heading_of(document), record],
    )
    update(db, "documents", record, title=document.title, text=document.text, date=document.date)


def set_removed(db: Connection, record: int, is_removed: bool) -> None:
    update(db, "records", record, removed_at=timestamp() if is_removed else None)


def heading_of(document: Document) -> str:
    whole = document.title or document.text
    start = " ".join(whole[:_HEADING_LENGTH].split())
    return f"{start}…" if len(whole) > _HEADING_LENGTH else start
