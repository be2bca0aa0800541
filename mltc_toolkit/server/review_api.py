"""The routes that the review page needs beyond Annif's."""

import hashlib
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.server.highlights import Highlighter, Span
from mltc_toolkit.server.inputs import NamedProject, SentDocument

router = APIRouter(tags=["Additions"])
Limit = Annotated[int, Query(ge=0, le=100, description="How many labels to return.")]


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
    results: list[ExplainedLabel]


class FoundLabel(Label):
    matched: str = Field(description="The name, synonym or code that matched.")


class FoundLabels(BaseModel):
    results: list[FoundLabel]


@router.post("/projects/{project_id}/explain")
def explain(project: NamedProject, sent: SentDocument, limit: Limit = 10) -> Explained:
    """The best labels for one document, with their reasons. Decided labels ignore the limit."""
    document, known = sent.read(), project.thesaurus
    title = Highlighter(sent.metadata.get("title", ""), project.analyzer)
    text = Highlighter(sent.text, project.analyzer)
    return Explained(
        document_id=sent.document_id or _content_id(document),
        probabilities=project.method.probabilities,
        results=[
            ExplainedLabel(
                **_label_fields(known, known.index[label.id]),
                score=label.score,
                decided=label.decided,
                explanation=why,
                highlights=Highlights(title=title.spans(why.words), text=text.spans(why.words)),
            )
            for label, why in project.explain(document, limit)
        ],
    )


@router.get("/projects/{project_id}/labels")
def search_labels(
    project: NamedProject,
    query: Annotated[
        str, Query(max_length=500, description="Part of a name, a synonym, a notation or an id.")
    ],
    limit: Limit = 10,
) -> FoundLabels:
    """Search the thesaurus, whatever the case and the accents."""
    return FoundLabels(
        results=[
            FoundLabel(**_label_fields(project.thesaurus, label), matched=matched)
            for label, matched in project.labels.find(query, limit)
        ]
    )


def _label_fields(thesaurus: Thesaurus, label: int) -> dict[str, Any]:
    return {
        "id": thesaurus.ids[label],
        "uri": thesaurus.uris[label],
        "label": thesaurus.names[label],
        "notation": thesaurus.notations[label] or None,
        "synonyms": thesaurus.synonyms(label),
        "path": [thesaurus.names[above] for above in thesaurus.path(label)[:-1]],
    }


def _content_id(document: Document) -> str:
    """No training document has such an id by chance, and a second review replaces the first."""
    return "review-" + hashlib.sha256(document.full_text.encode()).hexdigest()[:20]
