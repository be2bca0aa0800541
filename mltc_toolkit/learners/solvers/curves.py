"""An additive logistic model: log-odds as a sum of piecewise linear curves, one for each signal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.learners.solvers.logistic import fit_logistic

_KNOTS = 8
#: Penalties on the squares of the bias, the curves' steps and the groups' offsets.
_BIAS_PENALTY, _STEP_PENALTY, _GROUP_PENALTY = 0.01, 3.0, 0.7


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
        steps = np.split(weights[1:], np.cumsum([len(at) - 1 for at in knots])[:-1])
        heights = [np.r_[0, curve.cumsum()] for curve in steps]
        if groups is None:
            return cls(knots, heights, float(weights[0] + offsets.sum())), offsets[:0]
        return cls(knots, heights, float(weights[0])), offsets

    def log_odds(self, signals: Sequence[np.ndarray], offsets: np.ndarray | int = 0) -> np.ndarray:
        total = np.full(len(signals[0]), self.bias) + offsets
        for signal, knots, heights in zip(signals, self.knots, self.heights, strict=True):
            total += np.nan_to_num(np.interp(signal, knots, heights))
        return total


def _knots(signal: np.ndarray, correct: np.ndarray) -> np.ndarray:
    """Quantiles of the correct and of the wrong labels, so that both ends get detail."""
    levels, known = np.linspace(0, 1, _KNOTS), ~np.isnan(signal)
    groups = [group for group in (signal[known & correct], signal[known & ~correct]) if len(group)]
    return np.unique([np.quantile(group, levels) for group in groups] or [0.0])


def _ramps(signal: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Column i rises from 0 to 1 between knots i and i + 1: its weight is one step of a curve."""
    places = np.nan_to_num(np.interp(signal, knots, np.arange(len(knots))))
    return (places[:, None] - np.arange(len(knots) - 1)).clip(0, 1)
