"""Explanations and the thesaurus search, which Annif's API lacks."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.server.highlights import Highlighter, Span
from mltc_toolkit.server.inputs import LabelLanguage, Limit, NamedProject, Pool, SentDocument
from mltc_toolkit.server.label_search import names_in
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews.ids import made_id
from mltc_toolkit.server.workers import Lanes

router = APIRouter(tags=["Explanations and search"])


class Label(BaseModel):
    id: str = Field(description="As the training documents spell it.")
    uri: str
    label: str
    notation: str | None = None
    synonyms: list[str] = []
    path: list[str] = Field(
        default=[], description="The broader concepts' names, from the top down."
    )
    definition: str = Field(default="", description="With any scope notes.")


class Highlights(BaseModel):
    title: list[Span]
    text: list[Span]


class ExplainedLabel(Label):
    score: float
    decided: bool = Field(description="Whether the model would assign the label.")
    explanation: Explanation
    highlights: Highlights = Field(description="Starts and ends, in Unicode code points.")


class Explained(BaseModel):
    document_id: str = Field(description="The one that was sent, or else a hash of the document.")
    version: int = Field(description="The model's, as `info` lists it.")
    modified: datetime = Field(description="When that version was fitted or updated.")
    probabilities: bool = Field(description="Whether the scores are probabilities.")
    doubts: tuple[str, ...] = Field(
        description="`unknown-words`, `unfamiliar` or `unknown-language:CODE`."
    )
    results: list[ExplainedLabel]


class FoundLabel(Label):
    matched: str = Field(description="The name, synonym or code that matched.")


class FoundLabels(BaseModel):
    results: list[FoundLabel]


@dataclass(frozen=True, kw_only=True)
class Question:
    document: Document
    #: The title and the text as the reader has them, in which words are marked.
    shown: tuple[str, str]
    limit: int
    language: str
    #: Whether the answer may name training documents.
    shows_training: bool
    #: Labels to explain even if they rank below the limit.
    also: Collection[str] = ()


@router.post("/projects/{project_id}/explain", response_model=Explained)
async def explain(
    request: Request,
    project: NamedProject,
    sent: SentDocument,
    workers: Pool,
    language: LabelLanguage,
    limit: Limit = 10,
) -> Response:
    """The best labels for one document, with their reasons. Decided labels ignore the limit.

    Only those who may review see the similar training documents.
    """
    question = Question(
        document=replace(sent.read(), id=sent.document_id or ""),
        shown=(str(sent.metadata.get("title", "")), sent.text),
        limit=limit,
        language=language,
        shows_training=request.app.state.access.admits(request),
    )
    return await explained(workers, project, question)


@router.get("/projects/{project_id}/labels")
def search_labels(
    project: NamedProject,
    query: Annotated[
        str, Query(max_length=500, description="Part of a name, a synonym, a notation or an id.")
    ],
    language: LabelLanguage,
    limit: Limit = 10,
) -> FoundLabels:
    """Search the thesaurus, whatever the case, the accents and the inflection."""
    return FoundLabels(
        results=[
            FoundLabel(**label_fields(project.thesaurus, label, language), matched=matched)
            for label, matched in project.search(language).find(query, limit)
        ]
    )


async def explained(workers: Lanes, project: Project, question: Question) -> Response:
    size = sum(map(len, question.shown))
    answer = await workers.run(_explained_json, project, question, size=size)
    return Response(answer, media_type="application/json")


def _explained_json(project: Project, question: Question) -> str:
    """Writing the JSON is part of the job, since a long text has very many highlights."""
    document = question.document
    thesaurus = project.thesaurus
    found = project.explain(replace(document, id="1"), question.limit, question.also)
    analyzer = project.analyzer_for(document)
    title, text = (Highlighter(field, analyzer) for field in question.shown)
    return Explained(
        document_id=document.id or made_id(document.full_text),
        version=project.version,
        modified=project.modified,
        probabilities=project.probabilities,
        doubts=found.doubts,
        results=[
            ExplainedLabel(
                **label_fields(thesaurus, thesaurus.index[label.id], question.language),
                score=label.score,
                decided=label.decided,
                explanation=why if question.shows_training else replace(why, documents=[]),
                highlights=Highlights(title=title.spans(why.words), text=text.spans(why.words)),
            )
            for label in found.labels
            if (why := label.explanation) is not None
        ],
    ).model_dump_json()


def label_fields(thesaurus: Thesaurus, label: int, language: str) -> dict[str, Any]:
    """The fields of a `Label`."""
    name, *synonyms = names_in(thesaurus, label, language)
    return {
        "id": thesaurus.ids[label],
        "uri": thesaurus.uris[label],
        "label": name,
        "notation": thesaurus.notations[label] or None,
        "synonyms": synonyms,
        "path": [thesaurus.name_in(above, language) for above in thesaurus.path(label)[:-1]],
        "definition": thesaurus.definitions[label],
    }
