"""What the routes take from a request."""

from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import Depends, Path, Query, Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.languages import same_language
from mltc_toolkit.formats.documents.dates import AmbiguousDate, DateReader
from mltc_toolkit.formats.files.unicode import clean
from mltc_toolkit.server.limits import LARGE
from mltc_toolkit.server.problems import Problem, encodable, first_fault
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.workers import Lanes

_FORM = "application/x-www-form-urlencoded"
_EXAMPLE = "The ferry will make two more crossings a day."
_LANGUAGE = "The labels' language: one of the vocabulary's. The default is the model's."
_MAX_METADATA = 1000


async def _project(
    request: Request, project_id: Annotated[str, Path(description="The model folder's name.")]
) -> Project:
    if project_id not in request.app.state.projects.by_id:
        raise Problem(404, f"Project '{project_id}' not found", "Project not found")
    return request.app.state.projects.by_id[project_id]


async def _workers(request: Request) -> Lanes:
    return request.app.state.workers


NamedProject = Annotated[Project, Depends(_project)]
Pool = Annotated[Lanes, Depends(_workers)]
Limit = Annotated[int, Query(ge=0, le=100, description="How many labels to return.")]


def label_language(project: Project, wanted: str) -> str:
    for language in project.label_languages:
        if not wanted or same_language(language, wanted):
            return language
    known = ", ".join(f"'{language}'" for language in project.label_languages)
    raise Problem(400, f"The labels are in the language {known}, not '{wanted}'")


async def _language(
    project: NamedProject, language: Annotated[str, Query(description=_LANGUAGE)] = ""
) -> str:
    return label_language(project, language)


LabelLanguage = Annotated[str, Depends(_language)]


def read_date(text: str) -> str:
    """In ISO 8601. Empty if it is unreadable or ambiguous."""
    with suppress(ValueError, AmbiguousDate):
        return DateReader(None, list).read(text.strip()[:100])
    return ""


class SentDocument(BaseModel):
    text: str = Field(examples=[_EXAMPLE])
    document_id: Annotated[str, AfterValidator(encodable)] | None = None
    metadata: dict[str, str | Annotated[list[str], Field(max_length=_MAX_METADATA)]] = Field(
        default={},
        max_length=_MAX_METADATA,
        description="`title`, `date`, `language`, and evidence such as a list of authors.",
        examples=[{"title": "Extra sailings", "date": "2025-01-14"}],
    )

    @field_validator("metadata")
    @classmethod
    def _has_one_of_each_field(cls, metadata: dict[str, Any]) -> dict[str, Any]:
        if any(isinstance(metadata.get(name), list) for name in ("title", "date", "language")):
            raise ValueError("title, date and language take one string each")
        return metadata

    def read(self) -> Document:
        """Annif's metadata is free text, so a date that cannot be read is no reason to refuse."""
        given = {clean(name): value for name, value in self.metadata.items()}
        fields = {
            name: clean(text).strip() for name, text in given.items() if isinstance(text, str)
        }
        lists = {name: tuple(map(clean, given[name])) for name in given if name not in fields}
        return Document(
            text=clean(self.text).strip(),
            title=fields.pop("title", ""),
            date=read_date(fields.pop("date", "")),
            language=fields.pop("language", ""),
            metadata={**fields, **lists},
        )


class Choices(BaseModel):
    limit: int = Field(10, ge=0, description="The most labels to return.")
    threshold: float = Field(0.0, ge=0, le=1, description="The lowest score to return.")
    language: str = Field("", description=_LANGUAGE)


class SuggestForm(Choices):
    model_config = ConfigDict(extra="allow")  # any other metadata_NAME

    text: str = Field(description="The document's text.", examples=[_EXAMPLE])
    metadata_title: str = Field("", description="The document's title.")
    metadata_date: str = Field("", description="The document's date, such as 2025-01-14.")

    def document(self) -> SentDocument:
        prefix = "metadata_"
        metadata = {key.removeprefix(prefix): text for key, text in self if key.startswith(prefix)}
        return SentDocument.model_construct(text=self.text, metadata=metadata)


_FORM_SCHEMA = {**SuggestForm.model_json_schema(), "additionalProperties": False}
FORM_DESCRIPTION: dict[str, Any] = {
    "requestBody": {"required": True, "content": {_FORM: {"schema": _FORM_SCHEMA}}}
}


async def _form(request: Request) -> SuggestForm:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _FORM:
        raise Problem(415, f"Send the body as {_FORM}")
    body = await request.body()
    if len(body) > LARGE:
        return await request.app.state.workers.run_apart(_read_form, body)
    return _read_form(body)


Form = Annotated[SuggestForm, Depends(_form)]


def _read_form(body: bytes) -> SuggestForm:
    """Starlette's own parser would take the unescaped UTF-8 of `curl -d` for Latin-1."""
    try:
        fields = dict(parse_qsl(body.decode(), keep_blank_values=True, errors="strict"))
        # A text that was sent unescaped makes a field of each `&`, and those are ignored.
        known = [key for key in fields if key.startswith("metadata_")][:_MAX_METADATA]
        known += SuggestForm.model_fields.keys() & fields.keys()
        return SuggestForm.model_validate({key: fields[key] for key in known})
    except UnicodeDecodeError as error:
        raise Problem(400, "The form is not in UTF-8") from error
    except ValidationError as error:
        raise Problem(400, first_fault(error.errors())) from error
