"""The routes of Annif's REST API."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field, StringConstraints

from mltc_toolkit import __version__
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.server.inputs import (
    FORM_DESCRIPTION,
    Choices,
    Form,
    NamedProject,
    Pool,
    SentDocument,
    label_language,
)
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.workers import Lanes
from mltc_toolkit.text.detection import language_probabilities

TITLE = "mltc-toolkit REST API"
router = APIRouter(tags=["Annif's API"])


class ApiInfo(BaseModel):
    title: str
    version: str


class AnnifVocabulary(BaseModel):
    vocab_id: str
    languages: list[str]
    size: int
    loaded: bool


class VocabularyList(BaseModel):
    vocabs: list[AnnifVocabulary]


class Backend(BaseModel):
    backend_id: str


class ProjectInfo(BaseModel):
    project_id: str
    name: str
    language: str
    backend: Backend
    vocab: AnnifVocabulary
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


class SentBatch(BaseModel):
    documents: list[SentDocument] = Field(max_length=32)


class DocumentResults(ResultList):
    document_id: str | None


class LanguageQuestion(BaseModel):
    text: str = Field(examples=["The ferry will make two more crossings a day."])
    languages: list[Annotated[str, StringConstraints(pattern=r"^[a-zA-Z]{2,3}$")]] = Field(
        min_length=1, max_length=5, examples=[["en", "fi", "sv"]]
    )


class LanguageScore(BaseModel):
    language: str | None
    score: float


class LanguageScores(BaseModel):
    results: list[LanguageScore]


@router.get("/")
async def show_info() -> ApiInfo:
    """The server's name and version."""
    return ApiInfo(title=TITLE, version=__version__)


@router.get("/projects")
async def list_projects(request: Request) -> ProjectList:
    """The models that are served."""
    return ProjectList(projects=list(map(_described, request.app.state.projects.by_id.values())))


@router.get("/projects/{project_id}")
async def show_project(project: NamedProject) -> ProjectInfo:
    """One model."""
    return _described(project)


@router.get("/vocabs")
async def list_vocabs(request: Request) -> VocabularyList:
    """Each model's thesaurus, under the model's id."""
    projects = request.app.state.projects.by_id.values()
    return VocabularyList(vocabs=[_described(project).vocab for project in projects])


@router.post("/projects/{project_id}/suggest", openapi_extra=FORM_DESCRIPTION)
async def suggest(project: NamedProject, form: Form, workers: Pool) -> ResultList:
    """The best labels for one text."""
    [results] = await _results(workers, project, [form.document().read()], form)
    return ResultList(results=results)


@router.post("/projects/{project_id}/suggest-batch")
async def suggest_batch(
    project: NamedProject, batch: SentBatch, choices: Annotated[Choices, Query()], workers: Pool
) -> list[DocumentResults]:
    """The best labels for each of up to 32 documents."""
    results = await _results(workers, project, [sent.read() for sent in batch.documents], choices)
    return [
        DocumentResults(document_id=sent.document_id, results=found)
        for sent, found in zip(batch.documents, results, strict=True)
    ]


@router.post("/detect-language")
def detect_language(question: LanguageQuestion) -> LanguageScores:
    """How likely the text is in each of up to five languages. Null stands for any other."""
    scores = dict.fromkeys(question.languages, 0.0)
    if text := question.text.strip():
        scores = language_probabilities(Document(text=text), question.languages)
    results = [LanguageScore(language=tag, score=min(p, 1)) for tag, p in scores.items()]
    results.append(LanguageScore(language=None, score=max(0, 1 - sum(scores.values()))))
    return LanguageScores(results=sorted(results, key=lambda result: -result.score))


def _described(project: Project) -> ProjectInfo:
    size = len(project.thesaurus)
    languages = project.label_languages
    return ProjectInfo(
        project_id=project.id,
        name=project.id,
        language=project.language,
        backend=Backend(backend_id=project.method.name),
        vocab=AnnifVocabulary(vocab_id=project.id, languages=languages, size=size, loaded=True),
        vocab_language=languages[0],
        is_trained=True,
        modification_time=project.modified,
    )


async def _results(
    workers: Lanes, project: Project, documents: Corpus, choices: Choices
) -> list[list[Result]]:
    thesaurus = project.thesaurus
    language = label_language(project, choices.language)
    return [
        [
            Result(
                uri=thesaurus.uris[thesaurus.index[label.id]],
                label=thesaurus.name_in(thesaurus.index[label.id], language),
                notation=label.notation or None,
                score=label.score,
            )
            for label in ranking
            if label.score > 0 and label.score >= choices.threshold
        ]
        for ranking in await workers.suggest(project, documents, choices.limit)
    ]
