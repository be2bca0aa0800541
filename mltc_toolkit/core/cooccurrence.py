"""How often labels are assigned together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.run import Run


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
        pairs = sparse.csr_array(assigned.T @ assigned)
        counts = pairs.diagonal()
        pairs = sparse.csr_array(pairs - sparse.diags_array(counts, dtype=pairs.dtype))
        pairs.eliminate_zeros()
        pairs.sort_indices()
        return cls(label_ids, counts, pairs)

    @classmethod
    def from_run(cls, run: Run) -> Self:
        """Counts every pair that the run holds, so pass `gold.relevant()` or `run.top(5)`."""
        assigned = sparse.csr_array(
            (np.ones(len(run.labels)), run.labels, run.offsets), (len(run), len(run.label_ids))
        )
        return cls.from_matrix(run.label_ids, assigned)
