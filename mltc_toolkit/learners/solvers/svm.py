"""Many small linear SVMs, each on its own rows and columns of one sparse matrix.

A label's examples are copied into a small matrix of only the terms that it needs, which the solver
then finds in the processor's cache. Those terms are rescaled by how typical they are of the
positive examples, as in Wang and Manning's NBSVM (2012). That helps labels with few examples most.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.algebra.matrices import Parts, csr, parts, raw_parts
from mltc_toolkit.core.algebra.prefetch import prefetch_span
from mltc_toolkit.core.algebra.products import span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers.hinge import SquaredHinge, descend

#: The value of 1 in `Svms.vectors`, which holds 16-bit whole numbers.
ONE = 2**16 - 1
_EXAMPLES_AT_ONCE = 100_000
#: The squared scale of a term that is no more common in the positive examples than elsewhere.
_NEUTRAL_SQUARED_SCALE = 0.3
#: Added to a term's count among the positive examples, and to the count expected by chance.
_SMOOTHING = 1.5
#: Labels with more positive examples than this are few and often predicted, so they are pruned
#: less: their smallest weight is divided by `_FREQUENT_LABEL_DIVISOR`.
_FREQUENT_LABEL = 50
_FREQUENT_LABEL_DIVISOR = 3
#: Without prefetching, `_train` takes 1.25 times as long.
_PREFETCH_DISTANCE = 3


class Solver(NamedTuple):
    #: The cost of a negative example's error. A positive one's counts double.
    cost: float
    passes: int
    #: Weights below this are pruned.
    smallest: float
    #: Every label has the first so many terms.
    shared_terms: int
    #: And at most so many of its positive examples' terms, the most typical ones.
    own_terms: int
    seed: int


class _Scratch(NamedTuple):
    """Arrays that all the labels of a batch use in turn."""

    #: For each term: the number of positive examples that have it.
    counts: np.ndarray
    #: For each term: its column in the label's small matrix.
    places: np.ndarray
    #: A bit for each term, set if the label uses it. It is small enough to stay in the cache.
    bitset: np.ndarray
    #: Room for the entries of the label's small matrix.
    columns: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Svms:
    #: Examples by terms.
    vectors: sparse.csr_array
    #: The share of the examples that have each term.
    commonness: np.ndarray
    solver: Solver

    def train(self, signs: sparse.csr_array, settings: Settings) -> Iterator[sparse.csr_array]:
        """Blocks of labels by terms, from labels by examples: 1 if positive, -1 if negative."""
        cuts = np.searchsorted(signs.indptr, np.arange(1, signs.nnz, _EXAMPLES_AT_ONCE))
        bounds = np.unique([0, *cuts, signs.shape[0]])
        batches = (signs[start:stop] for start, stop in pairwise(bounds))
        with progress("Training classifiers", signs.nnz) as advance:
            for block, examples in map_batches(self._train_batch, batches, settings):
                yield block
                advance(examples)

    def _train_batch(self, signs: sparse.csr_array) -> tuple[sparse.csr_array, int]:
        starts = self.vectors.indptr
        width = self.vectors.shape[1]
        example_sizes = (starts[signs.indices + 1] - starts[signs.indices]).astype(np.int64)
        label_sizes = reduce_groups(np.add, example_sizes, signs.indptr)
        capacity = label_sizes.max(initial=0) + 1
        scratch = _Scratch(
            counts=np.zeros(width, np.int32),
            places=np.zeros(width, np.int32),
            bitset=np.zeros(width // 64 + 1, np.uint64),
            columns=np.empty(capacity, np.int32),
            values=np.empty(capacity, np.float32),
        )
        vectors = raw_parts(self.vectors)
        weights = _train(vectors, parts(signs), self.commonness, self.solver, scratch)
        return csr(*weights, width), signs.nnz


# These kernels filter without a branch, which the processor would often mispredict: they write
# every entry to the next free place, and advance that place only for an entry that is kept.


@njit(cache=True, nogil=True)
def _train(
    vectors: Parts, examples: Parts, commonness: np.ndarray, solver: Solver, scratch: _Scratch
) -> Parts:
    starts, all_rows, all_signs = examples
    loss = SquaredHinge(2.0 * solver.cost, 1.0 * solver.cost, solver.passes, solver.seed)
    capacity = min(len(commonness), solver.shared_terms + solver.own_terms) + 1
    offsets = np.zeros(len(starts), np.int64)
    columns = np.empty(capacity, np.int32)
    values = np.empty(capacity, np.float32)
    size = 0
    for label in range(len(starts) - 1):
        rows = all_rows[starts[label] : starts[label + 1]]
        signs = all_signs[starts[label] : starts[label + 1]]
        if len(rows):
            positives = rows[signs > 0]
            terms, scales = _choose_terms(vectors, positives, commonness, solver, scratch)
            small = _gather(vectors, rows, terms, scales / np.float32(ONE), scratch)
            weights = np.zeros(len(terms), np.float32)
            duals = np.zeros(len(rows), np.float32)
            descend(small, signs, np.arange(len(rows)), loss, weights, duals)

            if size + len(terms) >= len(columns):
                columns = _doubled(columns)
                values = _doubled(values)
            smallest = solver.smallest
            if len(positives) > _FREQUENT_LABEL:
                smallest /= _FREQUENT_LABEL_DIVISOR
            for at in range(len(terms)):
                columns[size] = terms[at]
                values[size] = weights[at] * scales[at]
                size += abs(values[size]) >= smallest
        offsets[label + 1] = size
    return offsets, columns[:size].copy(), values[:size].copy()


@njit(cache=True, nogil=True)
def _choose_terms(
    vectors: Parts, positives: np.ndarray, commonness: np.ndarray, solver: Solver, scratch: _Scratch
) -> tuple[np.ndarray, np.ndarray]:
    """A label's terms, and their scales."""
    offsets, columns, _ = vectors
    counts = scratch.counts
    shared = min(solver.shared_terms, len(commonness))
    found = scratch.columns  # the positive examples' distinct terms that are not shared
    found_count = 0
    for row in positives:
        for entry in span(offsets, row):
            term = np.uint32(columns[entry])
            found[found_count] = term
            found_count += (counts[term] == 0) & (term >= shared)
            counts[term] += 1

    terms = np.empty(shared + found_count, np.int32)
    scales = np.empty(len(terms), np.float32)
    merits = np.empty(len(terms), np.float32)
    for at in range(len(terms)):
        term = at if at < shared else found[at - shared]
        expected = len(positives) * commonness[term]
        ratio = (counts[term] + _SMOOTHING) / (expected + _SMOOTHING)
        log_ratio = np.log(ratio) if ratio > 1 else 0.0
        terms[at] = term
        scales[at] = np.sqrt(_NEUTRAL_SQUARED_SCALE + (1 - _NEUTRAL_SQUARED_SCALE) * log_ratio)
        merits[at] = np.inf if at < shared else counts[term] * (0.1 + log_ratio)
        counts[term] = 0
    if found_count <= solver.own_terms:
        return terms, scales
    best = np.argsort(-merits, kind="mergesort")[: shared + solver.own_terms]
    return terms[best], scales[best]


@njit(cache=True, nogil=True)
def _gather(
    vectors: Parts, rows: np.ndarray, terms: np.ndarray, scales: np.ndarray, scratch: _Scratch
) -> Parts:
    """The submatrix of some rows and terms, with each term scaled."""
    offsets, columns, values = vectors
    _, places, bitset, small_columns, small_values = scratch
    for at in range(len(terms)):
        term = np.uint32(terms[at])
        places[term] = at
        bitset[term >> np.uint32(6)] |= np.uint64(1) << np.uint64(term & np.uint32(63))

    small_offsets = np.zeros(len(rows) + 1, np.int64)
    size = np.uint64(0)
    for example in range(len(rows)):
        upcoming = rows[min(example + _PREFETCH_DISTANCE, len(rows) - 1)]
        prefetch_span(columns, offsets[upcoming], offsets[upcoming + 1])
        prefetch_span(values, offsets[upcoming], offsets[upcoming + 1])
        # First note which of the row's entries are kept, and then look up only those.
        first_kept = size
        row_start = np.uint64(offsets[rows[example]])
        for entry in span(offsets, rows[example]):
            small_columns[size] = entry - row_start
            size += _bit(bitset, np.uint32(columns[entry]))
        for kept in range(first_kept, size):
            entry = row_start + np.uint32(small_columns[kept])
            place = np.uint32(places[np.uint32(columns[entry])])
            small_columns[kept] = place
            small_values[kept] = values[entry] * scales[place]
        small_offsets[example + 1] = size

    for term in terms:
        bitset[term >> 6] = 0
    return small_offsets, small_columns, small_values


@njit(cache=True, nogil=True, inline="always")
def _bit(bitset: np.ndarray, number: np.uint32) -> np.uint64:
    word = bitset[number >> np.uint32(6)]
    return (word >> np.uint64(number & np.uint32(63))) & np.uint64(1)


@njit(cache=True, nogil=True)
def _doubled(values: np.ndarray) -> np.ndarray:
    """A copy with twice the room. Numba compiles this loop far faster than a slice's assignment."""
    larger = np.empty(2 * len(values), values.dtype)
    for at in range(len(values)):
        larger[at] = values[at]
    return larger
