"""The general F-measure maximiser (GFM): the label set with the highest expected F1."""

import numpy as np
from numpy.typing import ArrayLike


def gfm(
    q: np.ndarray, sizes: ArrayLike, empty: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's best set, as a boolean mask over the labels, and its expected F1.

    `q[d, l, i]` is the probability that document d's true set holds label l and has `sizes[i]`
    labels. `empty` is the probability that the true set is empty, for all documents or for each;
    a negative value rules the empty set out. The answer is exact, with no cap on its size.
    Ties go to the smaller set, and then to the earlier label.
    """
    documents, labels, _ = q.shape
    true_sizes = np.asarray(sizes, np.float64)
    chosen = np.zeros((documents, labels), bool)
    best = np.full(documents, empty, np.float64)
    open_rows = np.arange(documents)
    for k in range(1, labels + 1):
        gains = q @ (2 / (true_sizes + k)).astype(q.dtype)
        top = np.sort(gains, axis=1)[:, -k:]
        expected = top.sum(axis=1)
        better = expected > best[open_rows]
        best[open_rows[better]] = expected[better]
        chosen[open_rows[better]] = _first_largest(gains[better], top[better, :1], k)
        # Every gain shrinks as k grows, so no larger set can beat the sum of them all.
        undecided = gains.sum(axis=1) > best[open_rows]
        if not undecided.any():
            break
        if not undecided.all():
            open_rows = open_rows[undecided]
            q = q[undecided]
    return chosen, best


def _first_largest(gains: np.ndarray, kth: np.ndarray, k: int) -> np.ndarray:
    """A mask of each row's k largest values, given the smallest of them."""
    above = gains > kth
    tied = gains == kth
    places_left = k - above.sum(axis=1, keepdims=True)
    return above | (tied & (tied.cumsum(axis=1) <= places_left))
