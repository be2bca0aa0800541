"""Isotonic calibration: a rising map from estimated probabilities to observed frequencies."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.core.component import State


@dataclass(frozen=True, eq=False)
class Isotonic:
    """Linear between its knots, and constant beyond the ends."""

    inputs: np.ndarray
    outputs: np.ndarray

    @classmethod
    def fit(cls, chunks: Iterable[tuple[np.ndarray, np.ndarray]], bins: int = 10_000) -> Self:
        """From chunks of (estimates in [0, 1], outcomes of 0 or 1), each pair of one shape.

        Only each bin's totals are kept, so the chunks need not fit in memory together.
        Without any data, the map changes nothing.
        """
        from scipy.optimize import isotonic_regression

        counts = np.zeros(bins)
        hits = np.zeros(bins)
        for estimates, outcomes in chunks:
            bin_of = (np.ravel(estimates) * bins).astype(np.intp).clip(0, bins - 1)
            counts += np.bincount(bin_of, minlength=bins)
            hits += np.bincount(bin_of, np.ravel(outcomes), minlength=bins)
        filled = np.flatnonzero(counts)
        if not len(filled):
            return cls(np.array([0.0, 1.0]), np.array([0.0, 1.0]))
        fitted = isotonic_regression(hits[filled] / counts[filled], weights=counts[filled])
        # The first and last bin of each pooled block describe the whole map.
        knots = np.union1d(fitted.blocks[:-1], fitted.blocks[1:] - 1)
        return cls((filled[knots] + 0.5) / bins, fitted.x[knots])

    def apply(self, estimates: np.ndarray) -> np.ndarray:
        """Calibrated probabilities, in the same shape."""
        return np.interp(estimates, self.inputs, self.outputs)

    def save(self) -> State:
        return {"inputs": self.inputs, "outputs": self.outputs}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(state["inputs"], state["outputs"])
