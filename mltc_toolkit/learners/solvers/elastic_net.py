"""Minimises any smooth loss of many linear scores, with an elastic-net penalty."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.settings import Settings

#: A slight ridge on intercepts keeps them finite for labels that are always or never present.
INTERCEPT_PENALTY = 0.1
#: The farthest that a step aims to move one score, as Newton's method overshoots on rare labels.
_LONGEST_STEP = 2
_PASSES = 2
_HALVINGS = 8
#: Exponents are cut off here, since subnormal numbers would slow later products very much.
_LEAST_EXPONENT = -50


class Penalty(NamedTuple):
    """`l1 * |w| + l2 * w² / 2` for each weight, against a loss that is summed over documents."""

    l1: float
    l2: float

    def times(self, factor: float) -> "Penalty":
        return Penalty(self.l1 * factor, self.l2 * factor)

    def of(self, weights: np.ndarray) -> float:
        sizes = np.abs(weights)
        return float((sizes * (self.l1 + self.l2 / 2 * sizes)).sum(dtype=np.float64))


class Loss(NamedTuple):
    """A loss, with its first and (approximate) second derivative in each score."""

    value: float
    gradient: np.ndarray
    curvature: np.ndarray


def softplus(scores: np.ndarray) -> np.ndarray:
    """log(1 + exp(score))."""
    exponents = np.maximum(-np.abs(scores), _LEAST_EXPONENT)
    return np.maximum(scores, 0) + np.log1p(np.exp(exponents))


def softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row as probabilities, and the logarithm of its normaliser."""
    peak = scores.max(axis=1, keepdims=True)
    shares = np.subtract(scores, peak, order="C")
    np.maximum(shares, _LEAST_EXPONENT, out=shares)
    np.exp(shares, out=shares)
    total = shares.sum(axis=1, keepdims=True)
    shares /= total
    return shares, (peak + np.log(total))[:, 0]


def logistic_loss(scores: np.ndarray, y: np.ndarray, weights: np.ndarray | float = 1.0) -> Loss:
    normaliser = softplus(scores)
    p = np.exp(np.maximum(scores - normaliser, _LEAST_EXPONENT))
    value = (weights * (normaliser - y * scores)).sum(dtype=np.float64)
    return Loss(float(value), weights * (p - y), weights * p * (1 - p))


@dataclass(eq=False)
class Coefficients:
    #: Features by outputs, in float32.
    weights: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def zeros(cls, features: int, outputs: int) -> Self:
        return cls(np.zeros((features, outputs), np.float32), np.zeros(outputs, np.float32))

    @classmethod
    def from_frequencies(cls, features: int, y: np.ndarray) -> Self:
        """The logistic model that knows only how common each column of `y` is."""
        coefficients = cls.zeros(features, y.shape[1])
        counts = y.sum(axis=0)
        coefficients.intercepts[:] = np.log((counts + 0.5) / (len(y) - counts + 0.5))
        return coefficients

    def scores(self, x: sparse.csr_array) -> np.ndarray:
        return x @ self.weights + self.intercepts

    def improve(
        self,
        x: sparse.csr_array,
        loss: Callable[[np.ndarray], Loss],
        penalty: Penalty,
        scales: np.ndarray,
        settings: Settings,
    ) -> None:
        """One proximal Newton step, which never raises `loss(scores)` plus the penalty.

        The penalty applies to `weights / scales`, so a scale of 0 holds a weight at 0.
        """
        scores = self.scores(x)
        before = loss(scores)
        target, added_penalty = self._solve_quadratic(x.tocsc(), before, penalty, scales, settings)
        direction = target.scores(x) - scores
        for halvings in range(_HALVINGS):  # backtracking line search
            step = 0.5**halvings
            # The penalty is convex, so part of a step adds at most that part of the whole.
            if loss(scores + step * direction).value + step * added_penalty <= before.value:
                self.weights = (1 - step) * self.weights + step * target.weights
                self.intercepts = (1 - step) * self.intercepts + step * target.intercepts
                return

    def _solve_quadratic(
        self,
        x: sparse.csc_array,
        loss: Loss,
        penalty: Penalty,
        scales: np.ndarray,
        settings: Settings,
    ) -> tuple["Coefficients", float]:
        """Nearly the minimum of the loss's quadratic model, and how much it adds to the penalty."""
        from mltc_toolkit.learners.solvers.coordinate_descent import LANES, descend

        target = Coefficients.zeros(*self.weights.shape)
        columns = x.indptr.astype(np.int64), x.indices.astype(np.uint32), x.data
        l1 = np.float32(penalty.l1)
        l2 = np.float32(penalty.l2)

        def solve(start: int) -> float:
            """Fills LANES outputs of `target`, and returns what they add to the penalty."""
            width = min(LANES, len(self.intercepts) - start)
            outputs = slice(start, start + width)

            def lanes(values: np.ndarray) -> np.ndarray:
                padded = np.zeros((*values.shape[:-1], LANES), np.float32)
                padded[..., :width] = values[..., outputs]
                return padded

            gradient = lanes(loss.gradient)
            weights = lanes(self.weights)
            lane_scales = lanes(scales)
            curvature = np.maximum(lanes(loss.curvature), np.abs(gradient) / _LONGEST_STEP)
            intercept_gradient = gradient.sum(axis=0) + INTERCEPT_PENALTY * lanes(self.intercepts)
            intercept_curvature = curvature.sum(axis=0) + INTERCEPT_PENALTY
            shift = -intercept_gradient / intercept_curvature
            divisor = np.where(lane_scales > 0, lane_scales, 1)
            quadratic = gradient, curvature, weights, lane_scales, shift, intercept_curvature
            before = penalty.of(weights / divisor)
            for _ in range(_PASSES):
                descend(*columns, *quadratic, l1, l2)
            target.weights[:, outputs] = weights[:, :width]
            target.intercepts[outputs] = self.intercepts[outputs] + shift[:width]
            return penalty.of(weights / divisor) - before

        added_penalty = sum(map_threads(solve, range(0, len(self.intercepts), LANES), settings))
        ridge = Penalty(0, INTERCEPT_PENALTY)
        return target, added_penalty + ridge.of(target.intercepts) - ridge.of(self.intercepts)

    def save(self) -> State:
        """The weights are stored sparse, unless that would take more room."""
        mostly_zero = 2 * np.count_nonzero(self.weights) < self.weights.size
        weights = sparse.csr_array(self.weights) if mostly_zero else self.weights
        return {"weights": weights, "intercepts": self.intercepts}

    @classmethod
    def load(cls, state: State) -> Self:
        weights = state["weights"]
        return cls(weights.toarray() if sparse.issparse(weights) else weights, state["intercepts"])
