"""The thresholds that are the same for every document."""

import math
from dataclasses import dataclass

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.postprocess.base import Threshold


@dataclass
class Top(Threshold):
    """The k best labels."""

    name = "top"
    #: How many labels to keep.
    k: int = 5

    def __post_init__(self) -> None:
        self.check("k", self.k >= 1, "1 or more")

    def apply(self, run: Run) -> Run:
        return run.top(self.k)


@dataclass
class Cutoff(Threshold):
    """The labels whose score reaches a value, given or learned."""

    name = "cutoff"
    #: Without one, `fit` finds the value with the best mean F1.
    value: float | None = None
    #: Keep this many of the best labels, whatever their scores.
    at_least: int = 0

    def __post_init__(self) -> None:
        self.check("value", self.value is None or math.isfinite(self.value), "a finite number")
        self.check("at_least", self.at_least >= 0, "0 or more")
        self.learns = self.value is None

    def fit(self, run: Run, gold: Run) -> None:
        if self.learns:
            self.value = best_cutoff(Judged.shared(run, gold), self.at_least)

    def apply(self, run: Run) -> Run:
        assert self.value is not None, "fit comes first"
        return run.where((run.scores >= self.value) | (run.ranks < self.at_least))

    def save(self) -> State:
        return {"value": self.value, "at_least": self.at_least}

    def load(self, state: State) -> None:
        self.value, self.at_least = state["value"], state["at_least"]


def best_cutoff(dev: Judged, at_least: int) -> float:
    """Lowers the cutoff past every score, adding up what each label does to its document's F1."""
    run, true_sizes = dev.run, dev.gold.sizes[dev.run.rows]
    if not len(run.scores):
        return 0.0
    with_label = 2 * dev.hits_so_far / (run.ranks + 1 + true_sizes)
    without = np.where(run.ranks > 0, np.roll(with_label, 1), true_sizes == 0)
    scores, step = np.unique(run.scores, return_inverse=True)
    gains = np.bincount(step, (with_label - without) * (run.ranks >= at_least))
    last = len(scores) - 1 - int(np.cumsum(gains[::-1]).argmax())
    # Halfway to the next score, unless no number lies between them.
    halfway = scores[last] / 2 + scores[max(last - 1, 0)] / 2
    return float(halfway if last and halfway > scores[last - 1] else scores[last])
