"""Scores a document as a query against texts that stand for the labels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import masked
from mltc_toolkit.core.component import Component
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.resource import Resource
from mltc_toolkit.evidence.scorers.native import NativeIndex
from mltc_toolkit.text.vocabulary import Vocabulary
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.texts import TEXT, Field

if TYPE_CHECKING:
    from mltc_toolkit.evidence.scorers.lucene import LuceneIndex

#: The weights of `LexicalMix`.
_MIX = {"bm25:title:label-title": 1.0, "bm25:text:label-text": 1.0, "bm25:text:name": 0.5}


@dataclass
class Retrieval(Component):
    """How label representations are indexed."""

    name = "retrieval"
    #: What computes the scores: sparse matrix products, or Lucene itself.
    engine: Literal["native", "lucene"] = "native"
    #: How many of the profiles' most frequent terms are stop words; at most one term in 50.
    stop_words: int = 100

    def __post_init__(self) -> None:
        self.check("stop_words", self.stop_words >= 0, "at least 0")

    def counts(
        self, training: TrainingSet, representation: str
    ) -> tuple[Vocabulary, sparse.csr_array]:
        """A label representation's terms, and its counts without the stop words."""
        field = registry.create("representation", representation, self.settings).counts(training)
        stopped = np.isin(field.vocabulary.terms, self._stop_terms(training))
        return field.vocabulary, masked(field.counts, ~stopped[field.counts.indices])

    def index(
        self, training: TrainingSet, representation: str
    ) -> tuple[Vocabulary, "NativeIndex | LuceneIndex"]:
        vocabulary, counts = self.counts(training, representation)
        if self.engine == "native":
            return vocabulary, NativeIndex(counts)
        from mltc_toolkit.evidence.scorers.lucene import LuceneIndex

        return vocabulary, LuceneIndex(counts)

    def _stop_terms(self, training: TrainingSet) -> np.ndarray:
        text = training.field("text")
        totals = training.shared(
            (Retrieval, "totals"), lambda: text.counts.sum(axis=0, dtype=float)
        )
        # In a tiny corpus, the hundred most frequent terms would include its topics.
        number = min(self.stop_words, np.count_nonzero(totals) // 50)
        return text.vocabulary.terms[np.argsort(-totals, kind="stable")[:number]]


class Crossing:
    """One scorer on one pair of representations, named `SCORER:DOCUMENT:LABEL`."""

    def __init__(self, name: str, training: TrainingSet, settings: Settings) -> None:
        scorer, self.document_side, self._label_side = name.split(":")
        self._scorer = registry.create("scorer", scorer, settings)
        self._is_short = registry.get("representation", self.document_side).short
        self.vocabulary, self._index = training.shared(
            (Crossing, self._label_side),
            lambda: Retrieval.create(settings).index(training, self._label_side),
        )

    def queries(self, batch: Batch) -> sparse.csr_array:
        return batch.shared(
            (Crossing, self.document_side, self._label_side),
            lambda: self.vocabulary.count(batch.tokens(self.document_side)),
        )

    def scores(self, queries: sparse.csr_array) -> np.ndarray:
        """Queries by labels."""
        return self._index.scores(queries, self._scorer, self._is_short)


def crossing_requires(name: str) -> list[str]:
    scorer, *sides = name.split(":")
    return [f"scorer/{scorer}", *(f"representation/{side}" for side in sides)]


class LexicalMix(Resource):
    """A blend of three BM25 scores, for every label that has documents."""

    name = "lexical-mix"

    def fields(self, training: TrainingSet) -> list[Field]:
        return [Field("title"), TEXT]

    def fit(self, training: TrainingSet) -> None:
        self._crossings = {name: Crossing(name, training, self.settings) for name in _MIX}

    def requires(self) -> list[str]:
        return [needed for name in _MIX for needed in crossing_requires(name)]

    def scores(self, batch: Batch) -> np.ndarray:
        """Documents by labels."""
        return batch.shared(LexicalMix, lambda: self._blend(batch))

    def _blend(self, batch: Batch) -> np.ndarray:
        used = np.flatnonzero(batch.training.popularity)
        blend = np.zeros((len(batch.documents), len(used)))
        for name, crossing in self._crossings.items():
            scores = crossing.scores(crossing.queries(batch))[:, used]
            scores -= scores.min(axis=1, keepdims=True)
            blend += _MIX[name] * scores / scores.max(axis=1, keepdims=True).clip(min=1e-12)
        result = np.zeros((len(blend), len(batch.training.thesaurus)), np.float32)
        result[:, used] = blend
        return result
