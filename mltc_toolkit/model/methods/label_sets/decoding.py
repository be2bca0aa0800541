"""From a model's probabilities to label sets: support inference, calibration and GFM."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mltc_toolkit.learners.solvers.elastic_net import softmax
from mltc_toolkit.learners.solvers.isotonic import Isotonic
from mltc_toolkit.model.methods.label_sets.model import SetModel
from mltc_toolkit.model.methods.label_sets.support import row_blocks
from mltc_toolkit.runs.postprocess.gfm import gfm

SAMPLES = 1000
#: The share of the raw estimate that stays, to order the labels that calibration would tie.
_RAW_SHARE = 1e-3


class Decoded(NamedTuple):
    """Both are documents by labels."""

    marginals: np.ndarray
    chosen: np.ndarray


@dataclass(frozen=True, eq=False)
class Decoder:
    model: SetModel
    #: Which of S and G apply. Other letters are ignored.
    stages: str
    seed: int = 0
    #: Under S, the share of Q that still comes from samples, for the sets that the support lacks.
    smoothing: float = 0.0
    calibration: Isotonic | None = None

    def decode(self, x: sparse.csr_array) -> Decoded:
        shape = x.shape[0], self.model.support.labels
        decoded = Decoded(np.zeros(shape), np.zeros(shape, bool))
        for part in self._blocks(x):
            decoded.marginals[part], decoded.chosen[part] = self._decode(x[part])
        return decoded

    def entries(self, x: sparse.csr_array, y: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """The cells of Q and what they should have been, in batches."""
        for part in self._blocks(x):
            yield self._estimate(x[part])[0], self.model.support.outcomes(y[part])

    def _blocks(self, x: sparse.csr_array) -> list[slice]:
        support = self.model.support
        return row_blocks(x.shape[0], max(len(support), support.labels * len(support.sizes)))

    def _decode(self, x: sparse.csr_array) -> Decoded:
        support = self.model.support
        q, empty = self._estimate(x)
        marginals = q.sum(axis=2, dtype=np.float64).clip(max=1)
        if self.calibration is not None:
            mapped = self.calibration.apply(np.sqrt(q))
            q = (1 - _RAW_SHARE) * mapped + _RAW_SHARE * q
            marginals = (1 - _RAW_SHARE) * mapped.sum(axis=2).clip(max=1) + _RAW_SHARE * marginals
        if "G" in self.stages:
            chosen = gfm(q, support.sizes, empty if support.has_empty_set else -1.0)[0]
        elif "S" in self.stages:
            chosen = support.sets[self.model.set_scores(x).argmax(axis=1)].toarray() > 0
        else:
            chosen = self.model.most_probable(x)
        return Decoded(marginals, chosen)

    def _estimate(self, x: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """p(label, size) and p(empty set)."""
        if "S" not in self.stages:
            return self._sample(x)
        q, empty = self.model.support.q(softmax(self.model.set_scores(x))[0])
        if self.smoothing:
            sampled_q, sampled_empty = self._sample(x)
            q += self.smoothing * (sampled_q - q)
            empty += self.smoothing * (sampled_empty - empty)
        return q, empty

    def _sample(self, x: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        from mltc_toolkit.model.methods.label_sets.kernels import count_samples

        support = self.model.support
        shares, scores, links = self.model.chains(x)
        counts = np.zeros((len(scores), support.labels, len(support.sizes)), np.float32)
        empty = np.zeros(len(scores))
        quantiles = (np.arange(SAMPLES) + 0.5) / SAMPLES
        for row, log_odds in enumerate(scores):
            components = np.searchsorted(shares[row].cumsum()[:-1], quantiles)
            empty[row] = count_samples(
                log_odds, components, links, self._noise, support.column_of_size, counts[row]
            )
        return counts / SAMPLES, empty / SAMPLES

    @cached_property
    def _noise(self) -> np.ndarray:
        """All documents share these draws, so that none depends on its place in the input."""
        shape = SAMPLES, self.model.support.labels
        return np.random.default_rng(self.seed).logistic(size=shape).astype(np.float32)


def calibrate(entries: Iterable[tuple[np.ndarray, ...]]) -> Isotonic:
    """One map for all cells of Q. Most are tiny, and the square root gives those finer bins."""
    return Isotonic.fit((np.sqrt(q), outcomes) for q, outcomes in entries)
