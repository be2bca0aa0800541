"""The sparse products that SciPy lacks: only some cells, or only the largest."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import Parts, csr, parts, raw_parts
from mltc_toolkit.core.algebra.prefetch import prefetch_row, prefetch_span
from mltc_toolkit.core.algebra.selection import BUFFERED, raised_floor, select_largest
from mltc_toolkit.core.compiling import njit

#: Kernels prefetch the first entries of the row that they will need this many steps later.
#: Without that, `_pair_dots` takes 1.3 times as long, and `_largest_products` 1.1 times.
_PREFETCH_DISTANCE = 3
#: The same for the short rows of names, and for dense rows: `weighted_sums` gains 1.3 times too.
_SHORT_ROWS_AHEAD = 12
_DENSE_ROWS_AHEAD = 4
_PREFETCHED_ENTRIES = 128


def pair_dots(
    left: sparse.csr_array, right: sparse.csr_array, left_rows: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    """`left[i] @ right[j]` for each (i, j). It is fastest with equal `left_rows` together."""
    left_rows = left_rows.astype(np.int64, copy=False)
    right_rows = right_rows.astype(np.int64, copy=False)
    width = max(left.shape[1], right.shape[1])
    return _pair_dots(_operand(left), _operand(right), left_rows, right_rows, width)


def joint_dots(
    lefts: Sequence[sparse.csr_array],
    right: sparse.csr_array,
    left_rows: np.ndarray,
    right_rows: np.ndarray,
) -> np.ndarray:
    """`pair_dots` for an even number of left matrices, in one walk over the right one's rows."""
    left_rows = left_rows.astype(np.int64, copy=False)
    right_rows = right_rows.astype(np.int64, copy=False)
    operands = tuple(map(parts, lefts))
    return _joint_dots(operands, parts(right), left_rows, right_rows, right.shape[1])


def pick(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`matrix[rows, columns]`, and 0 for column -1. It is fastest with equal rows together."""
    rows = rows.astype(np.int64, copy=False)
    return _pick(_operand(matrix), rows, columns.astype(np.int64, copy=False), matrix.shape[1])


def summed(matrices: Sequence[sparse.csr_array]) -> sparse.csr_array:
    """Their sum, with its rows unsorted. A matrix may have a cell twice."""
    offsets, columns, values = zip(*map(parts, matrices), strict=True)
    width = matrices[0].shape[1]
    entries = np.concatenate(columns), np.concatenate(values)
    return csr(*_summed(np.array(offsets), *entries, width), width)


def order_of(rows: np.ndarray) -> np.ndarray:
    """A stable `argsort` of row numbers, by the counting sort in SciPy's conversion to CSC."""
    offsets = np.arange(len(rows) + 1)
    one_hot = csr(offsets, rows, np.ones(len(rows), bool), rows.max(initial=0) + 1)
    return one_hot.tocsc().indices


def largest_in_rows(matrix: sparse.csr_array, k: int | np.ndarray) -> sparse.csr_array:
    """Each row's k largest values, largest first. Ties go to the higher column."""
    limits = np.array(k, np.int64, ndmin=1)
    return csr(*_largest_in_rows(parts(matrix), limits), matrix.shape[1])


def largest_products(left: sparse.csr_array, right: sparse.csr_array, k: int) -> sparse.csr_array:
    """`largest_in_rows(left @ right, k)` for positive matrices, without building the product."""
    width = right.shape[1]
    return csr(*_largest_products(parts(left), _operand(right), width, min(k, width)), width)


def _operand(matrix: sparse.csr_array) -> Parts:
    """Quantized matrices are large, so their bytes are not converted for each product."""
    return raw_parts(matrix) if matrix.data.dtype.char in "bBh" else parts(matrix)


@njit(cache=True, nogil=True, inline="always")
def span(offsets: np.ndarray, row: int) -> range:
    """A row's entries. Unsigned indices spare Numba its check for negative ones."""
    return range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))


@njit(cache=True, nogil=True, inline="always")
def prefetch_entries(matrix: Parts, row: int) -> None:
    offsets, columns, values = matrix
    start = offsets[row]
    stop = min(offsets[row + 1], start + _PREFETCHED_ENTRIES)
    prefetch_span(columns, start, stop)
    prefetch_span(values, start, stop)


@njit(cache=True, nogil=True)
def row_dot(matrix: Parts, row: int, dense: np.ndarray) -> float:
    """`matrix[row] @ dense`, in four running sums: fast, and the same on every processor."""
    offsets, columns, values = matrix
    first = second = third = fourth = np.float32(0)
    at = np.uint64(offsets[row])
    stop = np.uint64(offsets[row + 1])
    # Numba makes a float of an unsigned number plus a signed one.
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
def weighted_sums(bags: Parts, table: np.ndarray) -> np.ndarray:
    """`bags @ table`, for a table of any number type, added up in the order of the entries."""
    offsets, columns, weights = bags
    sums = np.zeros((len(offsets) - 1, table.shape[1]), np.float32)
    for bag in range(len(sums)):
        for entry in range(offsets[bag], offsets[bag + 1]):
            prefetch_row(table, columns[min(entry + _DENSE_ROWS_AHEAD, len(columns) - 1)])
            row = np.uint32(columns[entry])
            weight = weights[entry]
            for at in range(table.shape[1]):
                sums[bag, at] += weight * np.float32(table[row, at])
    return sums


@njit(cache=True, nogil=True)
def _pair_dots(
    left: Parts, right: Parts, left_rows: np.ndarray, right_rows: np.ndarray, width: int
) -> np.ndarray:
    """Scatters each left row into a dense vector once, for all its pairs in a row."""
    offsets, columns, values = left
    right_offsets, right_columns, right_values = right
    dots = np.empty(len(left_rows), np.float32)
    dense = np.zeros(width, values.dtype)
    pair = 0
    while pair < len(dots):
        row = left_rows[pair]
        prefetch_entries(left, left_rows[min(pair + _PREFETCH_DISTANCE, len(dots) - 1)])
        for entry in span(offsets, row):
            dense[np.uint32(columns[entry])] = values[entry]
        while pair < len(dots) and left_rows[pair] == row:
            prefetch_entries(right, right_rows[min(pair + _PREFETCH_DISTANCE, len(dots) - 1)])
            total = 0  # it stays a whole number if the values are such
            for entry in span(right_offsets, right_rows[pair]):
                total += right_values[entry] * dense[np.uint32(right_columns[entry])]
            dots[pair] = total
            pair += 1
        for entry in span(offsets, row):
            dense[np.uint32(columns[entry])] = 0
    return dots


@njit(cache=True, nogil=True)
def _joint_dots(
    lefts: tuple[Parts, ...],
    right: Parts,
    left_rows: np.ndarray,
    right_rows: np.ndarray,
    width: int,
) -> np.ndarray:
    right_offsets, right_columns, right_values = right
    dots = np.zeros((len(lefts), len(left_rows)), np.float32)
    dense = np.zeros((width, len(lefts)), np.float32)
    pair = 0
    while pair < len(left_rows):
        row = left_rows[pair]
        for which, (offsets, columns, values) in enumerate(lefts):
            for entry in span(offsets, row):
                dense[np.uint32(columns[entry]), which] = values[entry]
        while pair < len(left_rows) and left_rows[pair] == row:
            prefetch_entries(right, right_rows[min(pair + _SHORT_ROWS_AHEAD, len(left_rows) - 1)])
            for which in range(0, len(lefts), 2):  # two sums stay in the processor's registers
                first = second = np.float32(0)
                for entry in span(right_offsets, right_rows[pair]):
                    column = np.uint32(right_columns[entry])
                    first += right_values[entry] * dense[column, which]
                    second += right_values[entry] * dense[column, which + 1]
                dots[which, pair], dots[which + 1, pair] = first, second
            pair += 1
        for which, (offsets, columns, _) in enumerate(lefts):
            for entry in span(offsets, row):
                dense[np.uint32(columns[entry]), which] = 0
    return dots


@njit(cache=True, nogil=True)
def _pick(matrix: Parts, rows: np.ndarray, wanted: np.ndarray, width: int) -> np.ndarray:
    offsets, columns, values = matrix
    cells = np.empty(len(rows), np.float32)
    dense = np.zeros(width + 1, np.float32)  # the last cell is column -1
    pair = 0
    while pair < len(cells):
        row = rows[pair]
        for entry in span(offsets, row):
            dense[np.uint32(columns[entry])] = values[entry]
        while pair < len(cells) and rows[pair] == row:
            cells[pair] = dense[wanted[pair]]
            pair += 1
        for entry in span(offsets, row):
            dense[np.uint32(columns[entry])] = 0
    return cells


@njit(cache=True, nogil=True)
def _summed(offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, width: int) -> Parts:
    """`offsets` has a row for each matrix, whose entries follow those of the one before."""
    starts = np.zeros(offsets.shape[1], np.int64)
    sum_columns = np.empty(len(columns), np.int32)
    sums = np.zeros(len(columns), np.float32)
    places = np.full(width, -1, np.int32)
    size = 0
    for row in range(len(starts) - 1):
        first = 0
        for matrix in range(len(offsets)):
            for entry in range(first + offsets[matrix, row], first + offsets[matrix, row + 1]):
                column = np.uint32(columns[entry])
                is_new = places[column] < starts[row]
                places[column] = size if is_new else places[column]
                size += is_new
                sum_columns[places[column]] = column
                sums[places[column]] += values[entry]
            first += offsets[matrix, -1]
        starts[row + 1] = size
    return starts, sum_columns[:size], sums[:size]


@njit(cache=True, nogil=True)
def _largest_in_rows(matrix: Parts, limits: np.ndarray) -> Parts:
    """There is one limit for all the rows, or one for each."""
    offsets, columns, values = matrix
    starts = np.zeros_like(offsets)
    for row in range(len(offsets) - 1):
        limit = limits[min(row, len(limits) - 1)]
        starts[row + 1] = starts[row] + min(limit, offsets[row + 1] - offsets[row])
    best_columns = np.empty(starts[-1], np.int32)
    best_values = np.empty(starts[-1], np.float32)
    for row in range(len(offsets) - 1):
        entries = slice(offsets[row], offsets[row + 1])
        best = slice(starts[row], starts[row + 1])
        select_largest(columns[entries], values[entries], best_columns[best], best_values[best])
    return starts, best_columns, best_values


@njit(cache=True, nogil=True)
def _largest_products(left: Parts, right: Parts, width: int, k: int) -> Parts:
    """Gustavson's algorithm: each row of the product is summed in one dense accumulator."""
    offsets, columns, values = left
    right_offsets, right_columns, right_values = right
    starts = np.zeros(len(offsets), np.int64)
    best_columns = np.empty((len(offsets) - 1) * k, np.int32)
    best_values = np.empty(len(best_columns), np.float32)
    if len(best_columns) == 0:
        return starts, best_columns, best_values
    sums = np.zeros(width, np.float32)
    buffered = np.empty(BUFFERED * k, np.int32)
    buffered_sums = np.empty(BUFFERED * k, np.float32)
    for row in range(len(offsets) - 1):
        for entry in span(offsets, row):
            weight = values[entry]
            if entry + _PREFETCH_DISTANCE < len(columns):
                prefetch_entries(right, columns[np.int64(entry) + _PREFETCH_DISTANCE])
            for right_entry in span(right_offsets, columns[entry]):
                sums[np.uint32(right_columns[right_entry])] += weight * right_values[right_entry]
        # The same walk again collects the sums, and clears them.
        size = 0
        floor = np.float32(1e-30)
        for entry in span(offsets, row):
            for right_entry in span(right_offsets, columns[entry]):
                column = np.uint32(right_columns[right_entry])
                total, sums[column] = sums[column], 0
                if total >= floor:
                    buffered[np.uint64(size)], buffered_sums[np.uint64(size)] = column, total
                    size += 1
                    if size == len(buffered):
                        floor, size = raised_floor(buffered, buffered_sums, k), k
        starts[row + 1] = starts[row] + min(k, size)
        best = slice(starts[row], starts[row + 1])
        select_largest(buffered[:size], buffered_sums[:size], best_columns[best], best_values[best])
    return starts, best_columns[: starts[-1]], best_values[: starts[-1]]
