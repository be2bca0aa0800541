"""The elastic net's inner loop. It imports Numba, so import it only where it is called."""

import numpy as np

from mltc_toolkit.core.compiling import njit

#: Outputs that are solved side by side. A constant width compiles to vector instructions.
LANES = 32


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def descend(
    offsets: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    gradient: np.ndarray,
    curvature: np.ndarray,
    weights: np.ndarray,
    scales: np.ndarray,
    shift: np.ndarray,
    intercept_curvature: np.ndarray,
    l1: np.float32,
    l2: np.float32,
) -> None:
    """One pass of coordinate descent on LANES quadratic models, over a matrix in CSC form.

    Each weight moves together with its intercept, which centres the feature without making it
    dense. `shift` is how far the intercepts have moved. `gradient`, `weights` and `shift` change
    in place.
    """
    derivative = np.empty(LANES, np.float32)
    cross_term = np.empty(LANES, np.float32)
    diagonal = np.empty(LANES, np.float32)
    change = np.empty(LANES, np.float32)
    for feature in range(len(weights)):
        for lane in range(LANES):
            derivative[lane] = cross_term[lane] = diagonal[lane] = 0
        for entry in range(offsets[feature], offsets[feature + 1]):
            row = rows[entry]
            value = values[entry]
            for lane in range(LANES):
                derivative[lane] += value * gradient[row, lane]
                cross_term[lane] += value * curvature[row, lane]
                diagonal[lane] += value * value * curvature[row, lane]
        moved = False
        for lane in range(LANES):
            old = weights[feature, lane]
            scale = scales[feature, lane]
            mean = cross_term[lane] / intercept_curvature[lane]
            centred = max(diagonal[lane] - cross_term[lane] * mean, np.float32(0))
            residual = (centred * old - derivative[lane] - shift[lane] * cross_term[lane]) * scale
            soft_thresholded = residual - min(max(residual, -l1), l1)
            new = soft_thresholded * scale / (centred * scale * scale + l2)
            weights[feature, lane] = new
            change[lane] = new - old
            shift[lane] -= change[lane] * mean
            moved |= new != old
        if moved:
            for entry in range(offsets[feature], offsets[feature + 1]):
                row = rows[entry]
                value = values[entry]
                for lane in range(LANES):
                    gradient[row, lane] += value * change[lane] * curvature[row, lane]
