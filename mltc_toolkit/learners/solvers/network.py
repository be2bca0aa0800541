"""A neural network with one hidden layer, which estimates log-odds from a few dozen features.

It scores with sums in a fixed order, so a row's score is the same in any batch, on any processor.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.prefetch import prefetch_row
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.parallel.blas import one_blas_thread
from mltc_toolkit.core.progress import tracked

_HIDDEN_UNITS = 128
_BATCH_SIZE = 256
#: AdamW (Loshchilov and Hutter 2019). After the warm-up, the rate falls linearly to zero.
_LEARNING_RATE = 3e-3
_WARM_UP_STEPS = 50
_WEIGHT_DECAY = 0.2
_BETA_1 = 0.9
_BETA_2 = 0.99
_EPSILON = 1e-14
#: Inputs are clipped at this many standard deviations.
_CLIP = 6
#: About so many rows give the inputs' means and deviations.
_SCALING_SAMPLE = 20_000
_ROWS_AT_ONCE = 64
_PREFETCH_DISTANCE = 8

_Four = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Network:
    #: Of each feature's signed square root, which shortens the long tail of counts.
    means: np.ndarray
    deviations: np.ndarray
    #: A column for each hidden unit. The rows: a weight for each feature, the unit's bias, its
    #: weight in the output, and its part of the output's bias.
    weights: np.ndarray

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        outcomes: np.ndarray,
        sample_weights: np.ndarray,
        epochs: int,
        seed: int,
    ) -> Self:
        """Minimises the weighted logistic loss."""
        random = np.random.default_rng(seed)
        width = values.shape[1]
        sample = values[:: 1 + len(values) // _SCALING_SAMPLE]
        roots = np.copysign(np.sqrt(np.abs(sample)), sample, dtype=np.float32)
        deviations = roots.std(axis=0) + np.float32(1e-3)
        weights = _initial_weights(width, random)
        network = cls(roots.mean(axis=0), deviations, weights)

        inputs = np.ones((len(values), width + 1), np.float32)  # the constant is for the biases
        inputs[:, :width] = _standardized(_by_feature(values), network.means, deviations).T
        outcomes = outcomes.astype(np.float32)
        sample_weights = (sample_weights / sample_weights.mean()).astype(np.float32)
        moments = np.zeros((2, *weights.shape), np.float32)
        schedule = _learning_rates(epochs * (len(values) // _BATCH_SIZE))
        with one_blas_thread():
            for rates in tracked(np.split(schedule, epochs), "Training the network", epochs):
                order = random.permutation(len(values))
                _train_epoch(inputs, outcomes, sample_weights, order, rates, weights, moments)

        # A column that never varied has kept its random weights, which must not count later.
        is_constant = np.ptp(values, axis=0) == 0
        weights[:width][is_constant] = 0
        return network

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        return _log_odds(
            _standardized(_by_feature(values), self.means, self.deviations), self.weights
        )


def _by_feature(values: np.ndarray) -> np.ndarray:
    return np.require(values.T, np.float32, ["C", "W"])


def _initial_weights(width: int, random: np.random.Generator) -> np.ndarray:
    """LeCun's initialisation, with an output near log-odds of -2, since few rows are relevant."""
    weights = random.standard_normal((width + 3, _HIDDEN_UNITS), np.float32)
    weights /= np.float32(width**0.5)
    hidden_biases, output_weights, output_biases = weights[width:]
    hidden_biases[:] = 0
    output_weights *= width**0.5 / _HIDDEN_UNITS
    output_biases[:] = -2 / _HIDDEN_UNITS
    return weights


def _learning_rates(count: int) -> np.ndarray:
    steps = np.arange(count)
    warm_up = np.minimum(1, (steps + 1) / _WARM_UP_STEPS)
    decay = 1 - steps / max(1, count)
    return _LEARNING_RATE * warm_up * decay


@njit(cache=True, nogil=True, error_model="numpy")
def _standardized(values: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Both are features by rows."""
    inputs = np.empty_like(values)
    clip = np.float32(_CLIP)
    for feature in range(len(values)):
        mean, deviation = means[feature], deviations[feature]
        for row in range(values.shape[1]):
            signed_root = math.copysign(np.sqrt(abs(values[feature, row])), values[feature, row])
            inputs[feature, row] = max(-clip, min(clip, (signed_root - mean) / deviation))
    return inputs


@njit(cache=True, nogil=True)
def _log_odds(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`inputs` is features by rows, so that the processor takes many rows at once."""
    width = len(inputs)
    scores = np.zeros(inputs.shape[1], np.float32)
    # Four features and two units a step, since loading and storing are slower than multiplying.
    block = np.zeros((width + 3, _ROWS_AT_ONCE), np.float32)
    hidden = np.empty((2, _ROWS_AT_ONCE), np.float32)
    units = weights.shape[1]
    for start in range(0, len(scores), _ROWS_AT_ONCE):
        sums = scores[start : start + _ROWS_AT_ONCE]
        for feature in range(width):
            for row in range(len(sums)):
                block[feature, row] = inputs[feature, np.uint64(start + row)]
        for unit in range(0, units, 2):
            other = min(unit + 1, units - 1)
            hidden[0], hidden[1] = weights[width, unit], weights[width, other]
            for step in range((width + 3) // 4):
                at = 4 * step
                ones, others = _four(weights, at, unit), _four(weights, at, other)
                for row in range(_ROWS_AT_ONCE):
                    values = _four(block, at, row)
                    hidden[0, row] += _dot(ones, values)
                    hidden[1, row] += _dot(others, values)
            for each in range(unit, other + 1):
                weight, bias = weights[width + 1, each], weights[width + 2, each]
                for row in range(len(sums)):
                    sums[row] += max(hidden[each - unit, row], np.float32(0)) * weight + bias
    return scores


@njit(cache=True, nogil=True, inline="always")
def _four(matrix: np.ndarray, at: int, column: int) -> _Four:
    return (
        matrix[at, column],
        matrix[at + 1, column],
        matrix[at + 2, column],
        matrix[at + 3, column],
    )


@njit(cache=True, nogil=True, inline="always")
def _dot(a: _Four, b: _Four) -> float:
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _train_epoch(
    inputs: np.ndarray,
    outcomes: np.ndarray,
    sample_weights: np.ndarray,
    order: np.ndarray,
    rates: np.ndarray,
    weights: np.ndarray,
    moments: np.ndarray,
) -> None:
    """Backpropagates a batch of the rows in `order` for each of the `rates`."""
    width = inputs.shape[1] - 1
    units = weights.shape[1]
    output_weights = weights[width + 1]
    gradient = np.zeros_like(weights)
    batch = np.empty((_BATCH_SIZE, width + 1), np.float32)
    hidden = np.empty((_BATCH_SIZE, units), np.float32)
    zero = np.float32(0)
    for step, rate in enumerate(rates):
        rows = order[step * _BATCH_SIZE : (step + 1) * _BATCH_SIZE]
        for at in range(_BATCH_SIZE):
            prefetch_row(inputs, rows[min(at + _PREFETCH_DISTANCE, _BATCH_SIZE - 1)])
            for feature in range(width + 1):
                batch[at, feature] = inputs[np.uint64(rows[at]), feature]
        np.dot(batch, weights[: width + 1], hidden)
        bias = weights[width + 2].sum()
        for at, row in enumerate(rows):
            log_odds = bias
            for unit in range(units):
                log_odds += max(hidden[at, unit], zero) * output_weights[unit]
            probability = 1 / (1 + np.exp(-log_odds))
            error = np.float32((probability - outcomes[row]) * sample_weights[row] / _BATCH_SIZE)
            gradient[width + 2, 0] += error
            for unit in range(units):  # each unit's value gives way to its gradient
                gradient[width + 1, unit] += error * max(hidden[at, unit], zero)
                hidden[at, unit] = error * output_weights[unit] * np.float32(hidden[at, unit] > 0)
        np.dot(batch.T, hidden, gradient[: width + 1])
        _adamw_step(weights, gradient, moments, rate)


@njit(cache=True, nogil=True, inline="always")
def _adamw_step(
    weights: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float
) -> None:
    """It also clears the gradient, for the next batch."""
    means = moments[0]
    squares = moments[1]
    width = len(weights) - 3
    for at in range(len(weights)):
        is_bias = at == width or at == width + 2
        shrinkage = np.float32(1 if is_bias else 1 - rate * _WEIGHT_DECAY)
        for unit in range(weights.shape[1]):
            slope = gradient[at, unit]
            gradient[at, unit] = 0
            means[at, unit] += np.float32(1 - _BETA_1) * (slope - means[at, unit])
            square = slope * slope + np.float32(_EPSILON)
            squares[at, unit] += np.float32(1 - _BETA_2) * (square - squares[at, unit])
            change = np.float32(rate) * means[at, unit] / np.sqrt(squares[at, unit])
            weights[at, unit] = shrinkage * weights[at, unit] - change
