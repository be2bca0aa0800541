"""Makes probabilities from a ranker's scores and the heuristic's, trusting each as it deserves."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from mltc_toolkit.core.component import State

#: How firmly the two weights and the bias are held to the heuristic alone. It is felt up to a few
#: hundred true labels, which is as long as held-out scores are mostly noise.
_PENALTIES = np.array([20.0, 20.0, 0.1])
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
    def fit(cls, scores: np.ndarray, heuristic: np.ndarray, outcomes: np.ndarray) -> Self:
        """From rows that neither has seen."""
        from scipy.optimize import minimize

        if outcomes.sum() < _FEWEST_TRUE:
            return cls()
        # Rankers score on any scale, and the penalty needs that of log-odds. Scores that hardly
        # vary are not blown up, since a ranker that has learned little gives such.
        scale = max(1.0, heuristic.std()) / max(1.0, scores.std())
        design = np.column_stack((scale * scores, heuristic, np.ones(len(scores))))
        start = np.array([0.0, 1.0, 0.0])

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            log_odds, pull = design @ weights, _PENALTIES * (weights - start)
            value = np.logaddexp(0, log_odds).sum() - log_odds @ outcomes
            return value + pull @ (weights - start) / 2, (
                expit(log_odds) - outcomes
            ) @ design + pull

        bounds = (0, None), (_TIE_BREAKING, None), (None, None)
        found = minimize(loss, start, method="L-BFGS-B", jac=True, bounds=bounds).x
        return cls(float(scale * found[0]), float(found[1]), float(found[2]))

    def probabilities(self, scores: np.ndarray, heuristic: np.ndarray) -> np.ndarray:
        return expit(self.ranker * scores + self.heuristic * heuristic + self.bias)

    def save(self) -> State:
        return {"ranker": self.ranker, "heuristic": self.heuristic, "bias": self.bias}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(state["ranker"], state["heuristic"], state["bias"])
