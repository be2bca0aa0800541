"""Whether a label is about the same things as the document's other likely labels."""

import numpy as np

from mltc_toolkit.core.algebra.products import largest_in_rows
from mltc_toolkit.evidence.subwords.feature import SubwordFeature
from mltc_toolkit.evidence.subwords.label_vectors import LabelVectors
from mltc_toolkit.training.batch import Batch

#: How many of a document's labels count as likely.
_LIKELY = 12


class Coherence(SubwordFeature):
    """Closeness to the labels that other signals favour."""

    name = "coherence"
    columns = ("subwords", "neighbours", "names")
    reads = ("subwords", "neighbours-text", "heuristic")

    def score_with_embeddings(self, batch: Batch) -> np.ndarray:
        labels = self.embeddings.labels
        chances = {
            "subwords": batch.column("subwords", "softmax"),
            "neighbours": batch.column("neighbours-text", "sharp"),
            "names": np.exp(batch.column("heuristic", "names")),
        }
        return self.by_column({by: coherence(labels, batch, each) for by, each in chances.items()})


def coherence(labels: LabelVectors, batch: Batch, chances: np.ndarray) -> np.ndarray:
    """Each candidate's cosine with the mean of the likeliest, given a chance for each."""
    likely = largest_in_rows(batch.matrix(chances), _LIKELY)
    return labels.cosines(labels.centroids(likely), batch.rows, batch.labels)
