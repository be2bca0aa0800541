"""The routes for batches: upload, progress, the queue and download."""

import re
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from mltc_toolkit.server.inputs import LabelLanguage, Pool
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.reviews import batches, downloads, queue, records, uploads
from mltc_toolkit.server.reviews.batches import ReviewBatch
from mltc_toolkit.server.reviews.downloads import Reviewed
from mltc_toolkit.server.reviews.records import Order, ReviewRecord, State
from mltc_toolkit.server.reviews.uploads import SentFile, Upload
from mltc_toolkit.server.reviews.visit import MAX_ID, RowId, Visit, Visitor

router = APIRouter(tags=["Reviews: batches"])
_REVIEWS = "/projects/{project_id}/reviews"
_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv", "marc": "application/octet-stream"}
_MAX_NAME_BYTES = 255


class Desk(BaseModel):
    fault: str = Field(description="Why this request could not use reviews. Empty if it could.")
    needs_token: bool
    proxy_user: str = Field(description="The reviewer, if a proxy has named one.")
    max_request_bytes: int
    max_upload_bytes: int
    max_records: int


class Uploaded(BaseModel):
    batch: ReviewBatch
    notes: list[str] = Field(description="Warnings about the file.")


class RecordList(BaseModel):
    total: int
    records: list[ReviewRecord]


class Next(BaseModel):
    record: int | None = Field(description="Null if each is finished or with someone else.")


@router.get("/reviews")
def show_desk(request: Request) -> Desk:
    """Whether reviews can be used, and the limits. This route alone needs no token."""
    state, needs_token = request.app.state, False
    try:
        state.access.admit(request)
        fault = state.reviews.fault()
    except Problem as refusal:
        fault, needs_token = refusal.detail, refusal.status_code == 401
    return Desk(
        fault=fault,
        needs_token=needs_token,
        proxy_user="" if fault else state.access.proxy_user(request),
        max_request_bytes=state.limits.request_bytes,
        max_upload_bytes=state.limits.upload_bytes,
        max_records=uploads.MAX_RECORDS,
    )


@router.get(f"{_REVIEWS}/batches")
def list_batches(visit: Visitor) -> list[ReviewBatch]:
    """Each batch's progress, and how often its suggestions were accepted."""
    with visit.transaction() as db:
        return batches.listed(db, visit.project.id)


@router.post(
    f"{_REVIEWS}/batches",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": _BINARY}},
)
async def upload(
    request: Request,
    visit: Visitor,
    workers: Pool,
    name: Annotated[str, Query(description="The file's name, with its extension.")],
    batch: Annotated[int | None, Query(ge=1, le=MAX_ID, description="Add to this batch.")] = None,
) -> Uploaded:
    """Make a batch of a file in any format that the toolkit reads."""
    state, sent = request.app.state, SentFile(_file_name(name), await request.body())
    job = partial(uploads.read_upload, visit.project, sent, state.settings, state.limits)
    return await run_in_threadpool(_store, visit, batch, sent, await workers.run_apart(job))


@router.get(f"{_REVIEWS}/batches/{{batch}}")
def show_batch(visit: Visitor, batch: RowId) -> ReviewBatch:
    """One batch's progress."""
    with visit.transaction() as db:
        return batches.find(db, visit.project.id, batch)


@router.put(f"{_REVIEWS}/batches/{{batch}}/removed")
@router.delete(f"{_REVIEWS}/batches/{{batch}}/removed", name="restore_batch")
def remove_batch(request: Request, visit: Visitor, batch: RowId) -> ReviewBatch:
    """PUT removes a batch. For 30 days, DELETE brings it back."""
    with visit.transaction() as db:
        batches.set_removed(db, batch, request.method == "PUT")
        return batches.find(db, visit.project.id, batch)


@router.get(f"{_REVIEWS}/batches/{{batch}}/records")
def list_records(
    visit: Visitor,
    batch: RowId,
    state: State | None = None,
    query: Annotated[str, Query(max_length=500, description="Part of an id or a title.")] = "",
    order: Order = "file",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=0, le=1000)] = 50,
) -> RecordList:
    """A batch's records. Removed ones are listed only if `state` asks for them."""
    with visit.transaction() as db:
        batches.check(db, visit.project.id, batch)
        found = records.listed(db, batch, state, order)
    sought = query.strip().casefold()
    found = [one for one in found if sought in f"{one.document_id} {one.heading}".casefold()]
    return RecordList(total=len(found), records=found[offset : offset + limit])


@router.post(f"{_REVIEWS}/batches/{{batch}}/next")
def take_next(visit: Visitor, batch: RowId, order: Order = "file") -> Next:
    """Take a record that nobody else has, and hold it for 15 minutes."""
    with visit.transaction() as db:
        if batches.check(db, visit.project.id, batch)["removed_at"]:
            raise Problem(404, f"Batch {batch} was removed")
        return Next(record=queue.take_next(db, batch, visit.reviewer, order))


@router.get(f"{_REVIEWS}/download", response_class=Response)
async def download(
    request: Request,
    visit: Visitor,
    workers: Pool,
    language: LabelLanguage,
    batch: Annotated[int | None, Query(ge=1, le=MAX_ID, description="Default: all.")] = None,
    format: Literal["jsonl", "csv", "marc"] = "jsonl",
    only_finished: bool = False,
) -> Response:
    """The records that have verdicts and no conflict. `X-Reviewed-Records` counts them."""
    project = visit.project
    name, found, marc = await run_in_threadpool(_gather, visit, batch, only_finished)
    size, suffix = sum(len(one.document.full_text) for one in found), f".{format}"
    if format == "jsonl":
        content = await workers.run(downloads.as_json_lines, found, size=size)
    elif format == "csv":
        content = await workers.run(downloads.as_csv, found, project, language, size=size)
    elif marc is None:
        raise Problem(400, "Only a batch that was uploaded as MARC can be downloaded as MARC")
    else:
        settings = request.app.state.settings
        content = await workers.run_apart(downloads.as_marc, found, project, marc, settings)
        suffix = PurePosixPath(marc.name.removesuffix(".gz")).suffix
    name = re.sub(r"[^\w.]+", "-", name.partition(".")[0]) + f"-reviewed{suffix}"
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}",
        "X-Reviewed-Records": str(len(found)),
    }
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[format])


def _file_name(given: str) -> str:
    """Without folders, and without what some system refuses in a name."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", given)[-1]).strip(". ")
    if not 0 < len(name.encode()) <= _MAX_NAME_BYTES:
        raise Problem(400, f"name: give the file's name, in at most {_MAX_NAME_BYTES} bytes")
    return name


def _store(visit: Visit, batch: int | None, sent: SentFile, upload: Upload) -> Uploaded:
    project = visit.project.id
    with visit.transaction() as db:
        if batch is None:
            batch = batches.create(db, project, sent.name, "upload", visit.name)
        elif batches.find(db, project, batch).is_marc or upload.is_marc:
            raise Problem(400, "A MARC file must be a batch of its own, to be written back whole")
        notes = uploads.store(db, project, batch, sent, upload)
        return Uploaded(batch=batches.find(db, project, batch), notes=notes)


def _gather(
    visit: Visit, batch: int | None, only_finished: bool
) -> tuple[str, list[Reviewed], SentFile | None]:
    """What to name a download after, its records, and the MARC file that they came in."""
    project = visit.project
    with visit.transaction() as db:
        if batch is None:
            kept = [one.id for one in batches.listed(db, project.id) if not one.removed_at]
            name, chosen = project.id, sorted(kept)
        else:
            name, chosen = batches.check(db, project.id, batch)["name"], [batch]
        found = [
            record
            for one in chosen
            for record in downloads.reviewed(db, one, project.thesaurus, only_finished)
        ]
        marc = db.execute(
            "SELECT name, content FROM marc_files WHERE batch = ?", [batch]
        ).fetchone()
    return name, found, marc and SentFile(*marc)
