"""Support for a label from the document's other likely labels."""

import numpy as np

from mltc_toolkit.core.algebra.matrices import Parts, masked, parts, raw_parts
from mltc_toolkit.core.algebra.products import largest_in_rows, span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.component import State
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.linear.feature import rough_probability
from mltc_toolkit.evidence.neighbours.index import TextNeighbours, TitleNeighbours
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
        training = batch.training
        probabilities = batch.matrix(rough_probability(batch.column("linear", "margin")))
        likely = parts(largest_in_rows(probabilities, _LIKELY))
        candidates = parts(probabilities)
        parents = training.thesaurus.parents
        columns = [
            _cooccurrence(candidates, likely, raw_parts(self._together), training.popularity),
            _family(candidates, *raw_parts(parents)[:2]),
        ]
        for index in (self.by_text, self.by_title):
            nearest = parts(index.nearest(batch))
            label_starts = raw_parts(training.assigned)[0]
            columns.append(_agreeing(candidates, nearest, *index.votes(batch), label_starts))
        return np.concatenate(columns).T


@njit(cache=True, nogil=True, error_model="numpy")
def _cooccurrence(
    candidates: Parts, likely: Parts, together: Parts, popularity: np.ndarray
) -> np.ndarray:
    """The columns from `given-mean` to `never`. Each candidate meets each other likely label."""
    offsets, labels, _ = candidates
    likely_offsets, likely_labels, probabilities = likely
    together_offsets, companions, counts = together
    columns = np.zeros((5, len(labels)), np.float32)
    given_mean, given_max, implies_mean, implies_max, never = columns
    totals = np.zeros(len(labels), np.float32)
    # Labels that are no candidates all write to the last cell of `both`.
    pair_of = np.full(len(popularity), len(labels), np.uint32)
    both = np.zeros(len(labels) + 1, np.float32)
    for row in range(len(offsets) - 1):
        for pair in span(offsets, row):
            pair_of[labels[pair]] = pair
        for at in span(likely_offsets, row):
            other = likely_labels[at]
            for entry in span(together_offsets, other):
                both[pair_of[np.uint32(companions[entry])]] = counts[entry]
            for pair in span(offsets, row):
                weight = probabilities[at] * np.float32(labels[pair] != other)
                given = weight * both[pair] / np.float32(popularity[other] + 1)
                implies = weight * both[pair] / np.float32(popularity[labels[pair]] + 1)
                given_mean[pair] += given
                given_max[pair] = max(given_max[pair], given)
                implies_mean[pair] += implies
                implies_max[pair] = max(implies_max[pair], implies)
                never[pair] += weight * np.float32(both[pair] == 0)
                totals[pair] += weight
                both[pair] = 0
        for pair in span(offsets, row):
            pair_of[labels[pair]] = len(labels)
            given_mean[pair] /= max(totals[pair], 1e-6)
            implies_mean[pair] /= max(totals[pair], 1e-6)
    return columns


@njit(cache=True, nogil=True)
def _family(candidates: Parts, parent_offsets: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """The summed probabilities of each candidate's parents, children and siblings."""
    offsets, labels, probabilities = candidates
    columns = np.zeros((3, len(labels)), np.float32)
    of_label = np.zeros(len(parent_offsets), np.float32)
    of_children = np.zeros(len(parent_offsets), np.float32)
    for row in range(len(offsets) - 1):
        for pair in span(offsets, row):
            of_label[labels[pair]] = probabilities[pair]
            for entry in span(parent_offsets, labels[pair]):
                of_children[parents[entry]] += probabilities[pair]
        for pair in span(offsets, row):
            siblings = 0.0
            for entry in span(parent_offsets, labels[pair]):
                columns[0, pair] += of_label[parents[entry]]
                siblings += of_children[parents[entry]] - probabilities[pair]
            columns[1, pair] = of_children[labels[pair]]
            columns[2, pair] = np.rint(1e4 * siblings) / 1e4
        for pair in span(offsets, row):
            of_label[labels[pair]] = 0
            for entry in span(parent_offsets, labels[pair]):
                of_children[parents[entry]] = 0
    return columns


@njit(cache=True, nogil=True, error_model="numpy")
def _agreeing(
    candidates: Parts,
    nearest: Parts,
    voters: np.ndarray,
    pairs: np.ndarray,
    label_starts: np.ndarray,
) -> np.ndarray:
    """Neighbours' votes, each weighted by how well its labels agree with the likely ones."""
    offsets, _, probabilities = candidates
    starts, neighbours, cosines = nearest
    weights = np.zeros(len(cosines))
    for vote in range(len(voters)):
        weights[voters[vote]] += probabilities[pairs[vote]]
    for row in range(len(offsets) - 1):
        expected = total = 0.0
        for pair in span(offsets, row):
            expected += probabilities[pair]
        for voter in span(starts, row):
            size = label_starts[neighbours[voter] + 1] - label_starts[neighbours[voter]]
            dice = 2 * weights[voter] / max(size + expected, 1e-20)
            weights[voter] = (dice * cosines[voter]) ** _SHARPNESS
            total += weights[voter]
        for voter in span(starts, row):
            weights[voter] /= max(total, 1e-20)
    column = np.zeros((1, len(probabilities)), np.float32)
    for vote in range(len(voters)):
        column[0, pairs[vote]] += weights[voters[vote]]
    return column
