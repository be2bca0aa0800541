"""A neural network with one hidden layer, which estimates log-odds from a few dozen features.

Its sums run in a fixed order, so a row's score is the same in any batch and on any processor.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.progress import tracked

_HIDDEN_UNITS = 96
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

        inputs = network._inputs(values)
        outcomes = outcomes.astype(np.float32)
        sample_weights = (sample_weights / sample_weights.mean()).astype(np.float32)
        moments = np.zeros((2, *weights.shape), np.float32)
        schedule = _learning_rates(epochs * (len(values) // _BATCH_SIZE))
        for rates in tracked(np.split(schedule, epochs), "Training the network", epochs):
            order = random.permutation(len(values))
            _train_epoch(inputs, outcomes, sample_weights, order, rates, weights, moments)

        # A column that never varied has kept its random weights, which must not count later.
        is_constant = np.ptp(values, axis=0) == 0
        weights[:width][is_constant] = 0
        return network

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        return _log_odds(self._inputs(values), self.weights)

    def _inputs(self, values: np.ndarray) -> np.ndarray:
        values = np.require(values, np.float32, ["C", "W"])
        return _standardized(values, self.means, self.deviations)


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
    inputs = np.empty_like(values)
    clip = np.float32(_CLIP)
    for row in range(len(values)):
        for feature in range(len(means)):
            root = np.sqrt(abs(values[row, feature]))
            signed_root = root if values[row, feature] > 0 else -root
            z_score = (signed_root - means[feature]) / deviations[feature]
            inputs[row, feature] = max(-clip, min(clip, z_score))
    return inputs


@njit(cache=True, nogil=True, inline="always")
def _forward(inputs: np.ndarray, row: int, weights: np.ndarray, hidden: np.ndarray) -> float:
    """A row's log-odds. It leaves the hidden units' values before the ReLU in `hidden`."""
    width = inputs.shape[1]
    for unit in range(len(hidden)):
        hidden[unit] = weights[width, unit]
    # Four features a step, since the processor is slower at storing than at multiplying.
    for at in range(0, width - 3, 4):
        a = inputs[row, at]
        b = inputs[row, at + 1]
        c = inputs[row, at + 2]
        d = inputs[row, at + 3]
        for unit in range(len(hidden)):
            first_two = a * weights[at, unit] + b * weights[at + 1, unit]
            last_two = c * weights[at + 2, unit] + d * weights[at + 3, unit]
            hidden[unit] += first_two + last_two
    for at in range(width - width % 4, width):
        for unit in range(len(hidden)):
            hidden[unit] += inputs[row, at] * weights[at, unit]
    total = np.float32(0)
    for unit in range(len(hidden)):
        activation = max(hidden[unit], np.float32(0))
        total += activation * weights[width + 1, unit] + weights[width + 2, unit]
    return float(total)


@njit(cache=True, nogil=True)
def _log_odds(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scores = np.empty(len(inputs))
    hidden = np.empty(weights.shape[1], np.float32)
    for row in range(len(inputs)):
        scores[row] = _forward(inputs, row, weights, hidden)
    return scores


@njit(cache=True, nogil=True, error_model="numpy")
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
    width = inputs.shape[1]
    units = weights.shape[1]
    gradient = np.zeros_like(weights)
    hidden = np.empty(units, np.float32)
    deltas = np.empty(units, np.float32)
    zero = np.float32(0)
    for step, rate in enumerate(rates):
        for row in order[step * _BATCH_SIZE : (step + 1) * _BATCH_SIZE]:
            probability = 1 / (1 + np.exp(-_forward(inputs, row, weights, hidden)))
            error = np.float32((probability - outcomes[row]) * sample_weights[row] / _BATCH_SIZE)
            for unit in range(units):
                deltas[unit] = error * weights[width + 1, unit] if hidden[unit] > 0 else zero
                gradient[width, unit] += deltas[unit]
                gradient[width + 1, unit] += error * max(hidden[unit], zero)
            gradient[width + 2, 0] += error
            for feature in range(width):
                value = inputs[row, feature]
                for unit in range(units):
                    gradient[feature, unit] += value * deltas[unit]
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
        shrinkage = 1 if is_bias else 1 - rate * _WEIGHT_DECAY
        for unit in range(weights.shape[1]):
            slope = gradient[at, unit]
            gradient[at, unit] = 0
            means[at, unit] += (1 - _BETA_1) * (slope - means[at, unit])
            squares[at, unit] += (1 - _BETA_2) * (slope * slope + _EPSILON - squares[at, unit])
            change = rate * means[at, unit] / np.sqrt(squares[at, unit])
            weights[at, unit] = shrinkage * weights[at, unit] - change
