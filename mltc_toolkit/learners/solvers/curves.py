"""An additive logistic model: log-odds as a sum of piecewise linear curves, one for each signal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.learners.solvers.logistic import fit_logistic

_KNOTS = 8
#: Penalties on the squares of the bias, the curves' steps and the groups' offsets.
_BIAS_PENALTY = 0.01
_STEP_PENALTY = 3.0
_GROUP_PENALTY = 0.7


@dataclass(frozen=True, eq=False)
class LogisticCurves:
    """A signal that is NaN is missing, and adds nothing."""

    knots: list[np.ndarray]
    heights: list[np.ndarray]
    bias: float

    @classmethod
    def fit(
        cls, signals: Sequence[np.ndarray], correct: np.ndarray, groups: np.ndarray | None = None
    ) -> tuple[Self, np.ndarray]:
        """The curves, and an offset for each group of rows if there are groups."""
        knots = [_knots(signal, correct) for signal in signals]
        design = np.hstack([np.ones((len(correct), 1)), *map(_ramps, signals, knots)])
        penalties = np.r_[_BIAS_PENALTY, np.full(design.shape[1] - 1, _STEP_PENALTY)]
        members = np.zeros(len(correct), np.int64) if groups is None else groups
        weights, offsets = fit_logistic(design, penalties, members, _GROUP_PENALTY, correct)
        bias = float(weights[0])
        curve_ends = np.cumsum([len(curve_knots) - 1 for curve_knots in knots])
        steps_by_curve = np.split(weights[1:], curve_ends[:-1])
        heights = [np.r_[0, steps.cumsum()] for steps in steps_by_curve]
        if groups is None:  # the offset of the one group is part of the bias
            return cls(knots, heights, bias + float(offsets.sum())), np.empty(0)
        return cls(knots, heights, bias), offsets

    def log_odds(self, signals: Sequence[np.ndarray], offsets: np.ndarray | int = 0) -> np.ndarray:
        total = np.full(len(signals[0]), self.bias) + offsets
        for signal, knots, heights in zip(signals, self.knots, self.heights, strict=True):
            total += np.nan_to_num(np.interp(signal, knots, heights))
        return total


def _knots(signal: np.ndarray, correct: np.ndarray) -> np.ndarray:
    """Quantiles of the correct and of the wrong labels, so that both ends get detail."""
    levels = np.linspace(0, 1, _KNOTS)
    is_known = ~np.isnan(signal)
    classes = (signal[is_known & correct], signal[is_known & ~correct])
    quantiles = [np.quantile(values, levels) for values in classes if len(values)]
    return np.unique(quantiles) if quantiles else np.zeros(1)


def _ramps(signal: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Column i rises from 0 to 1 between knots i and i + 1: its weight is one step of a curve."""
    places = np.nan_to_num(np.interp(signal, knots, np.arange(len(knots))))
    return (places[:, None] - np.arange(len(knots) - 1)).clip(0, 1)
