"""A linear SVM for each label against all other documents, by a working-set method.

Few documents come near a label's margin. One matrix product finds those for a whole block of
labels, and the solver then visits only them. That is three times as fast as visiting all.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import csr, parts
from mltc_toolkit.core.algebra.products import largest_in_rows
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers.hinge import SquaredHinge, descend

_LABELS_AT_ONCE = 64
#: The constant column that carries the intercept. A larger one slows the descent.
_CONSTANT = 0.2
#: Weights below this are dropped, as in DiSMEC (Babbar and Schölkopf, 2017).
_SMALLEST_WEIGHT = 0.01
#: The first working set has the positive examples and about so many random documents.
_FIRST_NEGATIVES = 500
#: Working sets before the held-out documents join, and again after.
_ROUNDS = 2
#: A document joins a working set if it violates its margin by more than this.
_TOLERANCE = 0.05


@dataclass(frozen=True)
class OneAgainstRest:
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
        documents, labels = assigned.shape
        constant = np.full((documents, 1), _CONSTANT, np.float32)
        vectors = sparse.hstack((self.vectors, constant), "csr")
        by_label = assigned.T.tocsr()
        starts = range(0, labels, _LABELS_AT_ONCE)
        blocks = (by_label[start : start + _LABELS_AT_ONCE] for start in starts)
        train_block = partial(self._train_block, vectors, hidden, scored)

        weights = []
        intercepts = []
        best_margins = sparse.csr_array((len(scored), 0), dtype=np.float32)
        with progress("Training SVMs", labels) as advance:
            for block, block_intercepts, margins in map_threads(train_block, blocks, self.settings):
                weights.append(block)
                intercepts.append(block_intercepts)
                best_margins = largest_in_rows(sparse.hstack((best_margins, margins), "csr"), depth)
                advance(len(block_intercepts))
        return sparse.hstack(weights, "csr"), np.concatenate(intercepts), best_margins

    def _train_block(
        self,
        vectors: sparse.csr_array,
        hidden: np.ndarray,
        scored: np.ndarray,
        assigned: sparse.csr_array,
    ) -> tuple[sparse.csr_array, np.ndarray, sparse.csr_array]:
        """`assigned` is labels by documents, and so are the arrays here."""
        labels, documents = assigned.shape
        is_positive = assigned.toarray() > 0
        signs = np.where(is_positive, np.float32(1), np.float32(-1))
        duals = np.zeros_like(signs)
        weights = np.zeros((labels, vectors.shape[1]), np.float32)
        # Intercepts are drawn towards -1, not 0, where most negative examples need no step at all.
        weights[:, -1] = -1 / _CONSTANT
        passes = math.ceil(self.passes / _ROUNDS)
        loss = SquaredHinge(float(self.cost), float(self.cost), passes, self.settings.seed)

        def solve(working_sets: np.ndarray) -> None:
            for label in range(labels):
                rows = np.flatnonzero(working_sets[label])
                descend(parts(vectors), signs[label], rows, loss, weights[label], duals[label])

        def support_vectors() -> np.ndarray:
            """The documents that violate their margin now, or that have a part in the weights."""
            margins = (vectors @ weights.T).T
            return (signs * margins < 1 - _TOLERANCE) | (duals > 0)

        is_visible = np.ones(documents, bool)
        is_visible[hidden] = False
        random = np.random.default_rng(self.settings.seed)
        is_drawn = random.random(documents) < _FIRST_NEGATIVES / documents
        solve((is_positive | is_drawn) & is_visible)
        for _ in range(_ROUNDS - 1):
            solve(support_vectors() & is_visible)
        held_out_margins = vectors[scored] @ weights.T
        for _ in range(_ROUNDS):
            solve(support_vectors())

        term_weights = weights[:, :-1].T
        pruned = sparse.csr_array(term_weights * (np.abs(term_weights) >= _SMALLEST_WEIGHT))
        return pruned, weights[:, -1] * _CONSTANT, _with_every_cell(held_out_margins)


def _with_every_cell(dense: np.ndarray) -> sparse.csr_array:
    """SciPy's own conversion would drop a margin of zero."""
    height, width = dense.shape
    offsets = np.arange(height + 1) * width
    return csr(offsets, np.tile(np.arange(width), height), dense.ravel(), width)
