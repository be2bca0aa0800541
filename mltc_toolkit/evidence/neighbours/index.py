"""The labelled documents that are most like a given one."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, members_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.core.algebra.products import pick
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
    neighbours: int = 40
    #: The search follows this many of a query's heaviest terms.
    terms: int = 32
    #: Each term leads to this many documents: those in which it weighs most.
    postings: int = 500

    def __post_init__(self) -> None:
        for option in ("neighbours", "terms", "postings"):
            self.check(option, getattr(self, option) >= 1, "at least 1")

    def fields(self, training: TrainingSet) -> list[Field]:
        return [self.field]

    def fit(self, training: TrainingSet) -> None:
        field = training.field(self.field)
        vectors = field.weigh(field.counts)
        # As a neighbour, an unfinished document would vote against the labels that it lacks.
        postings = SearchIndex.build(training.of_finished(vectors), self.postings).postings
        self.search = SearchIndex(vectors, postings)

    def update(self, training: TrainingSet) -> None:
        has_same_rows = len(training) == len(training.kept) == self.search.vectors.shape[0]
        if not has_same_rows:
            self.fit(training)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        self.fit(summary)

    def save(self) -> State:
        return {"postings": self.search.postings}

    def load(self, state: State, training: TrainingSet) -> None:
        field = training.field(self.field)
        self.search = SearchIndex(field.weigh(field.counts), state["postings"])

    def nearest(self, batch: Batch) -> sparse.csr_array:
        """Documents by training rows: the cosines of the nearest, best first."""
        return batch.shared(
            (NeighbourIndex, self.name),
            lambda: self.search.nearest(batch.vectors(self.field), self.neighbours, self.terms),
        )

    def votes(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Whenever a neighbour has a candidate label: its entry in `nearest`, and that pair."""

        def find() -> tuple[np.ndarray, np.ndarray]:
            nearest = self.nearest(batch)
            assigned = batch.training.assigned
            entries, offsets = members_of(assigned.indptr, nearest.indices)
            voters = group_of(offsets)
            numbered = batch.matrix(np.arange(1, len(batch.labels) + 1, dtype=np.float32))
            pairs = pick(numbered, group_of(nearest.indptr)[voters], assigned.indices[entries])
            return voters[pairs > 0], pairs[pairs > 0].astype(np.int64) - 1

        return batch.shared_by_pairs((NeighbourIndex, self.name), find)

    def vote_weights(self, batch: Batch, sharpness: int) -> sparse.csr_array:
        """`nearest`, with each cosine raised to a power and each row adding up to 1."""
        nearest = self.nearest(batch)
        return with_values(nearest, row_shares(nearest, relative_to_best(nearest) ** sharpness))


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


def relative_to_best(nearest: sparse.csr_array) -> np.ndarray:
    """Similarities as a share of each document's highest."""
    best = reduce_groups(np.maximum, nearest.data, nearest.indptr)
    return nearest.data / best.clip(min=1e-9)[group_of(nearest.indptr)]


def row_shares(nearest: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    totals = reduce_groups(np.add, weights, nearest.indptr)
    return weights / totals.clip(min=1e-9)[group_of(nearest.indptr)]
