"""Chooses the few negative examples that a label's classifier needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.algebra.matrices import Stacking, csr, masked, stacked, with_values
from mltc_toolkit.core.algebra.products import largest_in_rows, largest_products, summed
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.names.matcher import NameMatcher
from mltc_toolkit.evidence.neighbours.index import NeighbourIndex
from mltc_toolkit.text.search import LEVELS
from mltc_toolkit.training.set import TrainingSet

#: The search for a training document's neighbours follows this many of its heaviest terms.
_TERMS = 16
#: A label keeps this many hard negatives, and this many more for each of its documents.
_HARD = 100
_HARD_PER_POSITIVE = 12
#: Its other negatives grow likewise, up to the most that the user allows.
_RANDOM = 30
_RANDOM_PER_POSITIVE = 1
_ROWS_AT_ONCE = 2048
_EXAMPLES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class _Vote:
    """Each neighbour index's postings and number of neighbours, without what workers don't need."""

    searches: Sequence[tuple[sparse.csr_array, int]]
    assigned: sparse.csr_array
    labels: int

    def __call__(self, queries: Sequence[sparse.csr_array]) -> sparse.csr_array:
        by_index = []
        for vectors, (postings, neighbours) in zip(queries, self.searches, strict=True):
            nearest = largest_products(largest_in_rows(vectors, _TERMS), postings, neighbours)
            by_index.append(largest_products(nearest, self.assigned, self.labels))
        votes = summed(by_index)
        return with_values(votes, (64 * np.sqrt(votes.data / LEVELS)).clip(1, 255).astype(np.uint8))


def confusable_labels(
    indexes: Sequence[NeighbourIndex],
    training: TrainingSet,
    start: int,
    labels: int,
    settings: Settings,
) -> sparse.csr_array:
    """The rows from `start` by labels: how strongly their neighbours speak for each, in a byte.

    Each index gives a row at most `labels`, and no more than the labels have use for.
    """
    labels = min(labels, math.ceil(_hard_counts(training).sum() / max(1, 2 * len(training))))
    searches = [(index.search.postings, index.neighbours) for index in indexes]
    fields = [index.search.texts for index in indexes]
    queries = (
        [field.weigh(field.counts[first : first + _ROWS_AT_ONCE]) for field in fields]
        for first in range(start, len(training), _ROWS_AT_ONCE)
    )
    votes = Stacking(np.uint8)
    with progress("Finding hard negatives", len(training) - start) as advance:
        for block in map_batches(_Vote(searches, training.assigned, labels), queries, settings):
            votes.add(block)
            advance(block.shape[0])
    return votes.finish(len(training.thesaurus))


def _hard_counts(training: TrainingSet) -> np.ndarray:
    """How many of the documents that it could be given each label keeps, with its own."""
    popularity = training.popularity
    return (popularity > 0) * (_HARD + (_HARD_PER_POSITIVE + 1) * popularity)


def example_signs(
    training: TrainingSet,
    wanted: np.ndarray,
    confusable: sparse.csr_array,
    matcher: NameMatcher,
    most_random: int,
    settings: Settings,
) -> sparse.csr_array:
    """Wanted labels by documents: 1 for each positive example, and -1 for each negative one."""
    popularity = training.popularity
    generator = np.random.default_rng(settings.seed)
    hard = wanted * _hard_counts(training)
    random = wanted * np.minimum(most_random, _RANDOM + _RANDOM_PER_POSITIVE * popularity)

    def by_label(matrix: sparse.csr_array) -> sparse.csr_array:
        return sparse.csr_array(matrix.T)

    mentions = list(map(by_label, matcher.mentions.values()))
    voted, rejected, assigned = map(by_label, (confusable, training.rejected, training.assigned))

    def signs(labels: np.ndarray) -> sparse.csr_array:
        drawn = generator.integers(len(training), size=random[labels].sum())
        ones = np.ones(len(drawn), np.float32)
        chosen = [csr(offsets_of(random[labels]), drawn, ones, len(training))]
        for found in (each[labels] for each in mentions):
            shuffled = with_values(found, 1 + generator.random(found.nnz, np.float32))
            chosen.append(largest_in_rows(shuffled, random[labels]))
        negatives = summed([*chosen, largest_in_rows(voted[labels], hard[labels])])
        negatives = masked(negatives, ~training.unfinished[negatives.indices])
        negatives = summed([negatives, rejected[labels]]).sign()
        return summed([2 * assigned[labels], -negatives]).sign().astype(np.int8).sorted_indices()

    # A part at a time, since the steps between take many times the memory of the result.
    labels = np.flatnonzero(wanted)
    parts = np.array_split(labels, 1 + hard.sum() // _EXAMPLES_AT_ONCE)
    found = stacked(map(signs, parts), len(training))
    return csr(found.indptr[offsets_of(wanted)], found.indices, found.data, len(training))
