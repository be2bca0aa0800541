"""The measure that rankers optimise."""

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.table import FeatureTable


class Ndcg:
    """NDCG of any scores for one table, with RankLib's and LightGBM's gain, 2^grade - 1."""

    def __init__(self, table: FeatureTable, depth: int | None = None) -> None:
        self._offsets = table.offsets.astype(np.int64)
        grades = np.maximum(table.grades, 0).astype(np.float64)
        # Dividing a document's gains by 2^(its best grade) keeps them finite and changes no ratio.
        best = reduce_groups(np.maximum, grades, table.offsets)[table.rows]
        self._gains = np.exp2(grades - best) - np.exp2(-best)
        places = np.arange(table.sizes.max(initial=0))
        discounts = 1 / np.log2(places + 2)
        if depth is not None:
            discounts[depth:] = 0
        self._discount_sums = np.concatenate(([0], np.cumsum(discounts)))
        ideal = self._dcg(grades)
        self._ideal = np.where(ideal > 0, ideal, np.inf)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """A value for each document: 0 if it has no relevant row."""
        return self._dcg(scores) / self._ideal

    def _dcg(self, scores: np.ndarray) -> np.ndarray:
        from mltc_toolkit.learners.rankers.kernels import discounted_gains

        scores = np.ascontiguousarray(scores, np.float64)
        return discounted_gains(scores, self._offsets, self._gains, self._discount_sums)
