"""Explanations and the thesaurus search, which Annif's API lacks."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.server.highlights import Highlighter, Span
from mltc_toolkit.server.inputs import LabelLanguage, Limit, NamedProject, Pool, SentDocument
from mltc_toolkit.server.label_search import names_in
from mltc_toolkit.server.project import Project
from mltc_toolkit.server.reviews.records import content_id
from mltc_toolkit.server.workers import Lanes

router = APIRouter(tags=["Explanations and search"])


class Label(BaseModel):
    id: str = Field(description="As the training documents spell it.")
    uri: str
    label: str
    notation: str | None
    synonyms: list[str]
    path: list[str] = Field(description="The names of the broader concepts, from the top down.")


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
    probabilities: bool = Field(description="Whether the scores are probabilities.")
    doubts: tuple[str, ...] = Field(description="`unknown-words` or `unknown-language:CODE`.")
    results: list[ExplainedLabel]


class FoundLabel(Label):
    matched: str = Field(description="The name, synonym or code that matched.")


class FoundLabels(BaseModel):
    results: list[FoundLabel]


@router.post("/projects/{project_id}/explain", response_model=Explained)
async def explain(
    project: NamedProject,
    sent: SentDocument,
    workers: Pool,
    language: LabelLanguage,
    limit: Limit = 10,
) -> Response:
    """The best labels for one document, with their reasons. Decided labels ignore the limit."""
    document = replace(sent.read(), id=sent.document_id or "")
    as_sent = str(sent.metadata.get("title", "")), sent.text
    return await explained(workers, project, document, as_sent, limit, language)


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


async def explained(
    workers: Lanes,
    project: Project,
    document: Document,
    shown: tuple[str, str],
    limit: int,
    language: str,
) -> Response:
    """`shown` is the title and the text as the reader has them, in which words are marked."""
    job = partial(_explained_json, project, document, shown, limit, language)
    return Response(
        await workers.run(job, size=sum(map(len, shown))), media_type="application/json"
    )


def _explained_json(
    project: Project, document: Document, shown: tuple[str, str], limit: int, language: str
) -> str:
    """Writing the JSON is part of the job, since a long text has very many highlights."""
    known, found = project.thesaurus, project.explain(replace(document, id="1"), limit)
    title, text = (Highlighter(field, project.analyzer_for(document)) for field in shown)
    return Explained(
        document_id=document.id or content_id(document),
        probabilities=project.probabilities,
        doubts=found.doubts,
        results=[
            ExplainedLabel(
                **label_fields(known, known.index[label.id], language),
                score=label.score,
                decided=label.decided,
                explanation=why,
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
    }
