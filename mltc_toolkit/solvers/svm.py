"""Many small linear SVMs, each on its own subset of one sparse matrix's rows.

Each SVM sees the terms rescaled by how typical they are of its positive examples, as in
Wang and Manning's NBSVM (2012). That helps labels with few examples most.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.matrices import Parts, csr, parts, stacked
from mltc_toolkit.algebra.products import row_dot, span
from mltc_toolkit.compiling import njit
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.parallel import map_threads

_PAIRS_AT_ONCE = 30_000
#: The squared scale of a term that is no more common in the positive examples than elsewhere.
_PLAIN = 0.3


@dataclass(frozen=True)
class Svms:
    """Squared hinge loss, by dual coordinate descent (Hsieh et al. 2008)."""

    #: Examples by terms.
    vectors: sparse.csr_array
    #: The share of the examples that have each term.
    commonness: np.ndarray
    #: The cost of a negative example's error. A positive one's counts double.
    cost: float
    passes: int
    #: Weights below this are not kept.
    smallest: float

    def train(self, signs: sparse.csr_array, settings: Settings) -> sparse.csr_array:
        """Labels by terms, from labels by examples: 1 if positive, -1 if negative."""
        width = self.vectors.shape[1]
        cuts = np.searchsorted(signs.indptr, np.arange(1, signs.nnz, _PAIRS_AT_ONCE))
        cuts = np.unique([0, *cuts, signs.shape[0]])
        fixed = (self.commonness, float(self.cost), self.passes, float(self.smallest))

        def train(labels: slice) -> sparse.csr_array:
            return csr(
                *_train(parts(self.vectors), parts(signs[labels]), *fixed, settings.seed), width
            )

        blocks = [sparse.csr_array((0, width), dtype=np.float32)]
        with progress("Training classifiers", signs.shape[0]) as advance:
            for block in map_threads(train, map(slice, cuts[:-1], cuts[1:]), settings):
                blocks.append(block)
                advance(block.shape[0])
        return stacked(blocks, width)


@njit(cache=True, nogil=True)
def _train(
    vectors: Parts,
    examples: Parts,
    commonness: np.ndarray,
    cost: float,
    passes: int,
    smallest: float,
    seed: int,
) -> Parts:
    (offsets, columns, _), (starts, all_rows, all_signs) = vectors, examples
    width = len(commonness)
    weights, counts = np.zeros(width, np.float32), np.zeros(width, np.float32)
    scales, seen = np.full(width, _PLAIN, np.float32), np.empty(width + 1, np.int32)
    kept_offsets = np.zeros(len(starts), np.int64)
    kept_columns, kept_weights = np.empty(width, np.int32), np.empty(width, np.float32)
    every_term, size = np.arange(width).astype(np.int32), 0
    for label in range(len(starts) - 1):
        own = slice(starts[label], starts[label + 1])
        rows, signs = all_rows[own], all_signs[own]
        positives = distinct = 0
        for example in range(len(rows)):
            if signs[example] > 0:
                positives += 1
                for entry in span(offsets, rows[example]):
                    seen[distinct] = columns[entry]
                    distinct += counts[columns[entry]] == 0
                    counts[columns[entry]] += 1
        for term in seen[:distinct]:
            ratio = (counts[term] + 1.5) / (positives * commonness[term] + 1.5)
            scales[term] += (1 - _PLAIN) * max(0, np.log(ratio))

        used = _descend(vectors, rows, signs, scales, weights, cost, passes, seed)

        for term in seen[:distinct]:
            counts[term], scales[term] = 0, _PLAIN
        if size + width >= len(kept_columns):
            kept_columns, kept_weights = _doubled(kept_columns), _doubled(kept_weights)
        # Collect and clear the weights by the shorter way: all terms, or those of the used rows.
        if len(used) * len(columns) > width * len(offsets):
            size = _collect(every_term, weights, smallest, kept_columns, kept_weights, size)
        else:
            for row in used:
                terms = columns[offsets[row] : offsets[row + 1]]
                size = _collect(terms, weights, smallest, kept_columns, kept_weights, size)
        kept_offsets[label + 1] = size
    return kept_offsets, kept_columns[:size].copy(), kept_weights[:size].copy()


@njit(cache=True, nogil=True)
def _collect(
    terms: np.ndarray,
    weights: np.ndarray,
    smallest: float,
    kept_columns: np.ndarray,
    kept_weights: np.ndarray,
    size: int,
) -> int:
    for term in terms:
        kept_columns[size], kept_weights[size] = term, weights[np.uint32(term)]
        size += abs(weights[np.uint32(term)]) >= smallest
        weights[np.uint32(term)] = 0
    return size


@njit(cache=True, nogil=True)
def _doubled(values: np.ndarray) -> np.ndarray:
    more = np.empty(2 * len(values), values.dtype)
    for at in range(len(values)):
        more[at] = values[at]
    return more


@njit(cache=True, nogil=True)
def _descend(
    vectors: Parts,
    rows: np.ndarray,
    signs: np.ndarray,
    scales: np.ndarray,
    weights: np.ndarray,
    cost: float,
    passes: int,
    seed: int,
) -> np.ndarray:
    """Fills `weights`, and returns the rows that went into them."""
    offsets, columns, values = vectors
    duals, squares = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.float32)
    active, remaining, state = np.arange(len(rows)), len(rows), seed + 1
    for sweep in range(passes):
        for at in range(remaining - 1):
            state = state * 48271 % 2147483647
            other = at + state % (remaining - at)
            active[at], active[other] = active[other], active[at]
        visited, remaining = active[:remaining], 0
        for example in visited:
            row, sign = rows[example], signs[example]
            ridge = (0.25 if sign > 0 else 0.5) / cost
            slope = sign * row_dot(vectors, row, weights) - 1 + ridge * duals[example]
            # An example well beyond the margin is not looked at again.
            if duals[example] > 0 or slope < (0.3 if sweep == 0 else 0.05):
                active[remaining] = example
                remaining += 1
            if duals[example] == 0 and slope >= 0:
                continue
            if squares[example] == 0:
                square = np.float32(0)
                for entry in span(offsets, row):
                    square += values[entry] ** 2 * scales[np.uint32(columns[entry])]
                squares[example] = square
            step = max(-duals[example], -slope / (squares[example] + ridge))
            if abs(step) > 2e-3:
                duals[example] += step
                change = np.float32(step * sign)
                for entry in span(offsets, row):
                    term = np.uint32(columns[entry])
                    weights[term] += change * values[entry] * scales[term]
    return rows[squares > 0]
