"""Why a label was suggested."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class SimilarDocument:
    """A labelled document that carries the label and resembles the new one."""

    id: str
    title: str
    similarity: float


@dataclass(kw_only=True)
class Explanation:
    #: The features that carried the label and what each added to its raw score, largest first.
    features: dict[str, float] = field(default_factory=dict)
    #: The document's words that speak for the label, in lower case.
    words: list[str] = field(default_factory=list)
    documents: list[SimilarDocument] = field(default_factory=list)
