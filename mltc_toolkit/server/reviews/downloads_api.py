"""The routes for downloads: what one would hold, and the file."""

import re
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from mltc_toolkit.server.inputs import LabelLanguage, Pool
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.reviews import batches, downloads
from mltc_toolkit.server.reviews.downloads import Gathered
from mltc_toolkit.server.reviews.uploads import SentFile
from mltc_toolkit.server.reviews.visit import OneBatchOrAll, Visit, Visitor

router = APIRouter(prefix="/projects/{project_id}/reviews/download", tags=["Reviews: batches"])
_MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv", "marc": "application/octet-stream"}
_EXTENSIONS = re.compile(r"(\.[a-zA-Z]\w{1,4})+$")


class Contents(BaseModel):
    finished: int = Field(description="Records that give their whole set of labels.")
    without_labels: int = Field(description="Those of them that say that no label applies.")
    unfinished: int = Field(description="Records that give only their verdicts.")
    conflicts: int = Field(description="Records that are left out until a conflict is settled.")
    untouched: int = Field(description="Records that nobody has judged.")


@router.get("/contents")
def show_contents(visit: Visitor, batch: OneBatchOrAll = None) -> Contents:
    """What a download would hold, and what it would leave out."""
    _, found = _gather(visit, batch)
    documents = [one.document for one in found.reviewed]
    unfinished = sum(document.unfinished for document in documents)
    return Contents(
        finished=len(documents) - unfinished,
        without_labels=sum(document.none_applies for document in documents),
        unfinished=unfinished,
        conflicts=found.conflicts,
        untouched=found.untouched,
    )


@router.get("", response_class=Response)
async def download(
    visit: Visitor,
    workers: Pool,
    language: LabelLanguage,
    batch: OneBatchOrAll = None,
    format: Literal["jsonl", "csv", "marc"] = "jsonl",
    only_finished: bool = False,
    only_reviewed: Annotated[bool, Query(description="MARC: leave the other records out.")] = False,
) -> Response:
    """The judged and finished records without a conflict. `X-Reviewed-Records` counts them."""
    project = visit.project
    name, gathered = await run_in_threadpool(_gather, visit, batch)
    found = [one for one in gathered.reviewed if not (only_finished and one.document.unfinished)]
    size = sum(len(one.document.full_text) for one in found)
    suffix = f".{format}"
    if format == "jsonl":
        content = await workers.run(downloads.as_json_lines, found, size=size)
    elif format == "csv":
        content = await workers.run(downloads.as_csv, found, project, language, size=size)
    else:
        sent = await run_in_threadpool(_marc_file, visit, batch)
        job = downloads.as_marc
        content, suffix = await workers.run_apart(job, found, project, sent, only_reviewed)
    stem = re.sub(r"\W+", "-", _EXTENSIONS.sub("", name)).strip("-")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(stem)}-reviewed{suffix}",
        "X-Reviewed-Records": str(len(found)),
    }
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[format])


def _gather(visit: Visit, batch: int | None) -> tuple[str, Gathered]:
    """What to name a download after, and its records."""
    with visit.transaction() as db:
        name = batches.check(db, visit.model, batch)["name"] if batch else visit.project.id
        return name, downloads.gather(db, visit.model, batch, visit.project.thesaurus)


def _marc_file(visit: Visit, batch: int | None) -> SentFile:
    with visit.transaction() as db:
        row = db.execute("SELECT name, content FROM marc_files WHERE batch = ?", [batch]).fetchone()
    if row is None:
        raise Problem(400, "Only a batch that was uploaded as MARC can be downloaded as MARC")
    return SentFile(row["name"], row["content"])
