"""Puts features on one scale, so that one penalty suits them all."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.component import State

#: A feature that says nothing alone may still matter beside others.
_LEAST_RELEVANCE = 0.3


@dataclass(frozen=True, eq=False)
class FeatureScaler:
    """Sparse features, such as words, give rows of length 1. Dense ones are standardised."""

    divisors: np.ndarray
    #: The means of dense features; None for sparse ones.
    centres: np.ndarray | None = None

    @classmethod
    def fit(cls, x: sparse.csr_array) -> Self:
        documents, features = x.shape
        if 2 * x.nnz <= documents * features:
            # One column of large numbers must not drown the rest of its row.
            largest = np.ones(features)
            np.maximum.at(largest, x.indices, np.abs(x.data, dtype=np.float64))
            return cls(largest)
        values = x.toarray().astype(np.float64)
        spread = values.std(axis=0)
        return cls(np.where(spread > 0, spread, np.inf) * features**0.5, values.mean(axis=0))

    def apply(self, x: sparse.csr_array) -> sparse.csr_array:
        if self.centres is not None:
            standard = (x.toarray() - self.centres) / self.divisors
            return sparse.csr_array(standard.clip(-1e3, 1e3).astype(np.float32))
        values = x.data / self.divisors[x.indices]
        lengths = np.sqrt(reduce_groups(np.add, values**2, x.indptr))
        values /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(x.indptr))
        return sparse.csr_array((values.astype(np.float32), x.indices, x.indptr), x.shape)

    def save(self) -> State:
        return {"divisors": self.divisors, "centres": self.centres}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(state["divisors"], state["centres"])


def relevance(x: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """How much each feature says about each column of `y`: about 1 for a typical one.

    It is the size of a smoothed log odds ratio: the feature's amount in the documents with and
    without the label, against the amounts to expect by chance. Negative values are not amounts,
    so with any of those all features count the same.
    """
    if not x.data.any() or x.data.min() < 0:
        return np.ones((x.shape[1], y.shape[1]), np.float32)
    amounts = x / x.data.mean()
    inside = amounts.T @ y
    total = amounts.sum(axis=0)[:, None]
    by_chance = total * (inside.sum(axis=0) / total.sum())
    outside, outside_by_chance = (np.maximum(total - part, 0) for part in (inside, by_chance))
    ratios = np.log((inside + 1) / (by_chance + 1) * (outside_by_chance + 1) / (outside + 1))
    typical = np.sqrt(np.mean(ratios**2, axis=0)) + 1e-3
    return (_LEAST_RELEVANCE + np.abs(ratios) / typical).astype(np.float32)
