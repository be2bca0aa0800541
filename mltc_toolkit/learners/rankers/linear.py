"""What the linear rankers share: a weight for each feature, kept in RankLib's format."""

import numpy as np

from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.formats.features.ranklib_models import format_linear, heading_of, parse_linear
from mltc_toolkit.learners.rankers.base import Ranker, padded


def weighted_sums(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Unlike BLAS, einsum gives a row the same sum whatever the threads and the other rows are."""
    return np.einsum("ij,j->i", values, weights)


class LinearRanker(Ranker):
    #: The file's `##` lines. The first tells RankLib what kind of model to read.
    heading: str
    coefficients: np.ndarray
    intercept: float = 0.0

    def score(self, table: FeatureTable) -> np.ndarray:
        width = len(self.coefficients)
        values = padded(table.values, width)[:, :width]
        return weighted_sums(values, self.coefficients) + self.intercept

    def dumps(self) -> str:
        return format_linear(self.heading, self.coefficients, self.intercept)

    def loads(self, text: str) -> None:
        self.coefficients, self.intercept = parse_linear(text)
        self.heading = heading_of(text)

    def weights(self) -> np.ndarray:
        return self.coefficients

    def contributions(self, values: np.ndarray) -> np.ndarray:
        return values * self.coefficients
