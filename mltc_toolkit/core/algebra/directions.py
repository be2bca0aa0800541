"""Unit vectors in a byte a dimension, and a search for the nearest of them.

Their products are whole numbers, so a cosine is the same in any batch and on any machine.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.algebra.matrices import Parts, csr
from mltc_toolkit.core.algebra.prefetch import prefetch_row
from mltc_toolkit.core.algebra.products import largest_in_rows
from mltc_toolkit.core.compiling import njit

#: The size of a typical component. A byte then holds 4.5 standard deviations.
_COMPONENT = 28
#: With more, a product could pass 2**24, where BLAS's float32 sums stop being exact.
MAX_DIMENSIONS = 1024
_KMEANS_ROUNDS = 3
_SAMPLE_PER_CLUSTER = 40
_ROWS_AT_ONCE = 4096
#: Without prefetching, `_visit` takes 1.2 times as long.
_PREFETCH_DISTANCE = 8


def directions(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to a common length, as int8. A row of zeros stays as it is."""
    return _directions(np.ascontiguousarray(vectors, np.float32))


def cosines(
    left: np.ndarray, right: np.ndarray, left_rows: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    """Of the directions `left[i]` and `right[j]`, for each (i, j)."""
    left_rows = left_rows.astype(np.int64, copy=False)
    right_rows = right_rows.astype(np.int64, copy=False)
    return _cosines(left, right, left_rows, right_rows)


@dataclass(frozen=True, eq=False)
class InvertedFile:
    """Some rows of a matrix of directions, clustered so that a search need not visit them all.

    Cluster i has the rows `members[offsets[i]:offsets[i + 1]]`. Every search visits the rows
    before `offsets[0]`, which are in no cluster.
    """

    centres: np.ndarray
    offsets: np.ndarray
    members: np.ndarray

    @classmethod
    def build(cls, vectors: np.ndarray, rows: np.ndarray, always: int, seed: int) -> Self:
        """Leaves the first `always` of the rows out of the clusters."""
        unclustered = rows[:always]
        clustered = rows[always:]
        cluster_count = math.ceil(2 * math.sqrt(len(clustered)))
        centres = _kmeans(vectors, clustered, cluster_count, seed)
        clusters = _nearest_centres(vectors, clustered, centres)
        offsets = len(unclustered) + offsets_of(np.bincount(clusters, minlength=len(centres)))
        members = np.concatenate((unclustered, clustered[np.argsort(clusters, kind="stable")]))
        return cls(centres, offsets, members.astype(np.int32))

    def search(
        self, queries: np.ndarray, vectors: np.ndarray, biases: np.ndarray, k: int, visits: int
    ) -> sparse.csr_array:
        """Queries by rows: the k highest of cosine plus the row's bias, best first.

        Clusters are searched, the nearest first, until `visits` of their rows have been seen.
        A query of zeros finds nothing.
        """
        bounds = np.append(0, self.offsets)
        starts, places = _plan(queries, self.centres, bounds, visits)
        found = _visit(queries, vectors, biases, bounds, self.members, starts, places)
        return largest_in_rows(csr(*found, len(vectors)), k)

    def save(self) -> dict[str, Any]:
        return {"centres": self.centres, "offsets": self.offsets, "members": self.members}

    @classmethod
    def load(cls, state: dict[str, Any]) -> Self:
        return cls(state["centres"], state["offsets"], state["members"])


def _kmeans(vectors: np.ndarray, rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Spherical k-means on a sample. scikit-learn's result depends on its number of threads."""
    sample = np.random.default_rng(seed).permutation(rows)[: count * _SAMPLE_PER_CLUSTER]
    centres = vectors[sample[:count]]
    points = vectors[sample].astype(np.float32)
    ones = np.ones(len(sample), np.float32)
    for _ in range(_KMEANS_ROUNDS):
        clusters = _nearest_centres(vectors, sample, centres)
        cells = (clusters, np.arange(len(sample)))
        membership = sparse.csr_array((ones, cells), shape=(len(centres), len(sample)))
        centres = directions(membership @ points)
    return centres


def _nearest_centres(vectors: np.ndarray, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    nearest = np.empty(len(rows), np.int64)
    columns = centres.T.astype(np.float32)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        nearest[block] = (vectors[rows[block]].astype(np.float32) @ columns).argmax(axis=1)
    return nearest


@njit(cache=True, nogil=True)
def _directions(vectors: np.ndarray) -> np.ndarray:
    count, dimensions = vectors.shape
    rounded = np.empty((count, dimensions), np.int8)
    for row in range(count):
        squares = 1e-30
        for at in range(dimensions):
            squares += vectors[row, at] ** 2
        scale = np.float32(_COMPONENT * np.sqrt(dimensions / squares))
        for at in range(dimensions):
            rounded[row, at] = min(127, max(-127, np.int32(np.rint(scale * vectors[row, at]))))
    return rounded


@njit(cache=True, nogil=True, inline="always")
def cosine(query: np.ndarray, vectors: np.ndarray, row: int) -> np.float32:
    """The casts keep Numba from summing in 64 bits, which is four times as slow."""
    product = np.int32(0)
    for at in range(len(query)):
        product = np.int32(product + np.int32(query[at]) * np.int32(vectors[np.uint32(row), at]))
    return np.float32(product) / np.float32(_COMPONENT**2 * len(query))


@njit(cache=True, nogil=True, error_model="numpy")
def _cosines(
    left: np.ndarray, right: np.ndarray, left_rows: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    values = np.empty(len(left_rows), np.float32)
    for pair in range(len(values)):
        values[pair] = cosine(left[left_rows[pair]], right, right_rows[pair])
    return values


@njit(cache=True, nogil=True, error_model="numpy")
def _plan(
    queries: np.ndarray, centres: np.ndarray, bounds: np.ndarray, visits: int
) -> tuple[np.ndarray, np.ndarray]:
    """Chooses the blocks of rows that each query visits, and lays out the array of their scores.

    Block 0 has the rows in no cluster, and the others are the clusters. `starts[query]` is where
    a query's scores start, and `places[block, query]` where those for a block do, or -1.
    """
    starts = np.zeros(len(queries) + 1, np.int64)
    places = np.full((len(bounds) - 1, len(queries)), -1, np.int64)
    closeness = np.empty(len(bounds) - 1, np.float32)
    for number in range(len(queries)):
        size = 0
        closeness[0] = np.inf
        for cluster in range(len(centres)):
            closeness[cluster + 1] = cosine(queries[number], centres, cluster)
        wanted = min(bounds[-1], bounds[1] + visits) if queries[number].any() else 0
        while size < wanted:
            block = closeness.argmax()
            closeness[block] = -np.inf
            places[block, number] = starts[number] + size
            size += bounds[block + 1] - bounds[block]
        starts[number + 1] = starts[number] + size
    return starts, places


@njit(cache=True, nogil=True, error_model="numpy")
def _visit(
    queries: np.ndarray,
    vectors: np.ndarray,
    biases: np.ndarray,
    bounds: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
) -> Parts:
    """Scores a block for all its queries in one product, which BLAS makes three times as fast."""
    rows = np.empty(starts[-1], np.int32)
    scores = np.empty(starts[-1], np.float32)
    squared_length = np.float32(_COMPONENT**2 * queries.shape[1])
    for block in range(len(places)):
        block_rows = members[bounds[block] : bounds[block + 1]]
        visitors = np.flatnonzero(places[block] >= 0)
        if len(block_rows) == 0 or len(visitors) == 0:
            continue
        products = _floats(queries, visitors) @ _floats(vectors, block_rows).T
        block_biases = biases[block_rows]
        for number in range(len(visitors)):
            place = np.uint64(places[block, visitors[number]])
            for at in range(np.uint64(len(block_rows))):
                rows[place + at] = block_rows[at]
                scores[place + at] = products[number, at] / squared_length + block_biases[at]
    return starts, rows, scores


@njit(cache=True, nogil=True)
def _floats(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    floats = np.empty((len(rows), vectors.shape[1]), np.float32)
    for number in range(len(rows)):
        prefetch_row(vectors, rows[min(number + _PREFETCH_DISTANCE, len(rows) - 1)])
        row = np.uint32(rows[number])
        for at in range(vectors.shape[1]):
            floats[number, at] = vectors[row, at]
    return floats
