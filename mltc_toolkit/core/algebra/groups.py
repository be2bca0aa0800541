"""Array operations on ragged groups: group i is `values[offsets[i]:offsets[i + 1]]`."""

import numpy as np
from numpy.typing import ArrayLike


def offsets_of(sizes: ArrayLike) -> np.ndarray:
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))


def group_of(offsets: np.ndarray) -> np.ndarray:
    """Each value's group."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def position_in_group(offsets: np.ndarray) -> np.ndarray:
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def members_of(offsets: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the values in `groups`, in that order, and the offsets of that selection."""
    sizes = offsets[groups + 1] - offsets[groups]
    selected_offsets = offsets_of(sizes)
    indices = np.repeat(offsets[groups], sizes) + position_in_group(selected_offsets)
    return indices, selected_offsets


def reduce_groups(operation: np.ufunc, values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`operation` (np.add, np.maximum, ...) over each group. An empty group gives 0."""
    result = np.zeros((len(offsets) - 1, *values.shape[1:]), values.dtype)
    filled = np.diff(offsets) > 0
    result[filled] = operation.reduceat(values, offsets[:-1][filled], axis=0)
    return result


def rank_in_group(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each value's place in its group, from 0 for the largest. Ties keep their order."""
    ranks = np.empty(len(values), np.int64)
    order = np.lexsort((-values, group_of(offsets)))
    ranks[order] = position_in_group(offsets)
    return ranks
