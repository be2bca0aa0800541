"""The dynamic threshold of Azarbonyad et al. (2019), after Yang and Gopal."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.postprocess.base import Threshold
from mltc_toolkit.runs.postprocess.fixed import best_cutoff
from mltc_toolkit.runs.postprocess.shares import leading_shares, padded

#: Shares sum to 1, so the least-squares problem has no single solution without a penalty.
_RIDGE = 1e-3


@dataclass
class DynamicThreshold(Threshold):
    """A threshold for each document, predicted from its ranked scores by least squares."""

    name = "dynamic"
    learns = True
    #: How many of each document's best labels are read, and so the most that are chosen.
    depth: int = 20
    #: `f1` shifts all thresholds to the best mean F1 on the dev run. `least-squares` is the
    #: paper's fit, which counts errors and so keeps too few labels for F1.
    intercept: Literal["f1", "least-squares"] = "f1"

    def __post_init__(self) -> None:
        self.check("depth", self.depth >= 1, "1 or more")

    def fit(self, run: Run, gold: Run) -> None:
        dev = Judged.shared(run, gold)
        width = int(np.clip(dev.run.sizes.max(), 1, self.depth))
        dev = dev.top(width)
        shares = _shares(dev.run, width)
        targets = _best_thresholds(shares, padded(dev.run, dev.correct, width))
        centred = shares - shares.mean(axis=0)
        penalised = centred.T @ centred + _RIDGE * np.eye(width)
        self._weights = np.linalg.solve(penalised, centred.T @ targets)
        if self.intercept == "f1":
            margins = replace(dev.run, scores=self._margins(dev.run))
            self._bias = best_cutoff(replace(dev, run=margins), at_least=1)
        else:
            self._bias = float(targets.mean() - shares.mean(axis=0) @ self._weights)

    def apply(self, run: Run) -> Run:
        run = run.top(len(self._weights))
        return run.where((self._margins(run) >= self._bias) | (run.ranks == 0))

    def save(self) -> State:
        return {"weights": self._weights, "bias": self._bias}

    def load(self, state: State) -> None:
        self._weights = state["weights"]
        self._bias = state["bias"]

    def _margins(self, run: Run) -> np.ndarray:
        """Each pair's share, less its document's threshold without the intercept."""
        shares = _shares(run, len(self._weights))
        thresholds = (shares * self._weights).sum(axis=1)
        return shares[run.rows, run.ranks] - thresholds[run.rows]


def _shares(run: Run, width: int) -> np.ndarray:
    return padded(run, leading_shares(run, None), width)


def _best_thresholds(shares: np.ndarray, correct: np.ndarray) -> np.ndarray:
    """For each row, the threshold with the fewest false positives plus false negatives."""
    # Column k is the cut that keeps k labels, between the shares `above` and `below` it.
    above = np.hstack((shares[:, :1], shares))
    below = np.pad(shares, ((0, 0), (0, 1)))
    added_errors = np.where(correct, -1.0, 1.0).cumsum(axis=1)
    splits_tie = above[:, 1:] == below[:, 1:]
    errors = np.pad(np.where(splits_tie, np.inf, added_errors), ((0, 0), (1, 0)))
    midpoints = (above + below) / 2
    return midpoints[np.arange(len(shares)), errors.argmin(axis=1)]
