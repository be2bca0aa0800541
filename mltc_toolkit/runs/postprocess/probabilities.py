"""Turns any system's scores into the probability that each label is correct."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.odds import sigmoid
from mltc_toolkit.core.component import State
from mltc_toolkit.core.run import Run, id_key
from mltc_toolkit.learners.solvers.curves import LogisticCurves
from mltc_toolkit.runs.evaluation import per_document
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.evaluation.significance import ALPHA, paired_t_test
from mltc_toolkit.runs.postprocess.shares import leading_shares


@dataclass(frozen=True, eq=False)
class ScoreModel:
    """Log-odds as a sum of piecewise linear curves, one for each signal, and a label's offset."""

    curves: LogisticCurves
    offsets: dict[str, float]

    @classmethod
    def fit(cls, dev: Judged, by_label: bool) -> Self:
        labels = dev.run.labels if by_label else None
        curves, offsets = LogisticCurves.fit(_signals(dev.run), dev.correct, labels)
        by_id = zip(map(id_key, dev.run.label_ids), offsets.tolist(), strict=False)
        return cls(curves, {label: offset for label, offset in by_id if offset})

    def probabilities(self, run: Run) -> np.ndarray:
        offsets = np.array([self.offsets.get(id_key(label), 0.0) for label in run.label_ids])
        return sigmoid(self.curves.log_odds(_signals(run), offsets[run.labels]))

    def reranked(self, run: Run) -> Run:
        return run.rescored(self.probabilities(run))

    def save(self) -> State:
        return {
            "knots": [knots.tolist() for knots in self.curves.knots],
            "heights": [heights.tolist() for heights in self.curves.heights],
            "bias": self.curves.bias,
            "labels": list(self.offsets),
            "offsets": np.array(list(self.offsets.values())),
        }

    @classmethod
    def load(cls, state: State) -> Self:
        knots = [np.array(curve) for curve in state["knots"]]
        heights = [np.array(curve) for curve in state["heights"]]
        offsets = dict(zip(state["labels"], state["offsets"].tolist(), strict=True))
        return cls(LogisticCurves(knots, heights, state["bias"]), offsets)


def label_offsets_help(dev: Judged) -> bool:
    """Whether offsets from one half of a dev run rank the other half significantly better."""
    if len(dev.run) < 2:
        return False
    seen = dev.take(np.arange(0, len(dev.run), 2))
    unseen = dev.take(np.arange(1, len(dev.run), 2))
    reranked = ScoreModel.fit(seen, by_label=True).reranked(unseen.run)
    after = per_document(reranked, unseen.gold, "MAP")
    before = per_document(unseen.run, unseen.gold, "MAP")
    return paired_t_test(after, before, tails=1) < ALPHA


def _signals(run: Run) -> list[np.ndarray]:
    """What each pair's score says, alone and beside its document's other scores."""
    # arcsinh keeps the order of the scores, and the differences of huge ones finite.
    scores = np.arcsinh(run.scores)
    shares = leading_shares(run, None)
    best = run.offsets[run.rows]
    relative = shares / np.where(shares[best] > 0, shares[best], 1)
    return [scores, run.ranks.astype(np.float64), shares, relative, scores[best], shares[best]]
