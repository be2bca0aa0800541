"""Sparse matrices in the one layout that the compiled kernels take."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of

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
    """Builds a matrix block by block, in buffers that grow in place.

    SciPy's vstack needs all blocks at once, whose memory the allocator then fails to give back.
    """

    def __init__(self, narrowest: type = bool) -> None:
        self._lengths = bytearray()
        self._columns = bytearray()
        self._values = bytearray()
        self._type: np.dtype = np.dtype(narrowest)

    def add(self, block: sparse.csr_array) -> None:
        wider = np.result_type(self._type, block.dtype)
        if wider != self._type:
            widened = np.frombuffer(self._values, self._type).astype(wider)
            self._values = bytearray(widened.data)
            self._type = wider
        self._lengths += np.diff(block.indptr).astype(np.int64).data
        self._columns += np.ascontiguousarray(block.indices, np.int32).data
        self._values += np.ascontiguousarray(block.data, self._type).data

    def finish(self, width: int) -> sparse.csr_array:
        offsets = offsets_of(np.frombuffer(self._lengths, np.int64))
        columns = np.frombuffer(self._columns, np.int32)
        return csr(offsets, columns, np.frombuffer(self._values, self._type), width)
