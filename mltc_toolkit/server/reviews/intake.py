"""Takes documents into batches. A document is one record, whichever batch or route brought it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from sqlite3 import Connection, Row
from typing import Literal, NamedTuple

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.identity import given_id, has_id, same_document, superseded
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.server.reviews import figures, queue, records
from mltc_toolkit.server.reviews.database import insert, timestamp, update
from mltc_toolkit.server.reviews.ids import MADE, digest_of, made_id
from mltc_toolkit.server.reviews.verdicts import Hint, judged_labels, with_outcome

#: Where to look for the same document, the likeliest first. Each search uses an index.
_SEARCHES = (
    "given_id = :id AND sent_digest = :digest",
    "given_id = :id",
    "digest = :digest AND has_own_id <= :may_have_id",
    "sent_digest = :digest AND has_own_id <= :may_have_id",
)
#: A file may give all its records one id, and comparing them all would take quadratic time.
_CANDIDATES_PER_SEARCH = 10
_IS_OWNED = """EXISTS (SELECT 1 FROM entries JOIN batches ON batches.id = batch
    WHERE record = records.id AND model = :model)"""
_IS_LIVE = """records.removed_at IS NULL AND EXISTS (
    SELECT 1 FROM entries JOIN batches ON batches.id = batch
    WHERE record = records.id AND batches.removed_at IS NULL)"""

Effect = Literal["added", "known", "reopened"]


@dataclass(frozen=True)
class NewRecord:
    document: Document
    certainty: float | None = None
    hints: Mapping[str, Hint] = field(default_factory=dict)
    #: Whether the id is only its file's name, which a copy of the file would not share.
    is_named_by_file: bool = False
    #: Whether its file will be written back, so that its id there must be kept.
    is_marc: bool = False

    @property
    def has_own_id(self) -> bool:
        is_made = self.is_named_by_file or self.document.id.startswith(MADE)
        return has_id(self.document) and not is_made


class Taken(NamedTuple):
    record: int
    effect: Effect


class Intake:
    def __init__(self, db: Connection, model: str, thesaurus: Thesaurus) -> None:
        self._db = db
        self._model = model
        self._thesaurus = thesaurus

    def find(self, new: NewRecord) -> Row | None:
        """The model's record of the same document, even if it is removed."""
        return next(self._same(new), None)

    def take(self, batch: int, new: NewRecord, time: str = "") -> Taken:
        """Put a document in a batch. If it has a record, that is brought up to date."""
        known = self.find(new)
        if known is None:
            taken = Taken(self._add(new, time or timestamp()), "added")
        else:
            taken = Taken(known["id"], self._renew(known, new))
        self._enter(batch, taken.record, [new.document.id] if new.is_marc else [])
        return taken

    def merge_repeats(self, batch: int) -> None:
        """Join the batch's records with earlier ones of the same documents, as version 1 left them.

        Opposite verdicts then show as conflicts.
        """
        query = f"SELECT records.* FROM {records.ENTERED} WHERE batch = ? AND {_IS_LIVE}"
        for later in self._db.execute(query, [batch]).fetchall():
            document = records.document_of(self._db, later["id"])
            new = NewRecord(document, later["certainty"], is_named_by_file=not later["has_own_id"])
            if document.id.startswith(MADE):
                new = replace(new, document=replace(document, id=""))
            earlier = (row for row in self._same(new) if row["id"] < later["id"] and row["is_live"])
            if known := next(earlier, None):
                self._renew(known, new)
                self._merge(later, into=known["id"])

    def _same(self, new: NewRecord) -> Iterator[Row]:
        document = new.document
        values = {
            "model": self._model,
            "id": given_id(document.id) if has_id(document) else None,
            "digest": digest_of(document),
            "may_have_id": not new.has_own_id,
        }
        for search in _SEARCHES:
            query = f"""SELECT *, {_IS_LIVE} AS is_live FROM records
                WHERE {search} AND {_IS_OWNED} LIMIT {_CANDIDATES_PER_SEARCH}"""
            candidates = self._db.execute(query, values).fetchall()
            candidates.sort(key=lambda row: not row["is_live"])
            yield from (row for row in candidates if self._is_same(new, row))

    def _is_same(self, new: NewRecord, known: Row) -> bool:
        document = new.document
        stored = records.document_of(self._db, known["id"])
        if has_id(document) and same_document(document, stored):
            return True
        if (new.has_own_id and known["has_own_id"]) or not document.full_text.strip():
            return False
        if known["sent_digest"] == digest_of(document):  # it may have been corrected since
            return same_document(replace(document, id=stored.id), stored)
        return same_document(replace(document, id=""), stored)

    def _add(self, new: NewRecord, time: str) -> int:
        document = new.document
        document_id = document.id if has_id(document) else self._unused_id(document)
        record = insert(
            self._db,
            "records",
            document_id=document_id,
            given_id=given_id(document_id),
            has_own_id=new.has_own_id,
            digest=digest_of(document),
            sent_digest=digest_of(document),
            heading=records.heading_of(document),
            certainty=new.certainty,
            added_at=time,
        )
        text = {"title": document.title, "text": document.text, "date": document.date}
        insert(self._db, "documents", record=record, **text, **_details(document, new.hints))
        return record

    def _unused_id(self, document: Document) -> str:
        """A row's number is no id: `update` would take it for that of a training document."""
        query = f"SELECT 1 FROM records WHERE given_id = :id AND {_IS_OWNED}"
        wanted = made_id(document.full_text)
        while self._db.execute(query, {"id": wanted, "model": self._model}).fetchone():
            wanted = made_id(wanted + document.date)
        return wanted

    def _renew(self, known: Row, new: NewRecord) -> Effect:
        """Verdicts stay. A finished record opens again if there is something new to judge."""
        db = self._db
        record = known["id"]
        stored = records.document_of(db, record)
        hints = self._hints(record)
        subjects = self._subjects(record)
        is_revised = digest_of(new.document) not in (known["digest"], known["sent_digest"])
        if is_revised:
            records.set_text(db, record, new.document)
            update(db, "records", record, sent_digest=digest_of(new.document))
        if new.has_own_id and not known["has_own_id"]:
            own_id = new.document.id
            update(db, "records", record, document_id=own_id, given_id=given_id(own_id))
            update(db, "records", record, has_own_id=True)
        if new.certainty is not None:
            update(db, "records", record, certainty=new.certainty)
        records.set_removed(db, record, False)

        # What was removed before anyone finished it may have been read wrongly, and is forgotten.
        is_forgotten = not (known["is_live"] or known["finished_at"])
        latest = new.document if is_forgotten else _completed(stored, new.document)
        update(db, "documents", record, **_details(latest, {**hints, **new.hints}))
        has_findings = any(hint != "earlier" for _, hint in new.hints.items() - hints.items())
        has_news = is_revised or has_findings or self._subjects(record) != subjects
        if known["finished_at"] and has_news:
            queue.unfinish(db, record)
            return "reopened"
        return "known"

    def _hints(self, record: int) -> dict[str, Hint]:
        row = self._db.execute("SELECT hints FROM documents WHERE record = ?", [record]).fetchone()
        return json.loads(row["hints"])

    def _subjects(self, record: int) -> set[str]:
        return set(with_outcome(judged_labels(self._db, record, self._thesaurus), "accept"))

    def _enter(self, batch: int, record: int, source_ids: list[str]) -> None:
        query = "SELECT id, source_ids FROM entries WHERE batch = ? AND record = ?"
        entry = self._db.execute(query, [batch, record]).fetchone()
        if entry is None:
            insert(
                self._db, "entries", batch=batch, record=record, source_ids=json.dumps(source_ids)
            )
        elif not set(source_ids) <= set(earlier := json.loads(entry["source_ids"])):
            update(self._db, "entries", entry["id"], source_ids=json.dumps(earlier + source_ids))

    def _merge(self, later: Row, into: int) -> None:
        db = self._db
        for table in ("entries", "verdicts", "skips", "recommendations"):
            db.execute(
                f"UPDATE OR IGNORE {table} SET record = ? WHERE record = ?", [into, later["id"]]
            )
        for entry in db.execute("SELECT * FROM entries WHERE record = ?", [later["id"]]).fetchall():
            self._enter(entry["batch"], into, json.loads(entry["source_ids"]))
        if later["finished_at"]:
            queue.finish(db, into, later["finished_by"], later["finished_at"])
        db.execute("DELETE FROM records WHERE id = ?", [later["id"]])
        figures.recount(db, into, self._thesaurus)


def _completed(earlier: Document, later: Document) -> Document:
    """The later record, with the labels, language and metadata that it does not speak of."""
    return replace(
        superseded(earlier, later),
        language=later.language or earlier.language,
        metadata={**earlier.metadata, **later.metadata},
    )


def _details(document: Document, hints: Mapping[str, Hint]) -> dict[str, str]:
    """The columns of `documents` besides the text."""
    return {
        "language": document.language,
        "metadata": json.dumps(dict(document.metadata)),
        "labels": json.dumps(document.labels),
        "rejected": json.dumps(document.rejected),
        "hints": json.dumps(dict(hints)),
    }
