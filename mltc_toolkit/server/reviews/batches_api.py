"""The routes for batches: their progress, their queue, and how the model has done on them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.reviews import batches, figures, queue, records, uploads
from mltc_toolkit.server.reviews.batches import ReviewBatch
from mltc_toolkit.server.reviews.database import update
from mltc_toolkit.server.reviews.figures import Figures
from mltc_toolkit.server.reviews.records import Order, RecordList, State
from mltc_toolkit.server.reviews.visit import MAX_ID, OneBatchOrAll, RowId, Text, Visitor

router = APIRouter(tags=["Reviews: batches"])
_REVIEWS = "/projects/{project_id}/reviews"
_BATCH = f"{_REVIEWS}/batches/{{batch}}"

Name = Annotated[Text, Field(min_length=1, max_length=255)]
FileNames = Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=10_000)]


class Desk(BaseModel):
    fault: str = Field(description="Why this request could not use reviews. Empty if it could.")
    needs_token: bool
    proxy_user: str = Field(description="The reviewer, if a proxy has named one.")
    max_request_bytes: int
    max_upload_bytes: int
    max_records: int


class NewBatch(BaseModel):
    name: Name
    awaited: FileNames = Field([], description="The files that are about to be added.")


class BatchChange(BaseModel):
    name: Name | None = None
    awaited: FileNames = Field([], description="Further files that are about to be added.")
    forgotten: FileNames = Field([], description="Awaited files that will not come.")


class Next(BaseModel):
    record: int | None = Field(description="Null if each is finished or with someone else.")


@router.get("/reviews")
def show_desk(request: Request) -> Desk:
    """Whether reviews can be used, and the limits. This route alone needs no token."""
    state = request.app.state
    needs_token = False
    try:
        state.access.admit(request)
        fault = state.reviews.fault(writing=False)  # a full disk must not keep downloads back
    except Problem as refusal:
        fault = refusal.detail
        needs_token = refusal.status_code == 401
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
    """Each batch's progress."""
    with visit.transaction() as db:
        return batches.listed(db, visit.model)


@router.post(f"{_REVIEWS}/empty-batch", status_code=201)
def create_batch(visit: Visitor, new: NewBatch) -> ReviewBatch:
    """Make a batch to add files to. It names the awaited ones until they have arrived."""
    with visit.transaction() as db:
        batch = batches.create(db, visit.project, new.name, "upload", visit.visitor.name)
        batches.change_awaited(db, batch, add=new.awaited, drop=[])
        return batches.find(db, visit.model, batch)


@router.get(_BATCH)
def show_batch(visit: Visitor, batch: RowId) -> ReviewBatch:
    """One batch's progress."""
    with visit.transaction() as db:
        return batches.find(db, visit.model, batch)


@router.patch(_BATCH)
def change_batch(visit: Visitor, batch: RowId, change: BatchChange) -> ReviewBatch:
    """Rename a batch, or change the files that it awaits."""
    with visit.transaction() as db:
        batches.check_not_removed(db, visit.model, batch)
        if change.name:
            update(db, "batches", batch, name=change.name)
        batches.change_awaited(db, batch, add=change.awaited, drop=change.forgotten)
        return batches.find(db, visit.model, batch)


@router.put(f"{_BATCH}/removed")
@router.delete(f"{_BATCH}/removed", name="restore_batch")
def remove_batch(request: Request, visit: Visitor, batch: RowId) -> ReviewBatch:
    """PUT removes a batch. For 30 days, DELETE brings it back."""
    with visit.transaction() as db:
        batches.check(db, visit.model, batch)
        batches.set_removed(db, batch, request.method == "PUT")
        if request.method == "DELETE":
            visit.intake(db).merge_repeats(batch)
        return batches.find(db, visit.model, batch)


@router.get(f"{_BATCH}/records")
def list_records(
    visit: Visitor,
    batch: RowId,
    state: State | None = None,
    query: Annotated[str, Query(max_length=500, description="Part of an id or a title.")] = "",
    order: Order = "file",
    offset: Annotated[int, Query(ge=0, le=MAX_ID)] = 0,
    limit: Annotated[int, Query(ge=0, le=1000)] = 50,
) -> RecordList:
    """A batch's records. Removed ones are listed only if `state` asks for them."""
    with visit.transaction() as db:
        batches.check(db, visit.model, batch)
        return records.listed(
            db,
            batch,
            visit.visitor,
            state=state,
            query=query,
            order=order,
            offset=offset,
            limit=limit,
        )


@router.post(f"{_BATCH}/next")
def take_next(visit: Visitor, batch: RowId, order: Order = "file") -> Next:
    """Take a record that nobody else has, and hold it for 15 minutes."""
    with visit.transaction() as db:
        batches.check_not_removed(db, visit.model, batch)
        return Next(record=queue.take_next(db, batch, visit.reviewer, order))


@router.get(f"{_REVIEWS}/figures")
def show_figures(visit: Visitor, batch: OneBatchOrAll = None) -> Figures:
    """For finished records, how the model's recommendations compare with the final subjects."""
    with visit.transaction() as db:
        if batch is not None:
            batches.check(db, visit.model, batch)
        return figures.figures(db, visit.model, batch)
