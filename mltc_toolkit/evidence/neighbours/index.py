"""The labelled documents that are most like a given one."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import Parts, parts, with_values
from mltc_toolkit.core.algebra.products import span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.component import State
from mltc_toolkit.evidence.resource import Resource
from mltc_toolkit.text.search import SearchIndex
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.texts import TEXT, Field

HEADING = Field("heading", bigrams=True)


@dataclass
class NeighbourIndex(Resource):
    field: ClassVar[Field]

    #: How many similar documents vote.
    neighbours: int = 28
    #: The search follows this many of a query's heaviest terms.
    terms: int = 24
    #: Each term leads to this many documents: those in which it weighs most.
    postings: int = 300

    def __post_init__(self) -> None:
        for option in ("neighbours", "terms", "postings"):
            self.check(option, getattr(self, option) >= 1, "at least 1")

    def fields(self, training: TrainingSet) -> list[Field]:
        return [self.field]

    def fit(self, training: TrainingSet) -> None:
        field = training.field(self.field)
        # As a neighbour, an unfinished document would vote against the labels that it lacks.
        self.search = SearchIndex.build(field, training.of_finished(field.counts), self.postings)

    def update(self, training: TrainingSet) -> None:
        has_same_rows = len(training) == len(training.kept) == self.search.texts.counts.shape[0]
        if not has_same_rows:
            self.fit(training)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        self.fit(summary)

    def save(self) -> State:
        return {"postings": self.search.postings}

    def load(self, state: State, training: TrainingSet) -> None:
        self.search = SearchIndex(training.field(self.field), state["postings"])

    def nearest(self, batch: Batch) -> sparse.csr_array:
        """Documents by training rows: the cosines of the nearest, best first."""
        return batch.shared(
            (NeighbourIndex, self.name),
            lambda: self.search.nearest(batch.vectors(self.field), self.neighbours, self.terms),
        )

    def votes(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Whenever a neighbour has a candidate label: its entry in `nearest`, and that pair."""

        def find() -> tuple[np.ndarray, np.ndarray]:
            assigned = batch.training.assigned
            nearest = parts(self.nearest(batch))
            pairs = batch.offsets, batch.labels
            return _votes(nearest, parts(assigned), *pairs, assigned.shape[1])

        return batch.shared_by_pairs((NeighbourIndex, self.name), find)

    def vote_weights(self, batch: Batch, sharpness: int) -> sparse.csr_array:
        """`nearest`, with each cosine raised to a power and each row adding up to 1."""
        nearest = self.nearest(batch)
        return with_values(nearest, _vote_weights(parts(nearest), sharpness))


@dataclass
class TextNeighbours(NeighbourIndex):
    """Finds the labelled documents with the most similar text."""

    name = "neighbours-text"
    field = TEXT


@dataclass
class TitleNeighbours(NeighbourIndex):
    """Finds the labelled documents with the most similar title, or first words."""

    name = "neighbours-title"
    field = HEADING


@njit(cache=True, nogil=True)
def _votes(
    nearest: Parts, assigned: Parts, offsets: np.ndarray, labels: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray]:
    starts, neighbours, _ = nearest
    label_starts, their_labels, _ = assigned
    room = 1
    for neighbour in neighbours:
        room += label_starts[neighbour + 1] - label_starts[neighbour]
    voters = np.empty(room, np.int64)
    pairs = np.empty(room, np.int64)
    pair_of = np.full(width, -1, np.int32)
    size = np.uint64(0)
    for row in range(len(offsets) - 1):
        for pair in span(offsets, row):
            pair_of[labels[pair]] = pair
        for voter in span(starts, row):
            for entry in span(label_starts, neighbours[voter]):
                voters[size], pairs[size] = voter, pair_of[np.uint32(their_labels[entry])]
                size += np.uint64(pairs[size] >= offsets[row])
    return voters[:size], pairs[:size]


@njit(cache=True, nogil=True, error_model="numpy")
def _vote_weights(nearest: Parts, sharpness: int) -> np.ndarray:
    starts, _, cosines = nearest
    weights = np.empty(len(cosines), np.float32)
    for row in range(len(starts) - 1):
        total = 0.0
        for voter in span(starts, row):
            weights[voter] = (cosines[voter] / max(cosines[starts[row]], 1e-9)) ** sharpness
            total += weights[voter]
        for voter in span(starts, row):
            weights[voter] /= max(total, 1e-9)
    return weights
