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
    #: Without one, it is learned from a run with known labels.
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
        self.value = state["value"]
        self.at_least = state["at_least"]


def best_cutoff(dev: Judged, at_least: int, measure: str = "F1") -> float:
    """The cutoff with the best `F1`, `microF1` or `accuracy` on a dev run."""
    if not len(dev.run.scores):
        return 0.0
    cutoffs, values = _sweep(dev, at_least, measure)
    best = int(values.argmax())
    if best == len(cutoffs) - 1:
        return float(cutoffs[best])
    # Halfway to the next score, unless no number lies between them.
    halfway = cutoffs[best] / 2 + cutoffs[best + 1] / 2
    return float(halfway if halfway > cutoffs[best + 1] else cutoffs[best])


def half_best_micro_f1(dev: Judged) -> float:
    """The best cutoff for micro-F1, if the scores are calibrated probabilities.

    A label raises micro-F1 if its probability exceeds half of it. With few gold labels, the
    highest micro-F1 varies far less between samples than the cutoff that reaches it.
    """
    if not dev.correct.any():
        return 0.5
    _, values = _sweep(dev, 0, "microF1")
    return float(values.max() / 2)


def _sweep(dev: Judged, at_least: int, measure: str) -> tuple[np.ndarray, np.ndarray]:
    """Every score as a cutoff, highest first, and a value for each that rises with the measure."""
    run = dev.run
    negated_cutoffs, level = np.unique(-run.scores, return_inverse=True)
    is_always_kept = run.ranks < at_least

    def total_kept(values: np.ndarray) -> np.ndarray:
        added = np.bincount(level, values * ~is_always_kept)
        return values[is_always_kept].sum() + added.cumsum()

    if measure == "microF1":
        correct = total_kept(dev.correct)
        predicted = total_kept(np.ones(len(run.scores)))
        return -negated_cutoffs, 2 * correct / (predicted + len(dev.gold.labels))
    true_sizes = dev.gold.sizes[run.rows]
    with_label = 2 * dev.hits_so_far / (run.ranks + 1 + true_sizes)
    if measure == "accuracy":
        with_label = np.floor(with_label)  # a set is exactly right where its F1 is 1
    without_label = np.where(run.ranks > 0, np.roll(with_label, 1), true_sizes == 0)
    return -negated_cutoffs, total_kept(with_label - without_label)
