"""Linear SVMs that each see every document, trained a block of labels at a time.

The labels of a block share each pass over the matrix, and fill the processor's vector registers.
scikit-learn's LinearSVC passes over it for each label; docs/results/study.md has what that costs.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import Parts, csr, parts
from mltc_toolkit.core.algebra.products import largest_in_rows, span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings

_BLOCK = 64
#: The constant term of every document. A larger one slows the descent.
_BIAS = 0.2
#: Weights below this are dropped, as in DiSMEC (Babbar and Schölkopf, 2017).
_SMALLEST = 0.01
#: A smaller change of a dual variable is not worth writing to the weights.
_SMALLEST_STEP = 2e-3


@dataclass(frozen=True)
class OneAgainstRest:
    """Squared hinge loss, by dual coordinate descent (Hsieh et al. 2008), as in LIBLINEAR."""

    #: Documents by terms.
    vectors: sparse.csr_array
    cost: float
    passes: int
    settings: Settings

    def train(
        self, assigned: sparse.csr_array, hidden: np.ndarray, scored: np.ndarray, depth: int
    ) -> tuple[sparse.csr_array, np.ndarray, sparse.csr_array]:
        """Weights (terms by labels), intercepts, and the `depth` best margins of the `scored` rows.

        The margins are taken before the `hidden` rows join the training.
        """
        count, labels = assigned.shape
        vectors = sparse.hstack((self.vectors, np.full((count, 1), _BIAS, np.float32)), "csr")
        by_label = assigned.tocsc()
        blocks = (by_label[:, start : start + _BLOCK] for start in range(0, labels, _BLOCK))
        weights, intercepts, best = (
            [],
            [],
            sparse.csr_array((len(scored), 0), dtype=np.float32),
        )
        with progress("Training SVMs", labels) as advance:
            task = partial(self._train_block, vectors, hidden, scored)
            for block, block_intercepts, margins in map_threads(task, blocks, self.settings):
                weights.append(block)
                intercepts.append(block_intercepts)
                best = largest_in_rows(sparse.hstack((best, margins), "csr"), depth)
                advance(len(block_intercepts))
        return sparse.hstack(weights, "csr"), np.concatenate(intercepts), best

    def _train_block(
        self,
        vectors: sparse.csr_array,
        hidden: np.ndarray,
        scored: np.ndarray,
        assigned: sparse.csc_array,
    ) -> tuple[sparse.csr_array, np.ndarray, sparse.csr_array]:
        count, labels = assigned.shape
        signs = np.full((count, _BLOCK), -1, np.float32)
        signs[assigned.nonzero()] = 1
        weights, duals = np.zeros((vectors.shape[1], _BLOCK), np.float32), np.zeros_like(signs)
        # Intercepts are drawn towards -1, not 0, where most negative examples need no step at all.
        weights[-1] = -1 / _BIAS
        random, ridge = np.random.default_rng(self.settings.seed), np.float32(0.5 / self.cost)

        def descend(rows: np.ndarray) -> None:
            for _ in range(self.passes):
                _descend(parts(vectors), signs, random.permutation(rows), ridge, weights, duals)

        descend(np.delete(np.arange(count), hidden))
        margins = (vectors[scored] @ weights)[:, :labels]
        descend(np.arange(count))
        terms = weights[:-1, :labels]
        offsets, columns = (
            np.arange(len(scored) + 1) * labels,
            np.tile(np.arange(labels), len(scored)),
        )
        return (
            sparse.csr_array(terms * (np.abs(terms) >= _SMALLEST)),
            weights[-1, :labels] * _BIAS,
            csr(offsets, columns, margins.ravel(), labels),
        )


@njit(cache=True, nogil=True)
def _descend(
    vectors: Parts,
    signs: np.ndarray,
    rows: np.ndarray,
    ridge: np.float32,
    weights: np.ndarray,
    duals: np.ndarray,
) -> None:
    (offsets, columns, values), width = vectors, weights.shape[1]
    margins = np.empty(width, np.float32)
    for row in rows:
        margins[:], curvature = 0, ridge
        for entry in span(offsets, row):
            own, value = weights[np.uint32(columns[entry])], values[entry]
            curvature += value * value
            for label in range(width):
                margins[label] += value * own[label]
        for label in range(width):
            sign, dual = signs[row, label], duals[row, label]
            step = np.float32(max(-dual, (1 - sign * margins[label] - ridge * dual) / curvature))
            if abs(step) > _SMALLEST_STEP:
                duals[row, label] += step
                for entry in span(offsets, row):
                    weights[np.uint32(columns[entry]), label] += step * sign * values[entry]
