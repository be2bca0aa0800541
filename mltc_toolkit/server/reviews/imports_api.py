"""The routes for reviews that were made elsewhere: by Annif's clients, or kept in a browser."""

from dataclasses import replace
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Request
from pydantic import BaseModel, Field

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.server.inputs import NamedProject, SentDocument
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.reviews import batches, figures, queue
from mltc_toolkit.server.reviews.intake import NewRecord
from mltc_toolkit.server.reviews.visit import Text, Visit, Visitor

router = APIRouter(prefix="/projects/{project_id}")
_MAX_ITEMS = 1000
_YEAR_9999_IN_MILLISECONDS = 253_370_764_800_000


class Subject(BaseModel):
    uri: Text = Field(min_length=1)
    label: Text = ""


class IndexedDocument(SentDocument):
    text: str = ""
    subjects: list[Subject] = Field([], max_length=_MAX_ITEMS)


class BrowserLabel(BaseModel):
    id: Text
    label: Text = ""


class BrowserReview(BaseModel):
    """As version 0.1's page kept it in the browser's local storage."""

    id: Text
    title: Text = ""
    text: Text = ""
    date: Text = ""
    labels: list[BrowserLabel] = Field(max_length=_MAX_ITEMS)
    time: int = Field(ge=0, le=_YEAR_9999_IN_MILLISECONDS)


async def _learning_is_on(request: Request, project: NamedProject) -> None:
    if not request.app.state.learns:
        detail = (
            f"Project '{project.id}' does not learn through the API; run mltc-toolkit update, "
            "or serve with --learn to keep such documents as reviews"
        )
        raise Problem(403, detail, "Learning not allowed")


@router.post(
    "/learn", status_code=204, tags=["Annif's API"], dependencies=[Depends(_learning_is_on)]
)
def learn(
    visit: Visitor, documents: Annotated[list[IndexedDocument], Body(max_length=_MAX_ITEMS)]
) -> None:
    """With `--learn`, keep labelled documents as finished reviews. The model does not change."""
    if not visit.visitor.name:
        visit = replace(visit, visitor=replace(visit.visitor, name="API"))
    with visit.transaction() as db:
        for sent in documents:
            _learn(db, visit, sent)


def _learn(db: Connection, visit: Visit, sent: IndexedDocument) -> None:
    uris = tuple(subject.uri for subject in sent.subjects)
    document = replace(sent.read(), id=sent.document_id or "", labels=uris)
    if not (document.full_text and uris):
        return  # as in Annif
    thesaurus = visit.project.thesaurus
    batch = batches.standing(db, visit.project, "learn")
    record = visit.intake(db).take(batch, NewRecord(document)).record
    judge = visit.judge(db, record)
    for label, judged in list(judge.labels.items()):
        if judged.given != "accept":  # a document that is sent again was revised
            judge.give(label, None, "given")
    for subject in sent.subjects:
        judge.give(subject.uri, "accept", "given", name=subject.label)
    queue.finish(db, record, visit.reviewer.name)
    figures.recount(db, record, thesaurus)


@router.post("/reviews/from-browser", status_code=204, tags=["Reviews: records"])
def import_from_browser(visit: Visitor, sent: BrowserReview) -> None:
    """Take over a review from a browser's storage. Sending it twice changes nothing."""
    document = Document(id=sent.id, title=sent.title, text=sent.text, date=sent.date)
    time = datetime.fromtimestamp(sent.time / 1000, UTC).isoformat(timespec="milliseconds")
    with visit.transaction() as db:
        batch = batches.standing(db, visit.project, "paste")
        record = visit.intake(db).take(batch, NewRecord(document), time).record
        judge = visit.judge(db, record)
        for label in sent.labels:
            if not judge.has_judged(label.id):
                judge.give(label.id, "accept", "given", name=label.label, time=time)
        queue.finish(db, record, visit.reviewer.name, time)
        figures.recount(db, record, visit.project.thesaurus)
