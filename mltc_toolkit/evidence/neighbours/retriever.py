"""The labels of similar documents."""

from dataclasses import dataclass

from scipy import sparse

from mltc_toolkit.core.algebra.products import largest_products
from mltc_toolkit.evidence.neighbours.index import NeighbourIndex, TextNeighbours, TitleNeighbours
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch

#: A vote weighs the neighbour's similarity to this power.
_SHARPNESS = 3


class ByNeighbours(Retriever):
    index: Uses[NeighbourIndex]

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        weights = self.index.vote_weights(batch, _SHARPNESS)
        return largest_products(weights, batch.training.assigned, depth)


@dataclass
class ByTextNeighbours(ByNeighbours):
    """The labels of the documents with the most similar text."""

    name = "neighbours-text"
    needs_labels = False
    index = Uses(TextNeighbours)

    weight: float = 1.5


@dataclass
class ByTitleNeighbours(ByNeighbours):
    """The labels of the documents with the most similar title, or first words."""

    name = "neighbours-title"
    index = Uses(TitleNeighbours)

    weight: float = 0.6
