"""Votes from the most similar labelled documents."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.groups import group_of, members_of, position_in_group, reduce_groups
from mltc_toolkit.algebra.matrices import with_values
from mltc_toolkit.algebra.products import largest_in_rows, largest_products, pick
from mltc_toolkit.core.component import State
from mltc_toolkit.core.explanation import Explanation, SimilarDocument
from mltc_toolkit.features.base import Feature
from mltc_toolkit.features.batch import Batch
from mltc_toolkit.text.profiles import Profiles
from mltc_toolkit.text.search import SearchIndex

_PROPOSALS = 100


@dataclass
class Neighbours(Feature):
    representation: ClassVar[str]
    bigrams: ClassVar[bool]
    columns = ("closest", "rank", "top-5", "broad", "sharp", "dated", "lead", "nearness")

    neighbours: int = 40
    #: The search follows a query's heaviest terms, each to the documents where it weighs most.
    terms: int = 32
    postings: int = 500

    def __post_init__(self) -> None:
        for option in ("neighbours", "terms", "postings"):
            self.check(option, getattr(self, option) >= 1, "at least 1")

    def fit(self, profiles: Profiles) -> None:
        field = profiles.field(self.representation, self.bigrams)
        self.index = SearchIndex.build(field.weigh(field.counts), self.postings)

    def save(self) -> State:
        return self.index.save()

    def load(self, state: State, profiles: Profiles) -> None:
        self.index = SearchIndex(**state)

    def nearest(self, batch: Batch) -> sparse.csr_array:
        """Documents by labelled documents: the similarities of the nearest, best first."""
        queries = batch.vectors(self.representation, self.bigrams)
        return batch.shared(
            self.name, lambda: self.index.nearest(queries, self.neighbours, self.terms)
        )

    def confusable(self, profiles: Profiles, rows: np.ndarray, labels: int) -> sparse.csr_array:
        """The labels that the neighbours of labelled documents speak for most."""
        queries = largest_in_rows(self.index.vectors[rows], self.terms)
        nearest = largest_products(queries, self.index.postings, self.neighbours)
        return largest_products(nearest, profiles.assigned, labels)

    def propose(self, batch: Batch) -> sparse.csr_array:
        nearest = self.nearest(batch)
        weights = with_values(nearest, _shares(nearest, _relative(nearest) ** 3))
        return largest_products(weights, batch.profiles.assigned, _PROPOSALS)

    def score(self, batch: Batch) -> np.ndarray:
        nearest, profiles = self.nearest(batch), batch.profiles
        rows, ranks = group_of(nearest.indptr), position_in_group(nearest.indptr)
        voters, pairs = ballots(batch, nearest)

        def votes(weights: np.ndarray) -> np.ndarray:
            return np.bincount(pairs, _shares(nearest, weights)[voters], len(batch.labels))

        closest, rank = np.zeros(len(batch.labels), np.float32), np.zeros(len(batch.labels))
        np.maximum.at(closest, pairs, nearest.data[voters])
        np.maximum.at(rank, pairs, (1 / (1 + ranks))[voters])
        relative = _relative(nearest)
        years = np.nan_to_num(np.abs(batch.days[rows] - profiles.days[nearest.indices]) / 365)
        sharp = votes(relative**12)
        return np.column_stack(
            (
                closest,
                rank,
                votes(relative**2 * (ranks < 5)),
                votes(relative**2),
                sharp,
                votes(relative**5 / (0.25 + years)),
                closest - reduce_groups(np.maximum, nearest.data, nearest.indptr)[batch.rows],
                reduce_groups(np.maximum, nearest.data, nearest.indptr)[batch.rows],
            )
        )

    def explain(self, batch: Batch, label: int) -> Explanation:
        nearest, profiles = self.nearest(batch), batch.profiles
        has_label = pick(profiles.assigned, nearest.indices, np.full(nearest.nnz, label)) > 0
        similar = zip(nearest.indices[has_label][:3], nearest.data[has_label], strict=False)
        return Explanation(
            documents=[
                SimilarDocument(
                    id=profiles.ids[row], title=profiles.titles[row], similarity=float(value)
                )
                for row, value in similar
            ]
        )


@dataclass
class TextNeighbours(Neighbours):
    """Votes of the labelled documents with the most similar text."""

    name = "neighbours-text"
    representation = "text"
    bigrams = False


@dataclass
class TitleNeighbours(Neighbours):
    """Votes of the labelled documents with the most similar title, or first words."""

    name = "neighbours-title"
    representation = "heading"
    bigrams = True


def ballots(batch: Batch, nearest: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Whenever a neighbour carries a candidate label: its entry in `nearest`, and that pair."""

    def find() -> tuple[np.ndarray, np.ndarray]:
        assigned = batch.profiles.assigned
        entries, offsets = members_of(assigned.indptr, nearest.indices)
        voters = group_of(offsets)
        numbered = batch.matrix(np.arange(1, len(batch.labels) + 1, dtype=np.float32))
        pairs = pick(numbered, group_of(nearest.indptr)[voters], assigned.indices[entries])
        return voters[pairs > 0], pairs[pairs > 0].astype(np.int64) - 1

    return batch.shared(("ballots", id(nearest)), find)


def _relative(nearest: sparse.csr_array) -> np.ndarray:
    """Similarities as a share of each document's highest."""
    best = reduce_groups(np.maximum, nearest.data, nearest.indptr)
    return nearest.data / best.clip(min=1e-9)[group_of(nearest.indptr)]


def _shares(nearest: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    totals = reduce_groups(np.add, weights, nearest.indptr)
    return weights / totals.clip(min=1e-9)[group_of(nearest.indptr)]
