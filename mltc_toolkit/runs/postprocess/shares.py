"""Puts any system's scores, whatever their range or sign, on one scale."""

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.run import Run


def leading_shares(run: Run, depth: int | None) -> np.ndarray:
    """Each pair's share of its document's first `depth` scores, measured from the next score.

    Where there is no next score, they are measured from 0, or from the lowest if it is negative.
    A document's shares sum to 1, unless they are all 0.
    """
    # Scaling first keeps the differences and sums of huge scores finite.
    scores = _divided(run, run.scores, np.maximum)
    floors = reduce_groups(np.minimum, scores, run.offsets).clip(max=0)
    if depth is not None:
        deeper = run.sizes > depth
        floors[deeper] = scores[run.offsets[:-1][deeper] + depth]
    return _divided(run, (scores - floors[run.rows]).clip(min=0), np.add)


def _divided(run: Run, values: np.ndarray, operation: np.ufunc) -> np.ndarray:
    divisors = reduce_groups(operation, np.abs(values), run.offsets)
    return values / np.where(divisors > 0, divisors, 1)[run.rows]


def padded(run: Run, values: np.ndarray, width: int) -> np.ndarray:
    """The pairs' values as a matrix of documents by the first `width` ranks, filled up with 0."""
    matrix = np.zeros((len(run), width), values.dtype)
    inside = run.ranks < width
    matrix[run.rows[inside], run.ranks[inside]] = values[inside]
    return matrix
