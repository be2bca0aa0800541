"""Makes probabilities from a ranker's scores and the heuristic's, trusting each as it deserves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.odds import sigmoid
from mltc_toolkit.core.component import State
from mltc_toolkit.learners.solvers.logistic import fit_platt, fit_sigmoid

#: How firmly the two weights are held to the heuristic alone. It is felt up to a few hundred
#: true labels, which is as long as held-out scores are mostly noise.
_PENALTY = 20.0
#: Fewer true labels than these among the held-out rows are no evidence at all.
_FEWEST_TRUE = 5
#: The heuristic keeps at least this weight, as a ranker that has learned nothing gives only ties.
_TIE_BREAKING = 1e-3


@dataclass(frozen=True)
class Blend:
    """A logistic regression on the two scores."""

    ranker: float = 0.0
    heuristic: float = 1.0
    bias: float = 0.0

    @classmethod
    def fit(cls, scores: np.ndarray, heuristic: np.ndarray | None, outcomes: np.ndarray) -> Self:
        """From rows that neither has seen. `heuristic` is None if the features lack it."""
        if heuristic is None:
            slope, bias = fit_platt(scores, outcomes)
            return cls(slope, 0.0, bias)
        if outcomes.sum() < _FEWEST_TRUE:
            return cls()
        # Rankers score on any scale, and the penalty needs that of log-odds. Scores that hardly
        # vary are not blown up, since a ranker that has learned little gives such.
        scale = float(max(1.0, heuristic.std()) / max(1.0, scores.std()))
        ranker_weight, heuristic_weight, bias = fit_sigmoid(
            [scale * scores, heuristic],
            outcomes,
            prior=[0.0, 1.0],
            penalty=_PENALTY,
            least=[0.0, _TIE_BREAKING],
        )
        return cls(scale * ranker_weight, heuristic_weight, bias)

    def probabilities(self, scores: np.ndarray, heuristic: np.ndarray) -> np.ndarray:
        return sigmoid(self.ranker * scores + self.heuristic * heuristic + self.bias)

    def save(self) -> State:
        return {"ranker": self.ranker, "heuristic": self.heuristic, "bias": self.bias}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(state["ranker"], state["heuristic"], state["bias"])
