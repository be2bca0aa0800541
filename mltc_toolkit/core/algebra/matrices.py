"""Sparse matrices in the one layout that the compiled kernels take."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of, sizes_of

#: A CSR matrix as its three arrays: offsets, columns and values.
Parts = tuple[np.ndarray, np.ndarray, np.ndarray]
_INT32 = np.dtype(np.int32)
_FLOAT32 = np.dtype(np.float32)
_ATTRIBUTES = vars(sparse.csr_array((0, 0)))


def csr(
    offsets: np.ndarray, columns: np.ndarray, values: np.ndarray, width: int
) -> sparse.csr_array:
    """A matrix from its rows' columns and values, with 32-bit indices where they fit.

    It passes over SciPy's constructor, whose checks take longer than the work on a short text.
    """
    if columns.dtype != _INT32 or offsets.dtype != _INT32:
        index = np.int32 if len(values) < 2**31 else np.int64
        offsets, columns = offsets.astype(index, copy=False), columns.astype(index, copy=False)
    matrix = object.__new__(sparse.csr_array)
    matrix.__dict__ = _ATTRIBUTES.copy()
    matrix._shape = len(offsets) - 1, int(width)
    matrix.indptr, matrix.indices, matrix.data = offsets, columns, values
    return matrix


def empty(height: int, width: int) -> sparse.csr_array:
    return csr(np.zeros(height + 1, int), np.empty(0, int), np.empty(0, np.float32), width)


def parts(matrix: sparse.csr_array) -> Parts:
    """Offsets, columns and values in fixed types, so that a kernel is compiled only once."""
    offsets, columns, values = raw_parts(matrix)
    return offsets, columns, values if values.dtype == _FLOAT32 else values.astype(_FLOAT32)


def raw_parts(matrix: sparse.csr_array) -> Parts:
    """`parts` for a large matrix of small integers, whose values are not to be copied."""
    if matrix.indices.dtype != _INT32 or matrix.indptr.dtype != _INT32:
        matrix = with_values(matrix, matrix.data)
    return matrix.indptr, matrix.indices, matrix.data


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """The same pattern, not copied, with other values."""
    return csr(matrix.indptr, matrix.indices, values, matrix.shape[1])


def masked(matrix: sparse.csr_array, keep: np.ndarray) -> sparse.csr_array:
    """A copy with only the stored entries that a boolean mask keeps."""
    kept = csr(matrix.indptr.copy(), matrix.indices.copy(), matrix.data * keep, matrix.shape[1])
    kept.eliminate_zeros()
    return kept


def column_sizes(matrix: sparse.csr_array) -> np.ndarray:
    """Each column's number of entries. `bincount` would first copy all of them to 64 bits."""
    sizes = np.zeros(matrix.shape[1], np.int32)
    np.add.at(sizes, matrix.indices, np.int32(1))
    return sizes


def grown(matrix: sparse.csr_array, height: int, width: int) -> sparse.csr_array:
    """The matrix with empty rows and columns added."""
    offsets = np.pad(matrix.indptr, (0, height - matrix.shape[0]), "edge")
    return csr(offsets, matrix.indices, matrix.data, width)


def stacked(blocks: Iterable[sparse.csr_array], width: int) -> sparse.csr_array:
    """Blocks of rows below one another, each widened to `width`."""
    stacking = Stacking()
    for block in blocks:
        stacking.add(block)
    return stacking.finish(width)


class Stacking:
    """Builds a matrix block by block, in buffers that double when they are full.

    SciPy's vstack needs all blocks at once, whose memory the allocator then fails to give back.
    A buffer's unused end takes no memory, since it is never touched.
    """

    def __init__(self, narrowest: type = bool) -> None:
        self._lengths = [np.empty(0, np.int32)]
        self._columns = np.empty(0, np.int32)
        self._values: np.ndarray = np.empty(0, narrowest)
        self._size = 0

    def add(self, block: sparse.csr_array) -> None:
        self._lengths.append(sizes_of(block.indptr))
        self._columns = _appended(self._columns, self._size, raw_parts(block)[1])
        self._values = _appended(self._values, self._size, block.data)
        self._size += len(block.data)

    def finish(self, width: int) -> sparse.csr_array:
        for buffer in (self._columns, self._values):
            buffer.resize(self._size, refcheck=False)
        offsets = offsets_of(np.concatenate(self._lengths))
        return csr(offsets, self._columns, self._values, width)


def _appended(buffer: np.ndarray, size: int, values: np.ndarray) -> np.ndarray:
    needed = size + len(values)
    wider = np.result_type(buffer, values)
    if needed > len(buffer) or wider != buffer.dtype:
        filled, buffer = buffer[:size], np.empty(2 * needed, wider)
        buffer[:size] = filled
    buffer[size:needed] = values
    return buffer
