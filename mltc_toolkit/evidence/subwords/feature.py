"""Closeness of a document and a label in the space of the subword embeddings."""

import numpy as np

from mltc_toolkit.core.algebra.directions import cosine
from mltc_toolkit.core.algebra.matrices import Parts, parts
from mltc_toolkit.core.algebra.prefetch import prefetch_row
from mltc_toolkit.core.compiling import njit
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
_RIVALS = LabelVectors.DEPTH
_PREFETCH_DISTANCE = 4


class SubwordFeature(Feature):
    """One that rests on the embeddings. Where those are turned off, its values are 0."""

    embeddings = Uses(SubwordEmbeddings)

    def score_with_embeddings(self, batch: Batch) -> np.ndarray:
        raise NotImplementedError

    def suits(self, training: TrainingSet) -> bool:
        return len(training) > 0 and self.embeddings.epochs_for(training) > 0

    def score(self, batch: Batch) -> np.ndarray:
        if not self.embeddings.is_on:
            return np.zeros((len(batch.labels), len(self.columns)), np.float32)
        return self.score_with_embeddings(batch)


class SubwordCloseness(SubwordFeature):
    """Closeness to the label and to its names, by subword embeddings learned from the corpus."""

    name = "subwords"
    columns = (
        *("cosine", "name", "heading", "heading-name", "opening"),
        *("lead", "name-lead", "rank", "softmax", "like-best"),
    )

    def score_with_embeddings(self, batch: Batch) -> np.ndarray:
        labels = self.embeddings.labels
        queries = tuple(self.embeddings.queries(batch, side) for side in (None, *SIDES))
        best = parts(self.embeddings.best_labels(batch))
        pairs = batch.offsets, batch.labels
        return _closeness(queries, *pairs, best, labels.vectors, labels.rows, labels.biases).T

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


@njit(cache=True, nogil=True, error_model="numpy")
def _closeness(
    queries: tuple[np.ndarray, ...],
    offsets: np.ndarray,
    labels: np.ndarray,
    best: Parts,
    vectors: np.ndarray,
    rows: np.ndarray,
    biases: np.ndarray,
) -> np.ndarray:
    """Columns by pairs. `best` has each document's best labels, with which its pairs compete."""
    wholes, headings, openings = queries
    best_offsets, best_labels, best_scores = best
    columns = np.zeros((10, len(labels)), np.float32)
    rivals = np.empty(_RIVALS, np.float32)
    for document in range(len(offsets) - 1):
        whole, heading, opening = wholes[document], headings[document], openings[document]
        if not whole.any():
            continue
        first, found = best_offsets[document], best_offsets[document + 1] - best_offsets[document]
        total = np.float32(0)
        for rank in range(_RIVALS):
            rivals[rank] = best_scores[first + rank] if rank < found else -1  # the lowest cosine
            total += np.exp(np.float32(SCALE) * rivals[rank])
        leader = best_labels[first] if found else 0
        leaders_vector = vectors[rows[leader]]
        leaders_name = cosine(whole, vectors, leader)
        for pair in range(offsets[document], offsets[document + 1]):
            upcoming = labels[min(pair + _PREFETCH_DISTANCE, len(labels) - 1)]
            prefetch_row(vectors, upcoming)
            prefetch_row(vectors, rows[upcoming])
            label = labels[pair]
            learned = cosine(whole, vectors, rows[label])
            name = cosine(whole, vectors, label)
            score = learned + biases[label]
            ahead = 0
            for rank in range(_RIVALS):
                ahead += rivals[rank] > score
            columns[0, pair] = learned
            columns[1, pair] = name
            columns[2, pair] = cosine(heading, vectors, rows[label])
            columns[3, pair] = cosine(heading, vectors, label)
            columns[4, pair] = cosine(opening, vectors, rows[label])
            columns[5, pair] = score - rivals[0]
            columns[6, pair] = name - leaders_name
            columns[7, pair] = 1 / (1 + ahead)
            columns[8, pair] = np.exp(np.float32(SCALE) * score) / total
            columns[9, pair] = cosine(leaders_vector, vectors, rows[label])
    return columns
