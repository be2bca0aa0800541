"""The routes for one record: its text, its verdicts and its place in the queue."""

from collections.abc import Callable, Mapping
from datetime import datetime
from sqlite3 import Connection
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.server.explain_api import Explained, Label, Question, explained, label_fields
from mltc_toolkit.server.inputs import LabelLanguage, Limit, Pool, read_date
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews import batches, figures, queue, records
from mltc_toolkit.server.reviews.intake import NewRecord
from mltc_toolkit.server.reviews.records import ReviewRecord
from mltc_toolkit.server.reviews.reviewer import Reviewer
from mltc_toolkit.server.reviews.verdicts import (
    Choice,
    Hint,
    LabelVerdicts,
    Origin,
    Outcome,
    Verdict,
    is_first_arrival,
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


class ShownVerdict(Verdict):
    is_yours: bool = Field(description="Whether it is the verdict of whoever asks.")


class JudgedLabel(Label):
    flag: Literal["unknown", "deprecated"] | None = Field(description="By today's thesaurus.")
    given: Choice | None = Field(description="What the record said when it came in.")
    hint: Hint | None = Field(description="What an earlier run or an audit said in the file.")
    outcome: Outcome | None
    history: list[ShownVerdict]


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
    key: Text = Field("", max_length=100, description="A verdict with a key is taken only once.")


class Recommended(BaseModel):
    """What the reviewer had before them, as `suggestions` gave it."""

    version: int = Field(ge=0, le=MAX_ID)
    modified: datetime
    labels: list[Text] = Field(max_length=_MAX_LABELS, description="The decided labels' ids.")


@router.post("")
def paste(visit: Visitor, sent: Pasted, language: LabelLanguage) -> Review:
    """Make a record of one text. The same title, text and date again give the same record."""
    with visit.transaction() as db:
        batch = batches.standing(db, visit.project, "paste")
        record = visit.intake(db).take(batch, NewRecord(sent.read())).record
        review = _review(db, visit, record, language)
    review.record.batch = batch
    return review


@router.get("/{record}")
def show_review(visit: Visitor, record: RowId, language: LabelLanguage) -> Review:
    """A record's state and verdicts."""
    with visit.transaction() as db:
        return _review(db, visit, record, language)


@router.get("/{record}/text")
def show_text(visit: Visitor, record: RowId) -> RecordText:
    """A record's title, text, date and metadata."""
    with visit.transaction() as db:
        revision = visit.record(db, record).revision
        document = records.document_of(db, record)
    names = RecordText.model_fields.keys() - {"revision"}
    fields = {name: getattr(document, name) for name in names}
    return RecordText.model_construct(**fields, revision=revision)


@router.put("/{record}/text")
def correct_text(
    visit: Visitor, record: RowId, sent: Correction, language: LabelLanguage
) -> Review:
    """Correct a record's text. It keeps its id and its verdicts."""
    with visit.transaction() as db:
        if sent.revision != visit.record(db, record).revision:
            raise Problem(409, "Someone has corrected this text since you opened it")
        records.set_text(db, record, sent.read())
        return _review(db, visit, record, language)


@router.get("/{record}/suggestions", response_model=Explained)
async def suggest_for_record(
    visit: Visitor, record: RowId, workers: Pool, language: LabelLanguage, limit: Limit = 10
) -> Response:
    """What `explain` gives for the record, and for its judged labels further down the ranking."""

    def ask() -> Question:
        with visit.transaction() as db:
            visit.record(db, record)
            document = records.document_of(db, record)
            labels = judged_labels(db, record, visit.project.thesaurus)
        listed = {label for label, judged in labels.items() if judged.outcome or judged.hint}
        return Question(
            document=document,
            shown=(document.title, document.text),
            limit=limit,
            language=language,
            also=listed,
            shows_training=True,
        )

    return await explained(workers, visit.project, await run_in_threadpool(ask))


@router.post("/{record}/verdicts")
def give_verdicts(
    visit: Visitor,
    record: RowId,
    verdicts: Annotated[list[NewVerdict], Body(max_length=_MAX_LABELS)],
    language: LabelLanguage,
    added_at: Annotated[str, Query(description="If given, it must be the record's.")] = "",
) -> Review:
    """Accept or reject labels. They are on the disk before the answer is sent."""
    with visit.transaction() as db:
        found = visit.record(db, record)
        if added_at and added_at != found.added_at:
            raise Problem(409, "The server has another file of reviews, without this record")
        judge = visit.judge(db, record)
        for new in verdicts:
            if not judge.knows(new.label):
                raise Problem(400, f"The thesaurus has no label '{new.label}'")
            if not new.key or is_first_arrival(db, record, new.key):
                judge.give(new.label, new.verdict, new.origin, overrules=new.overrules)
        figures.recount(db, record, visit.project.thesaurus)
        return _review(db, visit, record, language)


@router.put("/{record}/removed")
@router.delete("/{record}/removed", name="restore_record")
def remove_record(request: Request, visit: Visitor, record: RowId) -> ReviewRecord:
    """PUT removes a record from all its batches. For 30 days, DELETE brings it back."""
    with visit.transaction() as db:
        records.set_removed(db, record, request.method == "PUT")
        return visit.record(db, record)


@router.post("/{record}/finish")
async def finish_record(
    visit: Visitor,
    record: RowId,
    workers: Pool,
    language: LabelLanguage,
    recommended: Recommended | None = None,
) -> Review:
    """Say that the accepted labels are all. Without a body, the model recommends anew."""
    project = visit.project
    name = visit.reviewer.name

    def read() -> Document:
        with visit.transaction() as db:
            visit.record(db, record)
            return records.document_of(db, record)

    def finish(shown: Recommended) -> Review:
        with visit.transaction() as db:
            visit.record(db, record)
            queue.finish(db, record, name)
            modified = shown.modified.isoformat()
            figures.note_recommendations(db, record, shown.version, modified, shown.labels)
            figures.recount(db, record, project.thesaurus)
            return _review(db, visit, record, language)

    if recommended is None:
        document = await run_in_threadpool(read)
        labels = await workers.run(Project.decided, project, document, size=len(document.text))
        recommended = Recommended.model_construct(
            version=project.version, modified=project.modified, labels=labels
        )
    return await run_in_threadpool(finish, recommended)


_STEPS: dict[str, Callable[[Connection, int, Reviewer], None]] = {
    step.__name__: step for step in (queue.hold, queue.release, queue.skip, queue.reopen)
}


@router.post("/{record}/{step}")
def move_record(
    visit: Visitor,
    record: RowId,
    step: Literal["hold", "release", "skip", "reopen"],
    language: LabelLanguage,
) -> Review:
    """Hold a record for 15 minutes if it is free, let it go, skip it or reopen it."""
    with visit.transaction() as db:
        visit.record(db, record)
        _STEPS[step](db, record, visit.reviewer)
        return _review(db, visit, record, language)


def _review(db: Connection, visit: Visit, record: int, language: str) -> Review:
    found = visit.record(db, record)
    labels = judged_labels(db, record, visit.project.thesaurus)
    shown = [_shown(label, judged, visit, language) for label, judged in labels.items()]
    return Review(record=found, labels=shown)


def _shown(key: str, judged: LabelVerdicts, visit: Visit, language: str) -> JudgedLabel:
    thesaurus = visit.project.thesaurus
    if judged.position is None:
        name = judged.history[-1].name if judged.history else key
        fields = {**dict(Label(id=key, uri=key, label=name)), "flag": "unknown"}
    else:
        fields = label_fields(thesaurus, judged.position, language)
        fields["flag"] = "deprecated" if thesaurus.deprecated[judged.position] else None
    history = [
        ShownVerdict(**dict(verdict), is_yours=visit.visitor.is_called(verdict.reviewer))
        for verdict in judged.history
    ]
    return JudgedLabel(
        **fields, given=judged.given, hint=judged.hint, outcome=judged.outcome, history=history
    )
