"""Turns any system's scores into the probability that each label is correct."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.run import Run, trec_id
from mltc_toolkit.evaluation.judged import Judged
from mltc_toolkit.postprocess.shares import leading_shares
from mltc_toolkit.solvers.logistic import fit_logistic, sigmoid

_KNOTS = 8
#: Penalties on the squares of the bias, the curves' steps and the labels' offsets.
_BIAS_PENALTY, _STEP_PENALTY, _LABEL_PENALTY = 0.01, 3.0, 0.7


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
        design = np.hstack([np.ones((len(correct), 1)), *map(_ramps, signals, knots)])
        penalties = np.r_[_BIAS_PENALTY, np.full(design.shape[1] - 1, _STEP_PENALTY)]
        labels = dev.run.labels if by_label else np.zeros_like(dev.run.labels)
        weights, offsets = fit_logistic(design, penalties, labels, _LABEL_PENALTY, correct)
        steps = np.split(weights[1:], np.cumsum([len(at) - 1 for at in knots])[:-1])
        heights = [np.r_[0, curve.cumsum()] for curve in steps]
        if not by_label:
            return cls(knots, heights, float(weights[0] + offsets.sum()), {})
        by_id = zip(map(trec_id, dev.run.label_ids), offsets.tolist(), strict=False)
        return cls(knots, heights, float(weights[0]), {id_: at for id_, at in by_id if at})

    def probabilities(self, run: Run) -> np.ndarray:
        offsets = np.array([self.offsets.get(trec_id(label), 0.0) for label in run.label_ids])
        odds = self.bias + offsets[run.labels]
        for signal, knots, heights in zip(_signals(run), self.knots, self.heights, strict=True):
            odds += np.interp(signal, knots, heights)
        return sigmoid(odds)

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
    # arcsinh keeps the order of the scores, and the differences of huge ones finite.
    scores, shares = np.arcsinh(run.scores), leading_shares(run, None)
    first = run.offsets[run.rows]
    relative = shares / np.where(shares[first] > 0, shares[first], 1)
    return [scores, run.ranks.astype(np.float64), shares, relative, scores[first], shares[first]]


def _knots(signal: np.ndarray, correct: np.ndarray) -> np.ndarray:
    """Quantiles of the correct and of the wrong labels, so that both ends get detail."""
    levels = np.linspace(0, 1, _KNOTS)
    groups = [group for group in (signal[correct], signal[~correct]) if len(group)]
    return np.unique([np.quantile(group, levels) for group in groups] or [0.0])


def _ramps(signal: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Column i rises from 0 to 1 between knots i and i + 1: its weight is one step of a curve."""
    places = np.interp(signal, knots, np.arange(len(knots)))
    return (places[:, None] - np.arange(len(knots) - 1)).clip(0, 1)
