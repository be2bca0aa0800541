"""What documents that nobody has labelled yet say about how common terms and names are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.evidence.names.index import Mentions
from mltc_toolkit.text.phrases import PhraseFinder
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.texts import TEXT, Texts


def _no_counts() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class UnlabelledCounts:
    """Only sums are kept, so the model does not grow with the documents."""

    documents: int = 0
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    #: The number of documents with each term.
    frequencies: np.ndarray = field(default_factory=_no_counts)
    #: For each side of the documents, how many of them mention each label there.
    mentions: Mapping[str, np.ndarray] = field(default_factory=dict)

    def extended(self, texts: Texts, phrases: PhraseFinder, sides: Sequence[str]) -> Self:
        """With these texts too."""
        if not len(texts):
            return self
        annotators = {side: Mentions(phrases, side) for side in sides}
        texts.scan([TEXT], annotators.values())
        counts = texts.field(TEXT)
        vocabulary = self.vocabulary.extended(counts.vocabulary.terms)
        frequencies = _padded(self.frequencies, len(vocabulary))
        frequencies[vocabulary.columns(counts.vocabulary.terms)] += counts.frequencies
        mentions = {}
        for side, annotator in annotators.items():
            found = texts.annotation(annotator).sum(axis=0)
            mentions[side] = self.mentions_on(side, len(found)) + found
        return type(self)(self.documents + len(texts), vocabulary, frequencies, mentions)

    def frequencies_of(self, terms: np.ndarray) -> np.ndarray:
        return np.append(self.frequencies, 0)[self.vocabulary.columns(terms)]

    def mentions_on(self, side: str, labels: int) -> np.ndarray:
        """Concepts that were added since have none."""
        return _padded(self.mentions.get(side, _no_counts()), labels)

    def save(self) -> State | None:
        if not self.documents:
            return None
        return {
            "documents": self.documents,
            "terms": self.vocabulary.terms,
            "frequencies": self.frequencies,
            "mentions": dict(self.mentions),
        }

    @classmethod
    def load(cls, state: State | None) -> Self:
        if state is None:
            return cls()
        vocabulary = Vocabulary(state["terms"])
        return cls(state["documents"], vocabulary, state["frequencies"], state["mentions"])


def _padded(counts: np.ndarray, length: int) -> np.ndarray:
    return np.pad(counts, (0, length - len(counts)))
