"""A neural network with one hidden layer, which estimates log-odds from a few dozen features.

Its sums run in a fixed order, so a row's score is the same in any batch and on any processor.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.progress import tracked

_HIDDEN, _BATCH = 96, 256
#: AdamW (Loshchilov and Hutter 2019), with a rate that falls to zero.
_RATE, _WARM_UP, _WEIGHT_DECAY, _MOMENTUM, _MEMORY = 3e-3, 50, 0.2, 0.9, 0.99
#: An input counts as at most this many standard deviations.
_FARTHEST = 6


@dataclass(frozen=True, eq=False)
class Network:
    #: Of each feature's signed square root, which tames counts.
    means: np.ndarray
    deviations: np.ndarray
    #: A column for each hidden unit. The rows: a weight for each feature, the unit's bias, its
    #: weight in the output, and its part of the output's bias.
    weights: np.ndarray

    @classmethod
    def fit(
        cls, values: np.ndarray, outcomes: np.ndarray, shares: np.ndarray, epochs: int, seed: int
    ) -> Self:
        """Minimises the logistic loss, in which each row counts as much as its share."""
        random, width = np.random.default_rng(seed), values.shape[1]
        some = values[:: 1 + len(values) // 20_000]
        roots = np.copysign(np.sqrt(np.abs(some)), some, dtype=np.float32)
        weights = random.standard_normal((width + 3, _HIDDEN), np.float32) / np.float32(width**0.5)
        weights[width], weights[width + 2] = 0, -2 / _HIDDEN
        weights[width + 1] *= width**0.5 / _HIDDEN
        network = cls(
            roots.mean(axis=0),
            roots.std(axis=0) + np.float32(1e-3),
            weights,
        )
        inputs, outcomes = network._inputs(values), outcomes.astype(np.float32)
        shares = (shares / shares.mean()).astype(np.float32)
        moments = np.zeros((2, *weights.shape), np.float32)
        steps = np.arange(epochs * (len(values) // _BATCH))
        rates = _RATE * np.minimum(1, (steps + 1) / _WARM_UP) * (1 - steps / max(1, len(steps)))
        for own in tracked(np.split(rates, epochs), "Training the network", epochs):
            _train(inputs, outcomes, shares, random.permutation(len(values)), own, weights, moments)
        # A column that never varied has kept its random weights, which must not count later.
        weights[:width][np.ptp(values, axis=0) == 0] = 0
        return network

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        return _log_odds(self._inputs(values), self.weights)

    def _inputs(self, values: np.ndarray) -> np.ndarray:
        return _standardized(
            np.require(values, np.float32, ["C", "W"]), self.means, self.deviations
        )


@njit(cache=True, nogil=True, error_model="numpy")
def _standardized(values: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    inputs, farthest = np.empty_like(values), np.float32(_FARTHEST)
    for row in range(len(values)):
        for at in range(len(means)):
            root = np.sqrt(abs(values[row, at]))
            scaled = ((root if values[row, at] > 0 else -root) - means[at]) / deviations[at]
            inputs[row, at] = max(-farthest, min(farthest, scaled))
    return inputs


@njit(cache=True, nogil=True, inline="always")
def _forward(inputs: np.ndarray, row: int, weights: np.ndarray, hidden: np.ndarray) -> float:
    """Leaves the units' values before their rectifier in `hidden`."""
    width = inputs.shape[1]
    for unit in range(len(hidden)):
        hidden[unit] = weights[width, unit]
    # Four features a step, since the processor is slower at storing than at multiplying.
    for at in range(0, width - 3, 4):
        a, b, c, d = inputs[row, at], inputs[row, at + 1], inputs[row, at + 2], inputs[row, at + 3]
        for unit in range(len(hidden)):
            first = a * weights[at, unit] + b * weights[at + 1, unit]
            hidden[unit] += first + (c * weights[at + 2, unit] + d * weights[at + 3, unit])
    for at in range(width - width % 4, width):
        for unit in range(len(hidden)):
            hidden[unit] += inputs[row, at] * weights[at, unit]
    total = np.float32(0)
    for unit in range(len(hidden)):
        total += max(hidden[unit], np.float32(0)) * weights[width + 1, unit] + weights[-1, unit]
    return float(total)


@njit(cache=True, nogil=True)
def _log_odds(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scores, hidden = np.empty(len(inputs)), np.empty(weights.shape[1], np.float32)
    for row in range(len(inputs)):
        scores[row] = _forward(inputs, row, weights, hidden)
    return scores


@njit(cache=True, nogil=True, error_model="numpy")
def _train(
    inputs: np.ndarray,
    outcomes: np.ndarray,
    shares: np.ndarray,
    order: np.ndarray,
    rates: np.ndarray,
    weights: np.ndarray,
    moments: np.ndarray,
) -> None:
    """One epoch: a batch of the rows in `order` for each of the `rates`."""
    width, units = inputs.shape[1], weights.shape[1]
    gradient, mean, square = np.zeros_like(weights), moments[0], moments[1]
    hidden, slopes = np.empty(units, np.float32), np.empty(units, np.float32)
    zero = np.float32(0)
    for step, rate in enumerate(rates):
        for row in order[step * _BATCH : (step + 1) * _BATCH]:
            probability = 1 / (1 + np.exp(-_forward(inputs, row, weights, hidden)))
            error = np.float32((probability - outcomes[row]) * shares[row] / _BATCH)
            for unit in range(units):
                slopes[unit] = error * weights[width + 1, unit] if hidden[unit] > 0 else zero
                gradient[width, unit] += slopes[unit]
                gradient[width + 1, unit] += error * max(hidden[unit], zero)
            gradient[width + 2, 0] += error
            for at in range(width):
                value = inputs[row, at]
                for unit in range(units):
                    gradient[at, unit] += value * slopes[unit]
        for at in range(len(weights)):
            kept = 1 if at == width or at == width + 2 else 1 - rate * _WEIGHT_DECAY
            for unit in range(units):
                slope, gradient[at, unit] = gradient[at, unit], 0
                mean[at, unit] += (1 - _MOMENTUM) * (slope - mean[at, unit])
                square[at, unit] += (1 - _MEMORY) * (slope * slope + 1e-14 - square[at, unit])
                change = rate * mean[at, unit] / np.sqrt(square[at, unit])
                weights[at, unit] = kept * weights[at, unit] - change
