"""Unit vectors in a byte a dimension, and a search for the nearest of them.

Their products are whole numbers, so a cosine is the same in any batch and on any machine.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.algebra.matrices import Parts, csr, parts
from mltc_toolkit.core.algebra.prefetch import prefetch_row
from mltc_toolkit.core.algebra.products import weighted_sums
from mltc_toolkit.core.algebra.selection import BUFFERED, raised_floor, select_largest
from mltc_toolkit.core.compiling import njit

#: The size of a typical component. A byte then holds 4.5 standard deviations.
_COMPONENT = 28
#: With more, a product could pass 2**24, where BLAS's float32 sums stop being exact.
MAX_DIMENSIONS = 1024
_KMEANS_ROUNDS = 3
_SAMPLE_PER_CLUSTER = 40
_ROWS_AT_ONCE = 4096
#: A search visits no more clusters than these, however small they are.
_MOST_CLUSTERS = 128
#: From so many queries on, BLAS makes up for turning the rows into floats.
_WORTH_FLOATS = 4
#: Without prefetching, `_visit` takes 1.2 times as long.
_PREFETCH_DISTANCE = 8


def directions(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to a common length, as int8. A row of zeros stays as it is."""
    return _directions(np.ascontiguousarray(vectors, np.float32))


def mean_directions(weights: sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
    """The directions of `weights @ vectors`."""
    offsets, rows, values = parts(weights)
    return directions(weighted_sums((offsets.astype(np.int64), rows, values), vectors))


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
        bounds = np.concatenate(([0], self.offsets))
        is_visited = _plan(queries, self.centres, bounds, visits)
        k = max(1, min(k, len(self.members)))
        return csr(
            *_visit(queries, vectors, biases, bounds, self.members, is_visited, k), len(vectors)
        )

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
    return _product(query, vectors, row) / np.float32(_COMPONENT**2 * len(query))


@njit(cache=True, nogil=True)
def _product(query: np.ndarray, vectors: np.ndarray, row: int) -> np.float32:
    """The casts keep Numba from summing in 64 bits, which is four times as slow."""
    product = np.int32(0)
    for at in range(len(query)):
        product = np.int32(product + np.int32(query[at]) * np.int32(vectors[np.uint32(row), at]))
    return np.float32(product)


@njit(cache=True, nogil=True, error_model="numpy")
def _cosines(
    left: np.ndarray, right: np.ndarray, left_rows: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    values = np.empty(len(left_rows), np.float32)
    for pair in range(len(values)):
        values[pair] = cosine(left[left_rows[pair]], right, right_rows[pair])
    return values


@njit(cache=True, nogil=True, error_model="numpy")
def _plan(queries: np.ndarray, centres: np.ndarray, bounds: np.ndarray, visits: int) -> np.ndarray:
    """Blocks of rows by queries: whether the query visits the block.

    Block 0 has the rows in no cluster, and the others are the clusters.
    """
    is_visited = np.zeros((len(bounds) - 1, len(queries)), np.bool_)
    blocks = np.arange(1, len(bounds) - 1).astype(np.int32)
    closeness = _products(queries, np.arange(len(queries)), centres, blocks - np.int32(1))
    nearest = np.empty(min(len(blocks), _MOST_CLUSTERS), np.int32)
    for query in range(len(queries)):
        if not queries[query].any():
            continue
        select_largest(blocks, closeness[query], nearest, closeness[query, : len(nearest)])
        is_visited[0, query] = True
        seen = 0
        for block in nearest:
            is_visited[block, query] = seen < visits
            seen += bounds[block + 1] - bounds[block]
    return is_visited


@njit(cache=True, nogil=True, error_model="numpy")
def _visit(
    queries: np.ndarray,
    vectors: np.ndarray,
    biases: np.ndarray,
    bounds: np.ndarray,
    members: np.ndarray,
    is_visited: np.ndarray,
    k: int,
) -> Parts:
    """Scores a block for all its queries at once."""
    rows = np.empty((len(queries), BUFFERED * k), np.int32)
    scores = np.empty((len(queries), BUFFERED * k), np.float32)
    sizes = np.zeros(len(queries), np.int64)
    floors = np.full(len(queries), -np.inf, np.float32)
    squared_length = np.float32(_COMPONENT**2 * queries.shape[1])
    for block in range(len(is_visited)):
        block_rows = members[bounds[block] : bounds[block + 1]]
        visitors = np.flatnonzero(is_visited[block])
        if len(visitors) == 0:
            continue
        products = _products(queries, visitors, vectors, block_rows)
        block_biases = biases[block_rows]
        for number, query in enumerate(visitors):
            for at in range(len(block_rows)):
                products[number, at] = products[number, at] / squared_length + block_biases[at]
            size, floor = sizes[query], floors[query]
            for at in range(len(block_rows)):
                if products[number, at] >= floor:
                    rows[query, size], scores[query, size] = block_rows[at], products[number, at]
                    size += 1
                    if size == BUFFERED * k:
                        floor, size = raised_floor(rows[query], scores[query], k), k
            sizes[query], floors[query] = size, floor

    starts = np.zeros(len(queries) + 1, np.int64)
    best_rows = np.empty(k * len(queries), np.int32)
    best_scores = np.empty(k * len(queries), np.float32)
    for query, size in enumerate(sizes):
        starts[query + 1] = starts[query] + min(k, size)
        best = slice(starts[query], starts[query + 1])
        select_largest(rows[query, :size], scores[query, :size], best_rows[best], best_scores[best])
    return starts, best_rows[: starts[-1]], best_scores[: starts[-1]]


@njit(cache=True, nogil=True)
def all_cosines(
    left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    """Of each of some directions with each of some others."""
    return _products(left, left_rows, right, right_rows) / np.float32(_COMPONENT**2 * left.shape[1])


@njit(cache=True, nogil=True)
def _products(
    left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    """The products of some rows with some others."""
    if len(left_rows) >= _WORTH_FLOATS and len(right_rows) > 0:
        return _floats(left, left_rows) @ _floats(right, right_rows).T
    products = np.empty((len(left_rows), len(right_rows)), np.float32)
    for at in range(len(right_rows)):
        prefetch_row(right, right_rows[min(at + _PREFETCH_DISTANCE, len(right_rows) - 1)])
        for number in range(len(left_rows)):
            products[number, at] = _product(left[left_rows[number]], right, right_rows[at])
    return products


@njit(cache=True, nogil=True)
def _floats(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    floats = np.empty((len(rows), vectors.shape[1]), np.float32)
    for number in range(len(rows)):
        prefetch_row(vectors, rows[min(number + _PREFETCH_DISTANCE, len(rows) - 1)])
        row = np.uint32(rows[number])
        for at in range(vectors.shape[1]):
            floats[number, at] = vectors[row, at]
    return floats
