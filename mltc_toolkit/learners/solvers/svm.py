"""Many small linear SVMs, each on its own rows and columns of one sparse matrix.

A label's examples are copied into a small matrix of only the terms that it needs, which the solver
then finds in the processor's cache. Those terms are rescaled by how typical they are of the
positive examples, as in Wang and Manning's NBSVM (2012). That helps labels with few examples most.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.algebra.matrices import Parts, Stacking, csr, parts, raw_parts
from mltc_toolkit.core.algebra.prefetch import prefetch_span
from mltc_toolkit.core.algebra.products import row_dot, span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings

#: The value of 1 in `Svms.vectors`, which holds 16-bit whole numbers.
ONE = 2**16 - 1
_EXAMPLES_AT_ONCE = 100_000
#: The squared scale of a term that is no more common in the positive examples than elsewhere.
_PLAIN = 0.3
#: Added to a term's count among the positive examples, and to the count expected by chance.
_SMOOTHING = 1.5
#: Labels with more positive examples are few and often at stake, so they keep finer weights.
_FREQUENT, _FINER = 50, 3


class Solver(NamedTuple):
    """Squared hinge loss, by dual coordinate descent (Hsieh et al. 2008)."""

    #: The cost of a negative example's error. A positive one's counts double.
    cost: float
    passes: int
    #: Weights below this are not kept, but for a frequent label.
    smallest: float
    #: Every label has the first so many terms.
    shared_terms: int
    #: And at most so many of its positive examples' terms, the most typical ones.
    own_terms: int
    seed: int


class _Scratch(NamedTuple):
    """Arrays that all the labels of a batch use in turn."""

    #: For each term: its positive examples, its place among the label's terms, and a bit if any.
    counts: np.ndarray
    places: np.ndarray
    members: np.ndarray
    #: Room for the entries of one label's examples.
    columns: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Svms:
    #: Examples by terms.
    vectors: sparse.csr_array
    #: The share of the examples that have each term.
    commonness: np.ndarray
    solver: Solver

    def train(self, signs: sparse.csr_array, settings: Settings) -> sparse.csr_array:
        """Labels by terms, from labels by examples: 1 if positive, -1 if negative."""
        cuts = np.searchsorted(signs.indptr, np.arange(1, signs.nnz, _EXAMPLES_AT_ONCE))
        batches = (signs[a:b] for a, b in pairwise(np.unique([0, *cuts, signs.shape[0]])))
        weights = Stacking(np.float32)
        with progress("Training classifiers", signs.nnz) as advance:
            for block, examples in map_batches(self._train_batch, batches, settings):
                weights.add(block)
                advance(examples)
        return weights.finish(self.vectors.shape[1])

    def _train_batch(self, signs: sparse.csr_array) -> tuple[sparse.csr_array, int]:
        starts, width = self.vectors.indptr, self.vectors.shape[1]
        lengths = (starts[signs.indices + 1] - starts[signs.indices]).astype(np.int64)
        room = reduce_groups(np.add, lengths, signs.indptr).max(initial=0) + 1
        scratch = _Scratch(
            counts=np.zeros(width, np.int32),
            places=np.zeros(width, np.int32),
            members=np.zeros(width // 64 + 1, np.uint64),
            columns=np.empty(room, np.int32),
            values=np.empty(room, np.float32),
        )
        found = _train(raw_parts(self.vectors), parts(signs), self.commonness, self.solver, scratch)
        return csr(*found, width), signs.nnz


@njit(cache=True, nogil=True)
def _train(
    vectors: Parts, examples: Parts, commonness: np.ndarray, solver: Solver, scratch: _Scratch
) -> Parts:
    starts, all_rows, all_signs = examples
    offsets, size = np.zeros(len(starts), np.int64), 0
    room = min(len(commonness), solver.shared_terms + solver.own_terms) + 1
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    for label in range(len(starts) - 1):
        own = slice(starts[label], starts[label + 1])
        rows, signs = all_rows[own], all_signs[own]
        if len(rows):
            terms, scales = _choose_terms(vectors, rows[signs > 0], commonness, solver, scratch)
            small = _gather(vectors, rows, terms, scales / np.float32(ONE), scratch)
            weights = _descend(small, signs, len(terms), solver)
            if size + len(terms) >= len(columns):
                columns, values = _doubled(columns), _doubled(values)
            smallest = solver.smallest / (_FINER if (signs > 0).sum() > _FREQUENT else 1)
            for at in range(len(terms)):
                columns[size], values[size] = terms[at], weights[at] * scales[at]
                size += abs(values[size]) >= smallest
        offsets[label + 1] = size
    return offsets, columns[:size].copy(), values[:size].copy()


@njit(cache=True, nogil=True)
def _choose_terms(
    vectors: Parts, positives: np.ndarray, commonness: np.ndarray, solver: Solver, scratch: _Scratch
) -> tuple[np.ndarray, np.ndarray]:
    """A label's terms, and their scales."""
    (offsets, columns, _), counts, seen = vectors, scratch.counts, scratch.columns
    shared, most, distinct = min(solver.shared_terms, len(commonness)), solver.own_terms, 0
    for row in positives:
        for entry in span(offsets, row):
            term = np.uint32(columns[entry])
            seen[distinct] = term
            distinct += (counts[term] == 0) & (term >= shared)
            counts[term] += 1
    terms = np.empty(shared + distinct, np.int32)
    scales, merits = np.empty(len(terms), np.float32), np.empty(len(terms), np.float32)
    for at in range(len(terms)):
        term = terms[at] = at if at < shared else seen[at - shared]
        ratio = (counts[term] + _SMOOTHING) / (len(positives) * commonness[term] + _SMOOTHING)
        typical = np.log(ratio) if ratio > 1 else 0.0
        scales[at] = np.sqrt(_PLAIN + (1 - _PLAIN) * typical)
        merits[at] = np.inf if at < shared else counts[term] * (0.1 + typical)
        counts[term] = 0
    if distinct <= most:
        return terms, scales
    best = np.argsort(-merits, kind="mergesort")[: shared + most]
    return terms[best], scales[best]


@njit(cache=True, nogil=True)
def _gather(
    vectors: Parts, rows: np.ndarray, terms: np.ndarray, scales: np.ndarray, scratch: _Scratch
) -> Parts:
    """Some rows and terms as a matrix of their own. No step branches on a term."""
    (offsets, columns, values), (_, places, members, small_columns, small_values) = vectors, scratch
    one, six, mask = np.uint64(1), np.uint32(6), np.uint32(63)
    for at in range(len(terms)):
        term = np.uint32(terms[at])
        places[term] = at
        members[term >> six] |= one << np.uint64(term & mask)
    starts, size = np.zeros(len(rows) + 1, np.int64), np.uint64(0)
    for example in range(len(rows)):
        coming = rows[min(example + 3, len(rows) - 1)]
        prefetch_span(columns, offsets[coming], offsets[coming + 1])
        prefetch_span(values, offsets[coming], offsets[coming + 1])
        first, start = size, np.uint64(offsets[rows[example]])
        for entry in span(offsets, rows[example]):
            term = np.uint32(columns[entry])
            small_columns[size] = entry - start
            size += (members[term >> six] >> np.uint64(term & mask)) & one
        for kept in range(first, size):
            entry = start + np.uint32(small_columns[kept])
            place = np.uint32(places[np.uint32(columns[entry])])
            small_columns[kept], small_values[kept] = place, values[entry] * scales[place]
        starts[example + 1] = size
    for term in terms:
        members[term >> 6] = 0
    return starts, small_columns, small_values


@njit(cache=True, nogil=True)
def _doubled(values: np.ndarray) -> np.ndarray:
    more = np.empty(2 * len(values), values.dtype)
    for at in range(len(values)):
        more[at] = values[at]
    return more


@njit(cache=True, nogil=True)
def _descend(vectors: Parts, signs: np.ndarray, width: int, solver: Solver) -> np.ndarray:
    offsets, columns, values = vectors
    weights = np.zeros(width, np.float32)
    duals, squares = np.zeros(len(signs), np.float32), np.zeros(len(signs), np.float32)
    active, remaining, state = np.arange(len(signs)), len(signs), solver.seed + 1
    for sweep in range(solver.passes):
        for at in range(remaining - 1):
            state = state * 48271 % 2147483647
            other = at + np.uint32(state) % np.uint32(remaining - at)
            active[at], active[other] = active[other], active[at]
        visited, remaining = active[:remaining], 0
        for row in visited:
            sign = signs[row]
            ridge = (0.25 if sign > 0 else 0.5) / solver.cost
            slope = sign * row_dot(vectors, row, weights) - 1 + ridge * duals[row]
            # An example well beyond the margin is not looked at again.
            if duals[row] > 0 or slope < (0.3 if sweep == 0 else 0.05):
                active[remaining] = row
                remaining += 1
            if duals[row] == 0 and slope >= 0:
                continue
            if squares[row] == 0:
                square = np.float32(0)
                for entry in span(offsets, row):
                    square += values[entry] ** 2
                squares[row] = square
            step = max(-duals[row], -slope / (squares[row] + ridge))
            if abs(step) > 2e-3:
                duals[row] += step
                change = np.float32(step * sign)
                for entry in span(offsets, row):
                    weights[np.uint32(columns[entry])] += change * values[entry]
    return weights
