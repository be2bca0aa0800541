"""What the routes take from a request."""

from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, HTTPException, Path, Request
from fastapi.exceptions import RequestValidationError
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.files.unicode import clean
from mltc_toolkit.formats.documents.dates import AmbiguousDate, DateReader
from mltc_toolkit.server.problems import Problem, encodable
from mltc_toolkit.server.project import Project

_FORM = "application/x-www-form-urlencoded"
_EXAMPLE = "The ferry will make two more crossings a day."


async def _project(
    request: Request, project_id: Annotated[str, Path(description="The model folder's name.")]
) -> Project:
    if project_id not in request.app.state.projects:
        raise Problem(404, "Project not found", f"Project '{project_id}' not found")
    return request.app.state.projects[project_id]


NamedProject = Annotated[Project, Depends(_project)]


class SentDocument(BaseModel):
    text: str = Field(examples=[_EXAMPLE])
    document_id: Annotated[str, AfterValidator(encodable)] | None = None
    metadata: dict[str, str] = Field(
        default={},
        description="`title` and `date` are read.",
        examples=[{"title": "Extra sailings", "date": "2025-01-14"}],
    )

    def read(self) -> Document:
        title, date = clean(self.metadata.get("title", "")), ""
        # Annif's metadata is free text, so a date that cannot be read is no reason to refuse.
        with suppress(ValueError, AmbiguousDate):
            date = DateReader(None, list).read(self.metadata.get("date", "").strip()[:100])
        return Document(id="1", title=title.strip(), text=clean(self.text).strip(), date=date)


class Choices(BaseModel):
    limit: int = Field(10, ge=0, description="The most labels to return.")
    threshold: float = Field(0.0, ge=0, le=1, description="The lowest score to return.")
    language: str = Field("", description="The labels' language. It must be the model's.")


class SuggestForm(Choices):
    text: str = Field(description="The document's text.", examples=[_EXAMPLE])
    metadata_title: str = Field("", description="The document's title.")
    metadata_date: str = Field("", description="The document's date, such as 2025-01-14.")

    def document(self) -> SentDocument:
        metadata = {"title": self.metadata_title, "date": self.metadata_date}
        return SentDocument(text=self.text, metadata=metadata)


FORM_DESCRIPTION: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {_FORM: {"schema": SuggestForm.model_json_schema()}},
    }
}


async def _form_body(request: Request) -> bytes:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _FORM:
        raise HTTPException(415, f"Send the body as {_FORM}")
    return await request.body()


FormBody = Annotated[bytes, Depends(_form_body)]


def read_form(body: bytes) -> SuggestForm:
    """Starlette's own parser would take the unescaped UTF-8 of `curl -d` for Latin-1."""
    try:
        fields = parse_qsl(body.decode(), keep_blank_values=True, errors="strict")
        return SuggestForm.model_validate(dict(fields))
    except UnicodeDecodeError as error:
        raise HTTPException(400, "The form is not in UTF-8") from error
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
