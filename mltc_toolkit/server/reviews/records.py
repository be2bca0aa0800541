"""Records: the documents under review, and how far each has come."""

import hashlib
import json
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Literal

from pydantic import BaseModel, Field

from mltc_toolkit.core.corpus import Document, Numbered
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.reviews.database import insert, timestamp

State = Literal["open", "finished", "conflict", "removed"]
Order = Literal["file", "uncertain"]

#: The SQL for each order, and for the `State` of a row of `records`.
ORDERS = {"file": "records.id", "uncertain": "records.certainty, records.id"}
STATE = """CASE
    WHEN records.removed_at IS NOT NULL THEN 'removed'
    WHEN EXISTS (
        SELECT 1 FROM standing_verdicts WHERE record = records.id
        GROUP BY label HAVING count(DISTINCT verdict) > 1
    ) THEN 'conflict'
    WHEN records.finished_at IS NOT NULL THEN 'finished'
    ELSE 'open' END"""
_SELECT = f"""SELECT records.*, {STATE} AS state, iif(held_until > :now, held_by, NULL) AS holder
    FROM records JOIN batches ON batches.id = records.batch"""
_TEXT_FIELDS = ("title", "text", "date", "language")
_HEADING_LENGTH = 200


class ReviewRecord(BaseModel):
    id: int
    batch: int
    document_id: str = Field(description="Its id in the uploaded file, and in downloads.")
    source_id: str = Field(exclude=True)
    heading: str
    state: State
    certainty: float | None = Field(description="How sure the model was when the record came in.")
    holder: str | None = Field(description="Who is working on it.")
    finished_by: str | None
    finished_at: str | None
    revision: int = Field(description="It rises with each correction of the text.")


@dataclass(frozen=True)
class NewRecord:
    document: Document
    certainty: float | None = None


def content_id(document: Document) -> str:
    """No training document has such an id by chance, and a second review replaces the first."""
    return "review-" + hashlib.sha256(document.full_text.encode()).hexdigest()[:20]


def add(db: Connection, batch: int, new: NewRecord, time: str = "") -> int:
    """A document's number in its file is no id: `update` would take it for a training document."""
    document, digest = new.document, content_id(new.document)
    has_own_id = document.id and not isinstance(document.id, Numbered)
    wanted = document.id if has_own_id else digest
    if with_id(db, batch, wanted):
        wanted += f"~{db.execute('SELECT max(id) + 1 FROM records').fetchone()[0]}"
    record = insert(
        db,
        "records",
        batch=batch,
        document_id=wanted,
        source_id=document.id,
        digest=digest,
        heading=_heading(document),
        certainty=new.certainty,
        added_at=time or timestamp(),
    )
    insert(
        db,
        "documents",
        record=record,
        **{field: getattr(document, field) for field in _TEXT_FIELDS},
        metadata=json.dumps(dict(document.metadata)),
        labels=json.dumps(document.labels),
        rejected=json.dumps(document.rejected),
    )
    return record


def with_id(db: Connection, batch: int, document_id: str) -> int | None:
    query = "SELECT id FROM records WHERE batch = ? AND document_id = ?"
    row = db.execute(query, [batch, document_id]).fetchone()
    return row and row["id"]


def with_text(db: Connection, batch: int, document: Document) -> int | None:
    query = "SELECT id FROM records WHERE batch = ? AND digest = ? AND removed_at IS NULL"
    row = db.execute(query, [batch, content_id(document)]).fetchone()
    return row and row["id"]


def find(db: Connection, project: str, record: int) -> ReviewRecord:
    row = db.execute(
        f"{_SELECT} WHERE records.id = :id AND project = :project AND batches.removed_at IS NULL",
        {"id": record, "project": project, "now": timestamp()},
    ).fetchone()
    if row is None:
        raise Problem(404, f"There is no record {record}, or its batch was removed")
    return ReviewRecord(**row)


def listed(db: Connection, batch: int, state: State | None, order: Order) -> list[ReviewRecord]:
    """Without a `state`, all that are not removed."""
    rows = db.execute(
        f"""{_SELECT} WHERE batch = :batch
        AND iif(:state IS NULL, state != 'removed', state = :state)
        ORDER BY {ORDERS[order]}""",
        {"batch": batch, "state": state, "now": timestamp()},
    )
    return [ReviewRecord(**row) for row in rows]


def document_of(db: Connection, record: ReviewRecord) -> Document:
    """With the labels that it came with, whatever the verdicts."""
    row = db.execute("SELECT * FROM documents WHERE record = ?", [record.id]).fetchone()
    metadata = json.loads(row["metadata"]).items()
    return Document(
        id=record.document_id,
        **{field: row[field] for field in _TEXT_FIELDS},
        metadata={
            key: value if isinstance(value, str) else tuple(value) for key, value in metadata
        },
        labels=tuple(json.loads(row["labels"])),
        rejected=tuple(json.loads(row["rejected"])),
    )


def correct(db: Connection, record: ReviewRecord, document: Document, revision: int) -> None:
    """Change the title, the text and the date. The id and the verdicts stay."""
    if revision != record.revision:
        raise Problem(409, "Someone has corrected this text since you opened it")
    db.execute(
        "UPDATE records SET digest = ?, heading = ?, revision = revision + 1 WHERE id = ?",
        [content_id(document), _heading(document), record.id],
    )
    db.execute(
        "UPDATE documents SET title = ?, text = ?, date = ? WHERE record = ?",
        [document.title, document.text, document.date, record.id],
    )


def set_removed(db: Connection, record: int, is_removed: bool) -> None:
    time = timestamp() if is_removed else None
    db.execute("UPDATE records SET removed_at = ? WHERE id = ?", [time, record])


def _heading(document: Document) -> str:
    whole = document.title or document.text
    return " ".join(whole[:_HEADING_LENGTH].split()) + ("…" if len(whole) > _HEADING_LENGTH else "")
