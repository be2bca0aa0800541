"""Array operations on ragged groups: group i is `values[offsets[i]:offsets[i + 1]]`."""

import numpy as np
from numpy.typing import ArrayLike


def offsets_of(sizes: ArrayLike) -> np.ndarray:
    sizes = np.asarray(sizes, np.int64)
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=offsets[1:])
    return offsets


def sizes_of(offsets: np.ndarray) -> np.ndarray:
    """`np.diff`, in a third of its time for a short array."""
    return offsets[1:] - offsets[:-1]


def group_of(offsets: np.ndarray) -> np.ndarray:
    """Each value's group."""
    return np.arange(len(offsets) - 1).repeat(sizes_of(offsets))


def position_in_group(offsets: np.ndarray) -> np.ndarray:
    return np.arange(offsets[-1]) - offsets[:-1].repeat(sizes_of(offsets))


def members_of(offsets: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the values in `groups`, in that order, and the offsets of that selection."""
    starts = offsets[groups]
    sizes = offsets[groups + 1] - starts
    selected = offsets_of(sizes)
    return (starts - selected[:-1]).repeat(sizes) + np.arange(selected[-1]), selected


def reduce_groups(operation: np.ufunc, values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`operation` (np.add, np.maximum, ...) over each group. An empty group gives 0."""
    result = np.zeros((len(offsets) - 1, *values.shape[1:]), values.dtype)
    filled = offsets[1:] > offsets[:-1]
    result[filled] = operation.reduceat(values, offsets[:-1][filled], axis=0)
    return result
