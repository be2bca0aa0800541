"""Candidates by meaning."""

from dataclasses import dataclass

from scipy import sparse

from mltc_embeddings.resource import Encodings
from mltc_embeddings.space import votes_by_rank
from mltc_embeddings.vectors import highest
from mltc_toolkit.plugin import Batch, Retriever, Uses

_NEAREST_NAMES = 8


@dataclass
class ByMeaning(Retriever):
    """The labels whose names, definitions or documents are closest in meaning, by `--encoder`."""

    name = "encoder"
    needs_labels = False
    encodings = Uses(Encodings)
    missing = Encodings.missing

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        scores = self.encodings.neighbourhood(batch).candidates(batch, _NEAREST_NAMES)
        # These also find a subject that only one passage has.
        closest = highest(self.encodings.closeness(batch), _NEAREST_NAMES)
        return scores + votes_by_rank(closest, scores.shape[1])
