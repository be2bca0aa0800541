"""Turns any system's scores into the probability that each label is correct."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.groups import reduce_groups
from mltc_toolkit.core.run import Run, trec_id
from mltc_toolkit.evaluation.judged import Judged
from mltc_toolkit.postprocess.shares import leading_shares

_KNOTS = 8
#: Penalties on the squares of the curves' steps and of the labels' offsets.
_STEP_PENALTY = 3.0
_LABEL_PENALTY = 1.0


@dataclass(frozen=True, eq=False)
class ScoreModel:
    """Log-odds as a sum of piecewise linear curves, one for each signal, and a label's offset."""

    knots: list[np.ndarray]
    heights: list[np.ndarray]
    bias: float
    offsets: dict[str, float]

    @classmethod
    def fit(cls, dev: Judged, by_label: bool) -> Self:
        signals, correct = _signals(dev.run), dev.correct
        knots = [_knots(signal, correct) for signal in signals]
        # Ramp i rises from 0 to 1 between knots i and i + 1, so its weight is one step of a curve.
        ramps = np.hstack(
            [
                (np.interp(signal, at, np.arange(len(at)))[:, None] - np.arange(len(at) - 1)).clip(
                    0, 1
                )
                for signal, at in zip(signals, knots, strict=True)
            ]
        )
        bias, steps, offsets = _logistic(
            ramps, dev.run.labels, len(dev.run.label_ids) * by_label, correct
        )
        curves = np.split(steps, np.cumsum([len(at) - 1 for at in knots])[:-1])
        return cls(
            knots,
            [np.concatenate(([0], curve.cumsum())) for curve in curves],
            bias,
            {trec_id(dev.run.label_ids[i]): float(offsets[i]) for i in np.flatnonzero(offsets)},
        )

    def probabilities(self, run: Run) -> np.ndarray:
        offsets = np.array([self.offsets.get(trec_id(label), 0.0) for label in run.label_ids])
        odds = self.bias + offsets[run.labels]
        for signal, knots, heights in zip(_signals(run), self.knots, self.heights, strict=True):
            odds += np.interp(signal, knots, heights)
        return _sigmoid(odds)

    def save(self) -> State:
        return {
            "knots": [knots.tolist() for knots in self.knots],
            "heights": [heights.tolist() for heights in self.heights],
            "bias": self.bias,
            "labels": list(self.offsets),
            "offsets": np.array(list(self.offsets.values())),
        }

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(
            [np.array(knots) for knots in state["knots"]],
            [np.array(heights) for heights in state["heights"]],
            state["bias"],
            dict(zip(state["labels"], state["offsets"].tolist(), strict=True)),
        )


def _signals(run: Run) -> list[np.ndarray]:
    """What each pair's score says, alone and beside its document's other scores."""
    shares = leading_shares(run, None)
    best = reduce_groups(np.maximum, shares, run.offsets)[run.rows]
    return [
        np.arcsinh(run.scores),
        run.ranks.astype(np.float64),
        shares,
        shares / np.where(best > 0, best, 1),
        best,
    ]


def _knots(signal: np.ndarray, correct: np.ndarray) -> np.ndarray:
    """Quantiles of the correct and of the wrong labels, so that both ends get detail."""
    levels = np.linspace(0, 1, _KNOTS)
    groups = [group for group in (signal[correct], signal[~correct]) if len(group)]
    return np.unique([np.quantile(group, levels) for group in groups] or [0.0])


def _sigmoid(odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(odds / 2)) / 2


def _logistic(ramps, labels, count, correct):
    from scipy.sparse.linalg import spsolve

    n = len(correct)
    design = np.hstack((np.ones((n, 1)), ramps))
    marks = (
        sparse.csr_array((np.ones(n), labels, np.arange(n + 1)))
        if count
        else sparse.csr_array((n, 0))
    )
    penalty = np.r_[1e-2, np.full(ramps.shape[1], _STEP_PENALTY)]
    w, o = np.zeros(design.shape[1]), np.zeros(marks.shape[1])
    for _ in range(25):
        p = _sigmoid(design @ w + marks @ o)
        h = p * (1 - p)
        gw, go = (
            design.T @ (p - correct) + penalty * w,
            marks.T @ (p - correct) + _LABEL_PENALTY * o,
        )
        wd = design * h[:, None]
        B, D = marks.T @ wd, marks.T @ h + _LABEL_PENALTY
        dw = np.linalg.solve(
            design.T @ wd + np.diag(penalty) - B.T @ (B / D[:, None]), gw - B.T @ (go / D)
        )
        do = (go - B @ dw) / D
        m = max(1, np.abs(do).max(initial=0))
        w -= dw / m
        o -= do / m
        if np.abs(dw).max() < 1e-4 and m == 1:
            break
    return float(w[0]), w[1:], o
