"""Checks arrays that come from a file. Compiled code trusts their types, shapes and indices."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

#: A length, or None for any.
Size = int | None


class UnsoundError(ValueError):
    """A value is not what its place calls for."""

    def __init__(self, value: object, cause: str) -> None:
        super().__init__(cause)
        self.value = value


class ArrayChecks:
    """Each check raises `UnsoundError`, or returns the value's length."""

    def __init__(self) -> None:
        self._checked: set[int] = set()

    def unchecked(self, tree: Any) -> list[str]:
        """The places of the arrays in nested dicts and lists that no check has seen."""
        arrays = ((place, value) for place, value in places(tree) if hasattr(value, "shape"))
        return [place for place, array in arrays if id(array) not in self._checked]

    def typed(self, array: Any, dtype: type, *shape: Size) -> int:
        """Any values of one of NumPy's types, or of a family such as `np.integer`."""
        is_array = isinstance(array, np.ndarray) and _has_type(array, dtype)
        require(is_array, array, f"is not an array of {dtype.__name__}")
        return self._shaped(array, shape)

    def hashes(self, array: Any, length: Size = None) -> int:
        return self.typed(array, np.uint64, length)

    def floats(self, array: Any, *shape: Size) -> int:
        length = self.typed(array, np.floating, *shape)
        require(np.isfinite(array).all(), array, "holds a number that is not finite")
        return length

    def indices(self, array: Any, length: Size, *, below: int, lowest: int = 0) -> int:
        length = self.typed(array, np.integer, length)
        in_range = not length or (lowest <= array.min() and array.max() < below)
        require(in_range, array, "holds an index that is out of range")
        return length

    def counts(self, array: Any, length: Size, *, most: int) -> int:
        return self.indices(array, length, below=most + 1)

    def offsets(
        self, array: Any, groups: Size, *, end: int, start: Size = 0, smallest: int = 0
    ) -> int:
        """The bounds of groups with at least `smallest` members each. Returns their number."""
        length = self.counts(array, None if groups is None else groups + 1, most=end)
        require(
            length and array[-1] == end and start in (None, array[0]), array, "has wrong bounds"
        )
        require((np.diff(array.astype(np.int64)) >= smallest).all(), array, "is not in order")
        return length - 1

    def matrix(self, matrix: Any, rows: Size, columns: Size) -> int:
        """A sparse one. Its indices were checked against its own shape when it was read."""
        require(isinstance(matrix, sparse.csr_array), matrix, "is not a sparse matrix")
        is_finite = matrix.dtype.kind != "f" or np.isfinite(matrix.data).all()
        require(is_finite, matrix, "holds a number that is not finite")
        return self._shaped(matrix, (rows, columns))

    def texts(self, texts: Any, length: Size = None) -> int:
        are_texts = isinstance(texts, list) and set(map(type, texts)) <= {str}
        require(are_texts and length in (None, len(texts)), texts, "is not a whole list of texts")
        return len(texts)

    def sparse_parts(self, offsets: Any, columns: Any, values: Any, width: Any) -> None:
        """The arrays of a matrix in compressed sparse rows."""
        require(isinstance(width, int) and 0 <= width < 2**31, width, "is not a width")
        entries = self.indices(columns, None, below=width)
        self.offsets(offsets, None, end=entries)
        is_real = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
        require(is_real, values, "is not an array of numbers")
        self.typed(values, np.generic, entries)

    def _shaped(self, array: Any, shape: Sequence[Size]) -> int:
        sizes = zip(shape, array.shape, strict=False)
        fits = array.ndim == len(shape) and all(size in (None, found) for size, found in sizes)
        require(fits, array, f"has the wrong shape, {array.shape}")
        self._checked.add(id(array))
        return array.shape[0]


def require(is_sound: Any, value: object, cause: str) -> None:
    if not is_sound:
        raise UnsoundError(value, cause)


def places(tree: Any, place: str = "") -> Iterator[tuple[str, Any]]:
    """Every value in nested dicts and lists, with its path. Lists of plain values count as one."""
    yield place, tree
    branches: Any = ()
    if isinstance(tree, dict):
        branches = tree.items()
    elif isinstance(tree, list) and tree and not isinstance(tree[0], str | int | float):
        branches = enumerate(tree)
    for key, branch in branches:
        yield from places(branch, f"{place}.{key}" if place else str(key))


def _has_type(array: np.ndarray, dtype: type) -> bool:
    """Numba knows neither the other byte order nor floats of other sizes."""
    is_usual = array.dtype.isnative and array.dtype.char not in "eg"
    return is_usual and np.issubdtype(array.dtype, dtype)
