"""What documents that nobody has labelled yet say about how common terms and names are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.index import TEXT, Annotator, TermIndex
from mltc_toolkit.training.set import TrainingSet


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

    def extended(
        self, documents: Corpus, training: TrainingSet, annotators: Mapping[str, Annotator]
    ) -> Self:
        """With these documents too. Each side's annotator finds the mentions."""
        index, width = TermIndex(training.tokenizer, documents), len(training.thesaurus)
        index.scan([TEXT], dict(annotators.items()))
        text = index.field(TEXT)
        vocabulary = self.vocabulary.extended(text.vocabulary.terms)
        frequencies = _padded(self.frequencies, len(vocabulary))
        frequencies[vocabulary.columns(text.vocabulary.terms)] += text.frequencies
        mentions = {
            side: self.mentions_on(side, width) + index.annotation(side, annotator).sum(axis=0)
            for side, annotator in annotators.items()
        }
        return type(self)(self.documents + len(index), vocabulary, frequencies, mentions)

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
