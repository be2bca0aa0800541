"""The routes for one record: its text, its verdicts and its place in the queue."""

from collections.abc import Callable, Mapping
from sqlite3 import Connection
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.server.explain_api import Explained, Label, explained, label_fields
from mltc_toolkit.server.inputs import LabelLanguage, Limit, Pool, read_date
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.reviews import batches, queue, records
from mltc_toolkit.server.reviews.records import NewRecord, ReviewRecord
from mltc_toolkit.server.reviews.verdicts import (
    Choice,
    LabelVerdicts,
    Origin,
    Verdict,
    judged_labels,
)
from mltc_toolkit.server.reviews.visit import MAX_ID, RowId, Text, Visit, Visitor

router = APIRouter(prefix="/projects/{project_id}/reviews/records", tags=["Reviews: records"])
_MAX_LABELS = 1000


class Pasted(BaseModel):
    title: Text = ""
    text: Text = ""
    date: Text = Field("", description="Such as 2025-01-14, 2025-01 or 2025.")

    def read(self) -> Document:
        if not (self.title or self.text):
            raise Problem(400, "Give a title or a text")
        if self.date and not read_date(self.date):
            raise Problem(400, "Write the date as 2025-01-14, 2025-01 or 2025")
        return Document(title=self.title, text=self.text, date=read_date(self.date))


class Correction(Pasted):
    revision: int = Field(description="The one that is corrected. A stale one is refused.")


class RecordText(Correction):
    language: str
    metadata: Mapping[str, str | tuple[str, ...]]


class JudgedLabel(Label):
    flag: Literal["unknown", "deprecated"] | None = Field(description="By today's thesaurus.")
    given: Choice | None = Field(description="What the record said when it came in.")
    outcome: Choice | Literal["conflict"] | None
    history: list[Verdict]


class Review(BaseModel):
    record: ReviewRecord
    labels: list[JudgedLabel]


class NewVerdict(BaseModel):
    label: Text = Field(min_length=1, max_length=2000, description="An id or a URI.")
    verdict: Choice | None = Field(description="Null takes the reviewer's own verdict back.")
    origin: Origin = "added"
    overrules: list[Annotated[int, Field(ge=1, le=MAX_ID)]] = Field(
        [], max_length=100, description="To settle a conflict: the ids of the opposing verdicts."
    )


@router.post("")
def paste(visit: Visitor, sent: Pasted, language: LabelLanguage) -> Review:
    """Make a record of one text. The same title and text again give the same record."""
    document = sent.read()
    with visit.transaction() as db:
        batch = batches.standing(db, visit.project.id, "paste")
        record = records.with_text(db, batch, document)
        if record is None:
            record = records.add(db, batch, NewRecord(document))
        elif document.date:
            found = records.find(db, visit.project.id, record)
            if records.document_of(db, found).date != document.date:
                records.correct(db, found, document, found.revision)
        return _review(db, visit, record, language)


@router.get("/{record}")
def show_review(visit: Visitor, record: RowId, language: LabelLanguage) -> Review:
    """A record's state and verdicts."""
    with visit.transaction() as db:
        return _review(db, visit, record, language)


@router.get("/{record}/text")
def show_text(visit: Visitor, record: RowId) -> RecordText:
    """A record's title, text, date and metadata."""
    found, document = _document(visit, record)
    fields = {
        name: getattr(document, name) for name in RecordText.model_fields.keys() - {"revision"}
    }
    return RecordText.model_construct(**fields, revision=found.revision)


@router.put("/{record}/text")
def correct_text(
    visit: Visitor, record: RowId, sent: Correction, language: LabelLanguage
) -> Review:
    """Correct a record's text. It keeps its id and its verdicts."""
    with visit.transaction() as db:
        records.correct(db, records.find(db, visit.project.id, record), sent.read(), sent.revision)
        return _review(db, visit, record, language)


@router.get("/{record}/suggestions", response_model=Explained)
async def suggest_for_record(
    visit: Visitor, record: RowId, workers: Pool, language: LabelLanguage, limit: Limit = 10
) -> Response:
    """What `explain` gives for the record."""
    _, document = await run_in_threadpool(_document, visit, record)
    shown = document.title, document.text
    return await explained(workers, visit.project, document, shown, limit, language)


@router.post("/{record}/verdicts")
def give_verdicts(
    visit: Visitor,
    record: RowId,
    verdicts: Annotated[list[NewVerdict], Body(max_length=_MAX_LABELS)],
    language: LabelLanguage,
) -> Review:
    """Accept or reject labels. They are on the disk before the answer is sent."""
    with visit.transaction() as db:
        records.find(db, visit.project.id, record)
        judge = visit.judge(db, record)
        for new in verdicts:
            if not judge.knows(new.label):
                raise Problem(400, f"The thesaurus has no label '{new.label}'")
            judge.give(new.label, new.verdict, new.origin, overrules=new.overrules)
        return _review(db, visit, record, language)


@router.put("/{record}/removed")
@router.delete("/{record}/removed", name="restore_record")
def remove_record(request: Request, visit: Visitor, record: RowId) -> ReviewRecord:
    """PUT removes a record. For 30 days, DELETE brings it back."""
    with visit.transaction() as db:
        records.set_removed(db, record, request.method == "PUT")
        return records.find(db, visit.project.id, record)


_STEPS: dict[str, Callable[[Connection, int, str], None]] = {
    step.__name__: step
    for step in (queue.hold, queue.release, queue.skip, queue.finish, queue.reopen)
}


@router.post("/{record}/{step}")
def move_record(
    visit: Visitor,
    record: RowId,
    step: Literal["hold", "release", "skip", "finish", "reopen"],
    language: LabelLanguage,
) -> Review:
    """Hold a record for 15 minutes if it is free, let it go, skip it, finish it or reopen it."""
    with visit.transaction() as db:
        _STEPS[step](db, record, visit.reviewer)
        return _review(db, visit, record, language)


def _document(visit: Visit, record: int) -> tuple[ReviewRecord, Document]:
    with visit.transaction() as db:
        found = records.find(db, visit.project.id, record)
        return found, records.document_of(db, found)


def _review(db: Connection, visit: Visit, record: int, language: str) -> Review:
    """Another project's record is refused here, which also undoes the transaction."""
    found, thesaurus = records.find(db, visit.project.id, record), visit.project.thesaurus
    labels = judged_labels(db, record, thesaurus).items()
    return Review(record=found, labels=[_shown(*entry, thesaurus, language) for entry in labels])


def _shown(key: str, judged: LabelVerdicts, thesaurus: Thesaurus, language: str) -> JudgedLabel:
    if judged.position is None:
        name = judged.history[-1].name if judged.history else key
        label = Label(id=key, uri=key, label=name, notation=None, synonyms=[], path=[])
        fields = {**dict(label), "flag": "unknown"}
    else:
        fields = label_fields(thesaurus, judged.position, language)
        fields["flag"] = "deprecated" if thesaurus.deprecated[judged.position] else None
    return JudgedLabel(**fields, given=judged.given, outcome=judged.outcome, history=judged.history)
