"""How often labels are assigned together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.run import Run, id_key

#: A document with more labels, such as a merged record, adds no pairs. Their number would grow
#: with the square of its labels, and they would say nothing.
_MOST_LABELS = 200


@dataclass(frozen=True, eq=False)
class Cooccurrence:
    label_ids: Sequence[str]
    #: The number of documents with each label.
    counts: np.ndarray
    #: The number of documents with both labels: symmetric, with nothing on the diagonal.
    pairs: sparse.csr_array

    @classmethod
    def from_matrix(cls, label_ids: Sequence[str], assigned: sparse.csr_array) -> Self:
        """From a binary matrix of documents by labels."""
        ordinary = assigned[np.diff(assigned.indptr) <= _MOST_LABELS]
        pairs = _without_diagonal(sparse.csr_array(ordinary.T @ ordinary))
        return cls(label_ids, assigned.sum(axis=0), pairs)

    @classmethod
    def from_run(cls, run: Run) -> Self:
        """Counts every pair that the run holds, so pass `gold.relevant()` or `run.top(5)`."""
        assigned = sparse.csr_array(
            (np.ones(len(run.labels)), run.labels, run.offsets), (len(run), len(run.label_ids))
        )
        return cls.from_matrix(run.label_ids, assigned)

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, str, float]]) -> Self:
        """From two labels and their count. A label paired with itself gives its own count."""
        counts: dict[tuple[str, str], float] = {}
        for first, second, count in pairs:
            if not 0 <= count < np.inf or counts.get((first, second), count) != count:
                raise MltcError(f"'{first}' and '{second}' need one count, of 0 or more.")
            counts[first, second] = counts[second, first] = count
        if not any(counts.values()):
            raise MltcError("No pair of known labels has a count.")
        label_ids = sorted({first for first, _ in counts}, key=id_key)
        index = {label: position for position, label in enumerate(label_ids)}
        rows = [index[first] for first, _ in counts]
        columns = [index[second] for _, second in counts]
        matrix = sparse.csr_array((list(counts.values()), (rows, columns)), dtype=np.float64)
        return cls(label_ids, matrix.diagonal(), _without_diagonal(matrix))

    @property
    def has_label_counts(self) -> bool:
        """Whether every label in a pair has its own count, which a list of pairs may lack."""
        return bool(self.counts[self.pairs.indices].all())


def _without_diagonal(matrix: sparse.csr_array) -> sparse.csr_array:
    pairs = sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal(), dtype=matrix.dtype))
    pairs.eliminate_zeros()
    pairs.sort_indices()
    return pairs
