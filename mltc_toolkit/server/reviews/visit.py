"""What the review routes take from a request."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Annotated

from fastapi import Depends, Header, Path, Request
from fastapi.security import HTTPBearer
from pydantic import AfterValidator

from mltc_toolkit.formats.files.unicode import clean
from mltc_toolkit.server.inputs import NamedProject
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews.database import Database
from mltc_toolkit.server.reviews.verdicts import Judge

#: SQLite's integers end at 64 bits.
MAX_ID = 2**63 - 1
RowId = Annotated[int, Path(ge=1, le=MAX_ID)]
Text = Annotated[str, AfterValidator(lambda text: clean(text).strip())]


@dataclass(frozen=True)
class Visit:
    """A request that was let in to one project's reviews."""

    project: Project
    database: Database
    #: Empty if the visitor has given none.
    name: str

    @property
    def reviewer(self) -> str:
        if not self.name:
            raise Problem(400, "Give the reviewer's name in the header X-Reviewer")
        return self.name

    def transaction(self) -> AbstractContextManager[Connection]:
        return self.database.transaction()

    def judge(self, db: Connection, record: int) -> Judge:
        return Judge(db, record, self.reviewer, self.project.thesaurus)


async def _visit(
    request: Request,
    project: NamedProject,
    # `Access` reads these two headers. Naming them here puts them in the OpenAPI document.
    token: Annotated[object, Depends(HTTPBearer(scheme_name="Token", auto_error=False))],
    x_reviewer: Annotated[str, Header(description="Who reviews, URL-encoded.")] = "",
) -> Visit:
    return Visit(project, request.app.state.reviews, request.app.state.access.admit(request))


Visitor = Annotated[Visit, Depends(_visit)]
