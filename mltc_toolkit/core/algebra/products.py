"""The sparse products that SciPy lacks: only some cells, or only the largest."""

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.algebra.matrices import Parts, csr, parts, raw_parts
from mltc_toolkit.core.algebra.prefetch import prefetch_span
from mltc_toolkit.core.compiling import njit

#: Kernels ask for the row that they need this many steps later, and for so many of its entries.
_AHEAD, _PREFETCHED = 3, 128


def pair_dots(
    left: sparse.csr_array, right: sparse.csr_array, left_rows: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    """`left[i] @ right[j]` for each (i, j). It is fastest with equal `left_rows` together."""
    rows = left_rows.astype(np.int64, copy=False), right_rows.astype(np.int64, copy=False)
    return _pair_dots(_operand(left), parts(right), *rows, max(left.shape[1], right.shape[1]))


def pick(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`matrix[rows, columns]`, without a search through the row for each cell."""
    cells = np.arange(len(columns) + 1, dtype=np.int32)
    units = cells, columns.astype(np.int32, copy=False), np.ones(len(columns), np.float32)
    pairs = rows.astype(np.int64, copy=False), np.arange(len(columns))
    return _pair_dots(_operand(matrix), units, *pairs, matrix.shape[1])


def order_of(rows: np.ndarray) -> np.ndarray:
    """An order that brings equal rows together. SciPy finds it by counting, which beats a sort."""
    cells = np.arange(len(rows) + 1)
    return csr(cells, rows, np.ones(len(rows), bool), rows.max(initial=0) + 1).tocsc().indices


def largest_in_rows(matrix: sparse.csr_array, k: int | np.ndarray) -> sparse.csr_array:
    """Each row's k largest values, largest first. Ties go to the higher column."""
    starts = offsets_of(np.minimum(k, np.diff(matrix.indptr).astype(np.int64)))
    return csr(*_largest_in_rows(parts(matrix), starts), matrix.shape[1])


def largest_products(left: sparse.csr_array, right: sparse.csr_array, k: int) -> sparse.csr_array:
    """`largest_in_rows(left @ right, k)` for positive matrices, without building the product."""
    return csr(*_largest_products(parts(left), _operand(right), right.shape[1], k), right.shape[1])


def _operand(matrix: sparse.csr_array) -> Parts:
    """Values that are kept in a byte each are many, and are not to be copied for each product."""
    return raw_parts(matrix) if matrix.dtype in (np.int8, np.uint8) else parts(matrix)


@njit(cache=True, nogil=True, inline="always")
def span(offsets: np.ndarray, row: int) -> range:
    """A row's entries. Unsigned indices spare Numba its check for negative ones."""
    return range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))


@njit(cache=True, nogil=True, inline="always")
def _prefetch_row(matrix: Parts, row: int) -> None:
    start, stop = matrix[0][row], min(matrix[0][row + 1], matrix[0][row] + _PREFETCHED)
    prefetch_span(matrix[1], start, stop)
    prefetch_span(matrix[2], start, stop)


@njit(cache=True, nogil=True)
def row_dot(matrix: Parts, row: int, dense: np.ndarray) -> float:
    """Four running sums, in a fixed order: fast, and the same on every processor."""
    offsets, columns, values = matrix
    first, second, third, fourth = np.float32(0), np.float32(0), np.float32(0), np.float32(0)
    at, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    while at + four <= stop:
        first += values[at] * dense[np.uint32(columns[at])]
        second += values[at + one] * dense[np.uint32(columns[at + one])]
        third += values[at + two] * dense[np.uint32(columns[at + two])]
        fourth += values[at + three] * dense[np.uint32(columns[at + three])]
        at += four
    for rest in range(at, stop):
        first += values[rest] * dense[np.uint32(columns[rest])]
    return float((first + second) + (third + fourth))


@njit(cache=True, nogil=True)
def _pair_dots(
    left: Parts, right: Parts, left_rows: np.ndarray, right_rows: np.ndarray, width: int
) -> np.ndarray:
    offsets, columns, values = left
    dots = np.empty(len(left_rows), np.float32)
    dense = np.zeros(width, np.float32)
    pair = 0
    while pair < len(dots):
        row = left_rows[pair]
        _prefetch_row(left, left_rows[min(pair + _AHEAD, len(dots) - 1)])
        for entry in span(offsets, row):
            dense[np.uint32(columns[entry])] = values[entry]
        while pair < len(dots) and left_rows[pair] == row:
            _prefetch_row(right, right_rows[min(pair + _AHEAD, len(dots) - 1)])
            dots[pair] = row_dot(right, right_rows[pair], dense)
            pair += 1
        for entry in span(offsets, row):
            dense[np.uint32(columns[entry])] = 0
    return dots


@njit(cache=True, nogil=True)
def _sift(heap: np.ndarray, size: int, key: int) -> None:
    """Replace the smallest key of a heap."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = key


@njit(cache=True, nogil=True)
def select_largest(
    columns: np.ndarray, values: np.ndarray, best_columns: np.ndarray, best_values: np.ndarray
) -> None:
    """Fill the `best` arrays. A key holds a value's bits, made sortable, above its column."""
    size = len(best_columns)
    bits, best_bits = values.view(np.int32), best_values.view(np.int32)
    heap = np.full(size, np.iinfo(np.int64).min, np.int64)
    for entry in range(len(columns) if size else 0):
        ordered = np.int64(bits[entry])
        key = ((ordered ^ ((ordered >> 31) & 0x7FFFFFFF)) << 32) | columns[entry]
        if key > heap[0]:
            _sift(heap, size, key)
    for last in range(size - 1, -1, -1):
        ordered = heap[0] >> 32
        best_bits[last] = ordered ^ ((ordered >> 31) & 0x7FFFFFFF)
        best_columns[last] = heap[0] & 0x7FFFFFFF
        _sift(heap, last, heap[last])


@njit(cache=True, nogil=True)
def _largest_in_rows(matrix: Parts, starts: np.ndarray) -> Parts:
    offsets, columns, values = matrix
    best_columns, best_values = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for row in range(len(offsets) - 1):
        own, best = slice(offsets[row], offsets[row + 1]), slice(starts[row], starts[row + 1])
        select_largest(columns[own], values[own], best_columns[best], best_values[best])
    return starts, best_columns, best_values


@njit(cache=True, nogil=True)
def _largest_products(left: Parts, right: Parts, width: int, k: int) -> Parts:
    (offsets, columns, values), (right_offsets, right_columns, right_values) = left, right
    starts = np.zeros(len(offsets), np.int64)
    best_columns = np.empty((len(offsets) - 1) * min(k, width), np.int32)
    best_values = np.empty(len(best_columns), np.float32)
    sums, found_sums = np.zeros(width, np.float32), np.empty(width, np.float32)
    found = np.empty(width + 1, np.int32)
    for row in range(len(offsets) - 1):
        size = np.uint64(0)
        for entry in span(offsets, row):
            weight = values[entry]
            if entry + _AHEAD < len(columns):
                _prefetch_row(right, columns[np.int64(entry) + _AHEAD])
            for other in span(right_offsets, columns[entry]):
                column = np.uint32(right_columns[other])
                found[size] = column
                size += np.uint64(sums[column] == 0)
                # The floor keeps a product that underflows from listing its column twice.
                sums[column] += max(weight * right_values[other], np.float32(1e-30))
        for at in range(size):
            found_sums[at] = sums[np.uint32(found[at])]
            sums[np.uint32(found[at])] = 0
        starts[row + 1] = starts[row] + min(k, np.int64(size))
        best = slice(starts[row], starts[row + 1])
        select_largest(found[:size], found_sums[:size], best_columns[best], best_values[best])
    return starts, best_columns[: starts[-1]], best_values[: starts[-1]]
