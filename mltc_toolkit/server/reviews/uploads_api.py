"""The routes for uploads: a look at how a file is read, and then the batch."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.identity import has_id
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.preview import Preview
from mltc_toolkit.server.inputs import label_language
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.reviews import batches, uploads
from mltc_toolkit.server.reviews.batches import ReviewBatch
from mltc_toolkit.server.reviews.database import insert
from mltc_toolkit.server.reviews.intake import Effect, Taken
from mltc_toolkit.server.reviews.uploads import Reading, SentFile, Upload
from mltc_toolkit.server.reviews.visit import MAX_ID, Visit, Visitor

router = APIRouter(prefix="/projects/{project_id}/reviews", tags=["Reviews: batches"])
_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_FILE_AS_BODY: dict[str, Any] = {"requestBody": {"required": True, "content": _BINARY}}
_MAX_NAME_BYTES = 255
#: How much of a file a preview shows.
_RECORDS_SHOWN = 3
_CHARACTERS_SHOWN = 200
_LABELS_SHOWN = 10


class UploadQuery(Reading):
    name: str = Field(description="The file's name, with its extension.")
    batch: int | None = Field(None, ge=1, le=MAX_ID, description="Add to this batch.")
    language: str = Field("", description="The language of the labels' names.")


class ShownLabel(BaseModel):
    label: str
    is_known: bool = Field(description="Whether the thesaurus has it.")


class ShownRecord(BaseModel):
    id: str
    title: str
    text: str
    date: str
    labels: list[ShownLabel]


class UploadPreview(BaseModel):
    fault: str = Field(description="Why the file cannot be taken as it is read. Empty if it can.")
    reading: Reading = Field(description="What to upload it with, to get these records.")
    table: Preview | None = Field(description="Its columns, if it has any.")
    is_marc: bool
    records: int
    labelled: int = Field(description="The records that come with labels.")
    known: int = Field(description="The records that the desk already has.")
    finished: int = Field(description="Those of them that are finished.")
    first: list[ShownRecord]
    notes: list[str]


class Uploaded(BaseModel):
    batch: ReviewBatch
    notes: list[str] = Field(description="Warnings about the file.")


@router.post("/preview", openapi_extra=_FILE_AS_BODY)
async def preview_upload(
    request: Request, visit: Visitor, query: Annotated[UploadQuery, Query()]
) -> UploadPreview:
    """Show how a file would be read. Nothing is kept."""
    language = label_language(visit.project, query.language)
    _, upload = await _read(uploads.look_at, request, visit, query)
    return await run_in_threadpool(_previewed, visit, upload, language)


@router.post("/batches", status_code=201, openapi_extra=_FILE_AS_BODY)
async def upload(
    request: Request, visit: Visitor, query: Annotated[UploadQuery, Query()]
) -> Uploaded:
    """Make a batch of a file in any format that the toolkit reads, or add it to one."""
    sent, read = await _read(uploads.read_upload, request, visit, query)
    return await run_in_threadpool(_store, visit, query, sent, read)


async def _read(
    job: Callable[..., Upload], request: Request, visit: Visit, query: UploadQuery
) -> tuple[SentFile, Upload]:
    state = request.app.state
    sent = SentFile(_file_name(query.name), await request.body())
    reading = Reading(**query.model_dump())
    return sent, await state.workers.run_apart(job, visit.project, sent, reading, state.limits)


def _file_name(given: str) -> str:
    """Without folders, and without what some system refuses in a download's name."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", given)[-1]).strip(". ")
    if not 0 < len(name.encode()) <= _MAX_NAME_BYTES:
        raise Problem(400, f"name: give the file's name, in at most {_MAX_NAME_BYTES} bytes")
    return name


def _previewed(visit: Visit, upload: Upload, language: str) -> UploadPreview:
    documents = [record.document for record in upload.records]
    with visit.transaction() as db:
        known = list(filter(None, map(visit.intake(db).find, upload.records)))
    thesaurus = visit.project.thesaurus
    return UploadPreview(
        fault=upload.fault,
        reading=upload.reading,
        table=upload.table,
        is_marc=upload.is_marc,
        records=len(documents),
        labelled=sum(bool(document.labels) for document in documents),
        known=len(known),
        finished=sum(bool(row["finished_at"]) for row in known),
        first=[_shown(document, thesaurus, language) for document in documents[:_RECORDS_SHOWN]],
        notes=upload.notes,
    )


def _shown(document: Document, thesaurus: Thesaurus, language: str) -> ShownRecord:
    def shortened(text: str) -> str:
        return f"{text[:_CHARACTERS_SHOWN]}…" if len(text) > _CHARACTERS_SHOWN else text

    def named(label: str) -> ShownLabel:
        position = thesaurus.find(label)
        name = label if position is None else thesaurus.name_in(position, language)
        return ShownLabel(label=shortened(name), is_known=position is not None)

    return ShownRecord(
        id=shortened(document.id) if has_id(document) else "",
        title=shortened(document.title),
        text=shortened(document.text),
        date=document.date,
        labels=list(map(named, document.labels[:_LABELS_SHOWN])),
    )


def _store(visit: Visit, query: UploadQuery, sent: SentFile, upload: Upload) -> Uploaded:
    with visit.transaction() as db:
        batch = query.batch or batches.create(
            db, visit.project, sent.name, "upload", visit.visitor.name
        )
        batches.check_not_removed(db, visit.model, batch)
        before = batches.find(db, visit.model, batch)
        if before.is_marc or (upload.is_marc and any(before.records.values())):
            raise Problem(400, "A MARC file must be a batch of its own, to be written back whole")
        if upload.is_marc:
            insert(db, "marc_files", batch=batch, name=sent.name, content=sent.content)
        intake = visit.intake(db)
        taken = [intake.take(batch, record) for record in upload.records]
        batches.change_awaited(db, batch, add=[], drop=[query.name])
        notes = upload.notes + _on_repeats(sent.name, taken)
        return Uploaded(batch=batches.find(db, visit.model, batch), notes=notes)


def _on_repeats(name: str, taken: list[Taken]) -> list[str]:
    effects = Counter(effect for _, effect in taken)
    remarks: dict[Effect, str] = {
        "known": "Records of {} that the desk already had, and that keep their verdicts: {:,}.",
        "reopened": "Finished records that have changed in {}, and are open again: {:,}.",
    }
    return [remark.format(name, effects[key]) for key, remark in remarks.items() if effects[key]]
