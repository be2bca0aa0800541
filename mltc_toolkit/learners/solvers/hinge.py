"""The linear SVM: squared hinge loss, by dual coordinate descent (Hsieh et al. 2008)."""

from typing import NamedTuple

import numpy as np

from mltc_toolkit.core.algebra.matrices import Parts
from mltc_toolkit.core.algebra.products import row_dot, span
from mltc_toolkit.core.compiling import njit

#: Shrinking: an example that lies this far beyond the margin is not visited again.
#: The first pass asks for more, since its weights are still poor.
_FIRST_SHRINKING_GAP = 0.3
_SHRINKING_GAP = 0.05
#: A smaller change of a dual variable is not worth writing to the weights.
_SMALLEST_STEP = 2e-3


class SquaredHinge(NamedTuple):
    #: The cost of an error on a positive example, and on a negative one.
    positive_cost: float
    negative_cost: float
    passes: int
    seed: int


@njit(cache=True, nogil=True)
def descend(
    vectors: Parts,
    signs: np.ndarray,
    rows: np.ndarray,
    loss: SquaredHinge,
    weights: np.ndarray,
    duals: np.ndarray,
) -> None:
    """Trains on the `rows` of `vectors`, and improves `weights` and `duals` in place."""
    offsets, columns, values = vectors
    squared_norms = np.zeros(len(signs), np.float32)  # computed when first needed
    active = rows.copy()
    state = loss.seed + 1
    for sweep in range(loss.passes):
        state = _shuffle(active, state)
        gap = _FIRST_SHRINKING_GAP if sweep == 0 else _SHRINKING_GAP
        still_active = 0
        for row in active:
            sign = signs[row]
            ridge = 0.5 / (loss.positive_cost if sign > 0 else loss.negative_cost)
            gradient = sign * row_dot(vectors, row, weights) - 1 + ridge * duals[row]
            if duals[row] > 0 or gradient < gap:
                active[still_active] = row
                still_active += 1
            if duals[row] == 0 and gradient >= 0:
                continue
            if squared_norms[row] == 0:
                squared_norm = np.float32(0)
                for entry in span(offsets, row):
                    squared_norm += values[entry] ** 2
                squared_norms[row] = squared_norm
            # Newton's step, cut off where the dual variable would turn negative.
            step = max(-duals[row], -gradient / (squared_norms[row] + ridge))
            if abs(step) > _SMALLEST_STEP:
                duals[row] += step
                change = np.float32(step * sign)
                for entry in span(offsets, row):
                    weights[np.uint32(columns[entry])] += change * values[entry]
        active = active[:still_active]


@njit(cache=True, nogil=True)
def _shuffle(rows: np.ndarray, state: int) -> int:
    """Fisher-Yates with the MINSTD generator, whose next state it returns.

    Numba's generator is seeded for a whole thread, so a result would depend on the labels before.
    """
    for at in range(len(rows) - 1):
        state = state * 48271 % 2147483647
        other = at + np.uint32(state) % np.uint32(len(rows) - at)
        rows[at], rows[other] = rows[other], rows[at]
    return state
