"""Closeness of a document and a label in the space of the subword embeddings."""

import numpy as np

from mltc_toolkit.core.algebra.groups import group_of, position_in_group
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.subwords.embeddings import SubwordEmbeddings
from mltc_toolkit.evidence.subwords.label_vectors import LabelVectors
from mltc_toolkit.learners.solvers.dual_encoder import SCALE
from mltc_toolkit.text.subwords import SIDES
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: An explanation has at most this many words, each with at least this share of the first's effect.
_WORDS, _LEAST_SHARE = 4, 0.3


class SubwordCloseness(Feature):
    """Closeness to the label and to its names, by subword embeddings learned from the corpus."""

    name = "subwords"
    columns = (
        *("cosine", "name", "heading", "heading-name", "opening"),
        *("lead", "name-lead", "rank", "softmax", "like-best"),
    )
    embeddings = Uses(SubwordEmbeddings)

    def suits(self, training: TrainingSet) -> bool:
        return len(training) > 0 and self.embeddings.epochs_for(training) > 0

    def score(self, batch: Batch) -> np.ndarray:
        if not self.embeddings.is_on:
            return np.zeros((len(batch.labels), len(self.columns)), np.float32)
        labels = self.embeddings.labels
        pairs = batch.rows, batch.labels
        whole, heading, opening = (self.embeddings.queries(batch, side) for side in (None, *SIDES))
        cosine = labels.cosines(whole, *pairs)
        name = labels.name_cosines(whole, *pairs)
        score = cosine + labels.biases(batch.labels)
        best_labels, best_scores = self._best(batch)
        best = best_labels[:, 0]
        rivals = best_scores[batch.rows]
        best_name = labels.name_cosines(whole, np.arange(len(best)), best)
        total = np.exp(SCALE * best_scores).sum(axis=1)
        return (
            self.by_column(
                {
                    "cosine": cosine,
                    "name": name,
                    "heading": labels.cosines(heading, *pairs),
                    "heading-name": labels.name_cosines(heading, *pairs),
                    "opening": labels.cosines(opening, *pairs),
                    "lead": score - rivals[:, 0],
                    "name-lead": name - best_name[batch.rows],
                    "rank": 1 / (1 + (rivals > score[:, None]).sum(axis=1)),
                    "softmax": np.exp(SCALE * score) / total[batch.rows],
                    "like-best": labels.cosines(labels.vectors[labels.rows[best]], *pairs),
                }
            )
            * np.any(whole, axis=1, keepdims=True)[batch.rows]
        )

    def explain(self, batch: Batch, label: int) -> Explanation:
        """The words whose subwords do most to turn the document's vector towards the label's."""
        if not self.embeddings.is_on:
            return Explanation()
        words, vectors = self.embeddings.word_vectors(batch)
        labels = self.embeddings.labels
        effects = (vectors * labels.vectors[labels.rows[label]]).sum(axis=1)
        best = np.argsort(-effects, kind="stable")[:_WORDS]
        best = best[effects[best] > _LEAST_SHARE * effects.max(initial=0)]
        return Explanation(words=[words[at] for at in best.tolist()])

    def _best(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Each document's best labels and their scores, padded with the lowest cosine."""
        found = self.embeddings.best_labels(batch)
        shape = len(batch.documents), LabelVectors.DEPTH
        labels = np.zeros(shape, np.int64)
        scores = np.full(shape, -1, np.float32)
        cells = group_of(found.indptr), position_in_group(found.indptr)
        labels[cells], scores[cells] = found.indices, found.data
        return labels, scores
