"""What the review routes take from a request."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Annotated

from fastapi import Depends, Header, Path, Query, Request
from fastapi.security import HTTPBearer
from pydantic import AfterValidator

from mltc_toolkit.formats.files.unicode import clean
from mltc_toolkit.server.inputs import NamedProject
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews import owners, records
from mltc_toolkit.server.reviews.database import Database
from mltc_toolkit.server.reviews.intake import Intake
from mltc_toolkit.server.reviews.records import ReviewRecord
from mltc_toolkit.server.reviews.reviewer import Reviewer
from mltc_toolkit.server.reviews.verdicts import Judge

#: SQLite's integers end at 64 bits.
MAX_ID = 2**63 - 1
RowId = Annotated[int, Path(ge=1, le=MAX_ID)]
OneBatchOrAll = Annotated[int | None, Query(ge=1, le=MAX_ID, description="Default: all.")]
Text = Annotated[str, AfterValidator(lambda text: clean(text).strip())]


@dataclass(frozen=True)
class Visit:
    """A request that was let in to one project's reviews."""

    project: Project
    database: Database
    visitor: Reviewer

    @property
    def reviewer(self) -> Reviewer:
        """The visitor, who must have a name."""
        if not self.visitor.name:
            raise Problem(400, "Give the reviewer's name in the header X-Reviewer")
        return self.visitor

    @property
    def model(self) -> str:
        """The identity that the project's reviews are kept under."""
        return self.project.identity

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.database.transaction() as db:
            owners.adopt_batches(db, self.project)
            yield db

    def record(self, db: Connection, record: int) -> ReviewRecord:
        """Refuses another model's record, and one whose batches are all removed."""
        return records.find(db, self.model, record, self.visitor)

    def judge(self, db: Connection, record: int) -> Judge:
        return Judge(db, record, self.reviewer, self.project.thesaurus)

    def intake(self, db: Connection) -> Intake:
        return Intake(db, self.model, self.project.thesaurus)


async def _visit(
    request: Request,
    project: NamedProject,
    # `Access` reads these two headers. Naming them here puts them in the OpenAPI document.
    token: Annotated[object, Depends(HTTPBearer(scheme_name="Token", auto_error=False))],
    x_reviewer: Annotated[str, Header(description="Who reviews, URL-encoded.")] = "",
    x_seat: Annotated[
        str, Header(max_length=100, description="BROWSER/TAB: what holds records. Optional.")
    ] = "",
) -> Visit:
    name = request.app.state.access.admit(request)
    browser, _, tab = x_seat.partition("/")
    return Visit(project, request.app.state.reviews, Reviewer(name, browser, tab))


Visitor = Annotated[Visit, Depends(_visit)]
