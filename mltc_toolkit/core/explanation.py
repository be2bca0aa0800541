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
    #: In a text that was read in passages, the one that speaks most for the label.
    passage: str = ""

    def merge(self, other: "Explanation") -> None:
        """Add another feature's words, and keep the three most similar documents of both."""
        self.words = list(dict.fromkeys(self.words + other.words))
        self.passage = self.passage or other.passage
        best: dict[tuple[str, str], SimilarDocument] = {}
        both = self.documents + other.documents
        for document in sorted(both, key=lambda document: -document.similarity):
            best.setdefault((document.id, document.title), document)
        self.documents = list(best.values())[:3]
