"""AdaRank (Xu and Li, 2007): boosting in which each weak ranker is one feature."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.learners.rankers.linear import LinearRanker, weighted_sums
from mltc_toolkit.learners.rankers.ndcg import Ndcg

#: A feature that ranks every document perfectly would otherwise get an infinite weight.
_LEAST_ERROR = 1e-6
_LEAST_GAIN = 1e-12


@dataclass
class AdaRank(LinearRanker):
    """A sparse linear ranker, boosted on NDCG: the paper's choice."""

    name = "adarank"
    heading = "## AdaRank"
    #: The most rounds of boosting.
    rounds: int = 500
    #: Optimise NDCG over this many places, not over the whole list.
    depth: int | None = None

    def __post_init__(self) -> None:
        self.check("rounds", self.rounds >= 1, "at least 1")
        self.check("depth", self.depth is None or self.depth >= 1, "at least 1")

    def train(self, table: FeatureTable, validation: FeatureTable | None = None) -> None:
        models = []
        with progress("Training AdaRank") as advance:
            for weights in islice(self._boost(table), self.rounds):
                models.append(weights)
                advance(1)
        self.coefficients = models[-1]
        if validation is not None:
            ndcg = Ndcg(validation, self.depth)

            def validation_score(weights: np.ndarray) -> float:
                return ndcg(weighted_sums(validation.values, weights)).sum()

            self.coefficients = max(reversed(models), key=validation_score)  # the latest of equals

    def _boost(self, table: FeatureTable) -> Iterator[np.ndarray]:
        """The weights after each round. A round takes the best feature that raises NDCG."""
        ndcg = Ndcg(table, self.depth)
        columns = np.ascontiguousarray(table.values.T)
        weak_ndcgs = np.array([ndcg(column) for column in columns])
        weights = np.zeros(len(columns))
        scores = np.zeros(len(table.values))
        document_weights = np.ones(len(table))
        best_ndcg = -1.0
        while True:
            performances = weighted_sums(weak_ndcgs, document_weights / document_weights.sum())
            errors = np.maximum(1 - performances, _LEAST_ERROR)
            alphas = 0.5 * np.log((1 + performances) / errors)
            for feature in np.argsort(-performances, kind="stable"):
                trial = scores + alphas[feature] * columns[feature]
                ndcgs = ndcg(trial)
                if ndcgs.mean() > best_ndcg + _LEAST_GAIN:
                    break
            else:
                return
            weights[feature] += alphas[feature]
            scores = trial
            best_ndcg = ndcgs.mean()
            document_weights = np.exp(-ndcgs)  # badly ranked documents count more in the next round
            yield weights.copy()
