"""The text features of Azarbonyad et al. (2019)."""

import numpy as np

from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.lexical.mix import Crossing, LexicalMix, crossing_requires
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.highlights import heaviest_words
from mltc_toolkit.training.set import TrainingSet


class TextMatch(Feature):
    """One scorer on one pair of representations, named `SCORER:DOCUMENT:LABEL`."""

    scores_all_labels = True

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings  # type: ignore[misc]

    def fit(self, training: TrainingSet) -> None:
        self._crossing = Crossing(self.name, training, self.settings)

    def score(self, batch: Batch) -> np.ndarray:
        return batch.pick(self._crossing.scores(self._crossing.queries(batch)))

    def explain(self, batch: Batch, label: int) -> Explanation:
        # Each term as a query of its own gives that term's share of the score.
        crossing = self._crossing
        query = crossing.queries(batch)
        alone = csr(np.arange(query.nnz + 1), query.indices, query.data, query.shape[1])
        terms = crossing.vocabulary.terms[query.indices]
        shares = crossing.scores(alone)[:, label]
        return Explanation(words=heaviest_words(batch, crossing.document_side, terms, shares, 3))

    def requires(self) -> list[str]:
        return crossing_requires(self.name)


class LexicalScore(Feature):
    """The blend of three BM25 scores that the retriever of this name ranks by."""

    name = "lexical-mix"
    scores_all_labels = True
    mix = Uses(LexicalMix)

    def score(self, batch: Batch) -> np.ndarray:
        return batch.pick(self.mix.scores(batch))
