"""SVM-Rank (Joachims, 2002): a linear SVM on the differences between a document's rows."""

from dataclasses import dataclass

import numpy as np

from mltc_toolkit.core.progress import log, progress
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.learners.rankers.linear import LinearRanker, weighted_sums

#: L-BFGS needs a slope everywhere, so the hinge's corner is rounded over this width.
_HUBER_WIDTH = 0.01


@dataclass
class SvmRank(LinearRanker):
    """A dense linear ranker, whose weights show what each feature is worth."""

    name = "svmrank"
    heading = "## Coordinate Ascent"  # RankLib's plain weighted sum; it has no SVM
    #: The cost of the mean document's loss, against the L2 penalty.
    c: float = 20.0
    #: The most steps of L-BFGS.
    iterations: int = 500

    def __post_init__(self) -> None:
        self.check("c", self.c > 0, "above 0")
        self.check("iterations", self.iterations >= 1, "at least 1")

    def train(self, table: FeatureTable, validation: FeatureTable | None = None) -> None:
        from scipy.optimize import minimize

        from mltc_toolkit.learners.rankers.kernels import pairwise_hinge

        if validation is not None:
            log.info("SVM-Rank has one optimum, and makes no use of validation rows.")
        values = table.values.astype(np.float64)
        values -= values.mean(axis=0)
        offsets = table.offsets.astype(np.int64)
        grades = table.grades.astype(np.float64)
        cost = self.c / len(table)
        # The search runs in whitened coordinates: the optimum is the same, and it takes far fewer
        # steps when features are correlated or on different scales.
        scatter = np.einsum("ij,ik->jk", values, values)
        eigenvalues, eigenvectors = np.linalg.eigh(cost * scatter)
        basis = eigenvectors / np.sqrt(1 + eigenvalues.clip(min=0))

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            weights = basis @ point
            scores = weighted_sums(values, weights)
            loss, score_gradient = pairwise_hinge(scores, offsets, grades, _HUBER_WIDTH)
            gradient = weights + cost * np.einsum("ij,i->j", values, score_gradient)
            return weights @ weights / 2 + cost * loss, gradient @ basis

        with progress("Training SVM-Rank") as advance:
            optimum = minimize(
                objective,
                np.zeros(len(basis)),
                jac=True,
                method="L-BFGS-B",
                callback=lambda point: advance(1),
                options={"maxiter": self.iterations, "ftol": 1e-8},
            )
        self.coefficients = basis @ optimum.x
