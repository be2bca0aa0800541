"""Support for a label from the document's other likely labels."""

import numpy as np

from mltc_toolkit.core.algebra.groups import group_of, members_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import masked
from mltc_toolkit.core.algebra.products import largest_in_rows, order_of, pair_dots, pick
from mltc_toolkit.core.component import State
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.linear.feature import rough_probability
from mltc_toolkit.evidence.neighbours.index import NeighbourIndex, TextNeighbours, TitleNeighbours
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: How many of a document's labels count as likely.
_LIKELY = 8
#: An agreeing neighbour's vote weighs its agreement times its similarity, to this power.
_SHARPNESS = 4


class LabelSupport(Feature):
    """Co-occurrence with, and closeness in the thesaurus to, the other likely labels."""

    name = "support"
    columns = (
        *("given-mean", "given-max", "implies-mean", "implies-max", "never"),
        *("parent", "child", "sibling", "agreeing-text", "agreeing-title"),
    )
    reads = ("linear",)
    by_text = Uses(TextNeighbours)
    by_title = Uses(TitleNeighbours)

    def fit(self, training: TrainingSet) -> None:
        self._together = Cooccurrence.from_matrix(training.thesaurus.ids, training.assigned).pairs

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        self._together = masked(self._together, self._together.data > 1)

    def save(self) -> State:
        return {"together": self._together}

    def load(self, state: State, training: TrainingSet) -> None:
        self._together = state["together"]

    def score(self, batch: Batch) -> np.ndarray:
        popularity = batch.training.popularity
        thesaurus = batch.training.thesaurus
        probability = rough_probability(batch.values("linear")[:, 0])
        probabilities = batch.matrix(probability)
        likely = largest_in_rows(probabilities, _LIKELY)
        # Each candidate meets each likely label of its document.
        entries, offsets = members_of(likely.indptr, batch.rows)
        candidate = batch.labels[group_of(offsets)]
        other = likely.indices[entries]
        weight = likely.data[entries] * (candidate != other)
        order = order_of(other)
        both = np.empty(len(order), np.float32)
        both[order] = pick(self._together, other[order], candidate[order])
        total = reduce_groups(np.add, weight, offsets).clip(min=1e-6)
        given = weight * both / (popularity[other] + 1)
        implies = weight * both / (popularity[candidate] + 1)
        pairs = batch.rows, batch.labels
        parents = thesaurus.parents
        family = pair_dots(probabilities @ parents, parents, *pairs)
        parent_count = parents.indptr[batch.labels + 1] - parents.indptr[batch.labels]
        return self.by_column(
            {
                "given-mean": reduce_groups(np.add, given, offsets) / total,
                "given-max": reduce_groups(np.maximum, given, offsets),
                "implies-mean": reduce_groups(np.add, implies, offsets) / total,
                "implies-max": reduce_groups(np.maximum, implies, offsets),
                "never": reduce_groups(np.add, weight * (both == 0), offsets),
                "parent": pair_dots(probabilities, parents, *pairs),
                "child": pair_dots(probabilities, thesaurus.children, *pairs),
                "sibling": (family - parent_count * probability).round(4),
                "agreeing-text": _agreeing(batch, probability, self.by_text),
                "agreeing-title": _agreeing(batch, probability, self.by_title),
            }
        )


def _agreeing(batch: Batch, probability: np.ndarray, index: NeighbourIndex) -> np.ndarray:
    """Neighbours' votes, each weighted by how well its labels agree with the likely ones."""
    nearest = index.nearest(batch)
    voters, pairs = index.votes(batch)
    rows = group_of(nearest.indptr)
    starts = batch.training.assigned.indptr
    label_counts = starts[nearest.indices + 1] - starts[nearest.indices]
    overlap = np.bincount(voters, probability[pairs], nearest.nnz)
    expected = reduce_groups(np.add, probability, batch.offsets)
    dice = 2 * overlap / (label_counts + expected[rows])
    weights = (dice * nearest.data) ** _SHARPNESS
    weights /= reduce_groups(np.add, weights, nearest.indptr).clip(min=1e-20)[rows]
    return np.bincount(pairs, weights[voters], len(batch.labels))
