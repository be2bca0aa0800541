"""The routes of Annif's REST API."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from pydantic import BaseModel, Field

from mltc_toolkit import __version__
from mltc_toolkit.server.inputs import (
    FORM_DESCRIPTION,
    Choices,
    FormBody,
    NamedProject,
    SentDocument,
    read_form,
)
from mltc_toolkit.server.problems import Problem
from mltc_toolkit.server.project import Project

TITLE = "mltc-toolkit REST API"
router = APIRouter(tags=["Annif's API"])


class ApiInfo(BaseModel):
    title: str
    version: str


class Vocabulary(BaseModel):
    vocab_id: str
    languages: list[str]
    size: int
    loaded: bool


class VocabularyList(BaseModel):
    vocabs: list[Vocabulary]


class Backend(BaseModel):
    backend_id: str


class ProjectInfo(BaseModel):
    project_id: str
    name: str
    language: str
    backend: Backend
    vocab: Vocabulary
    vocab_language: str
    is_trained: bool
    modification_time: datetime


class ProjectList(BaseModel):
    projects: list[ProjectInfo]


class Result(BaseModel):
    uri: str
    label: str
    notation: str | None
    score: float


class ResultList(BaseModel):
    results: list[Result]


class Batch(BaseModel):
    documents: list[SentDocument] = Field(max_length=32)


class DocumentResults(ResultList):
    document_id: str | None


@router.get("/")
async def show_info() -> ApiInfo:
    """The server's name and version."""
    return ApiInfo(title=TITLE, version=__version__)


@router.get("/projects")
async def list_projects(request: Request) -> ProjectList:
    """The models that are served."""
    return ProjectList(projects=list(map(_described, request.app.state.projects.values())))


@router.get("/projects/{project_id}")
async def show_project(project: NamedProject) -> ProjectInfo:
    """One model."""
    return _described(project)


@router.get("/vocabs")
async def list_vocabs(request: Request) -> VocabularyList:
    """Each model's thesaurus, under the model's id."""
    return VocabularyList(vocabs=[_described(p).vocab for p in request.app.state.projects.values()])


@router.post("/projects/{project_id}/suggest", openapi_extra=FORM_DESCRIPTION)
def suggest(project: NamedProject, body: FormBody) -> ResultList:
    """The best labels for one text."""
    form = read_form(body)
    return ResultList(results=_results(project, [form.document()], form)[0])


@router.post("/projects/{project_id}/suggest-batch")
def suggest_batch(
    project: NamedProject, batch: Batch, choices: Annotated[Choices, Query()]
) -> list[DocumentResults]:
    """The best labels for each of up to 32 documents."""
    found = zip(batch.documents, _results(project, batch.documents, choices), strict=True)
    return [DocumentResults(document_id=sent.document_id, results=own) for sent, own in found]


@router.post("/projects/{project_id}/learn", include_in_schema=False)
async def learn(project: NamedProject) -> None:
    detail = f"Project '{project.id}' does not learn through the API; run mltc-toolkit update"
    raise Problem(403, "Learning not allowed", detail)


def _described(project: Project) -> ProjectInfo:
    size, language = len(project.thesaurus), project.language
    return ProjectInfo(
        project_id=project.id,
        name=project.id,
        language=language,
        backend=Backend(backend_id=project.method.name),
        vocab=Vocabulary(vocab_id=project.id, languages=[language], size=size, loaded=True),
        vocab_language=language,
        is_trained=True,
        modification_time=project.modified,
    )


def _results(project: Project, sent: list[SentDocument], choices: Choices) -> list[list[Result]]:
    if choices.language not in ("", project.language):
        detail = f"The labels are in the language '{project.language}', not '{choices.language}'"
        raise HTTPException(400, detail)
    known = project.thesaurus
    return [
        [
            Result(
                uri=known.uris[known.index[label.id]],
                label=label.name,
                notation=known.notations[known.index[label.id]] or None,
                score=label.score,
            )
            for label in ranking
            if label.score > 0 and label.score >= choices.threshold
        ]
        for ranking in project.suggest([document.read() for document in sent], choices.limit)
    ]
