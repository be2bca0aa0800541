"""The support: the distinct label sets of the training documents."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

#: How many numbers a block's largest arrays should hold, to stay in the processor's cache.
_BLOCK_CELLS = 2**19


def row_blocks(documents: int, cells_each: int) -> list[slice]:
    size = max(1, _BLOCK_CELLS // cells_each)
    return [slice(start, start + size) for start in range(0, documents, size)]


def unseen_share(y: np.ndarray) -> float:
    """How often a new document's set will be outside the support (Good and Turing's estimate)."""
    return np.count_nonzero(np.bincount(SetSupport.of(y)[1]) == 1) / (len(y) + 1)


@dataclass(frozen=True, eq=False)
class SetSupport:
    #: Sets by labels, in float32.
    sets: sparse.csr_array

    @classmethod
    def of(cls, y: np.ndarray) -> tuple[Self, np.ndarray]:
        """The support of a binary matrix, and the set that each of its rows is."""
        packed = np.packbits(y > 0, axis=1)
        _, first, set_of = np.unique(packed, axis=0, return_index=True, return_inverse=True)
        return cls(sparse.csr_array(y[first], dtype=np.float32)), set_of.ravel()

    def __len__(self) -> int:
        return self.sets.shape[0]

    @property
    def labels(self) -> int:
        return self.sets.shape[1]

    @cached_property
    def set_sizes(self) -> np.ndarray:
        return np.diff(self.sets.indptr)

    @property
    def has_empty_set(self) -> bool:
        return not self.set_sizes.all()

    @cached_property
    def sizes(self) -> np.ndarray:
        """The sizes that sets have, but for 0: the columns of the matrix Q that GFM takes."""
        return np.unique(np.maximum(self.set_sizes, 1))

    @cached_property
    def column_of_size(self) -> np.ndarray:
        """For every size from 0 to all labels, the column of the nearest one in `sizes`."""
        return np.abs(np.arange(self.labels + 1)[:, None] - self.sizes).argmin(axis=1)

    def sums(self, scores: np.ndarray) -> np.ndarray:
        """Documents by sets: the total score of each set's labels."""
        return np.ascontiguousarray(scores @ self.sets.T)

    def q(self, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From each document's distribution over the sets: p(label, size), and p(empty set)."""
        q = np.ascontiguousarray(probabilities @ self._cells)
        empty = probabilities[:, self.set_sizes == 0].sum(axis=1)
        return q.reshape(len(q), self.labels, len(self.sizes)), empty

    def outcomes(self, y: np.ndarray) -> np.ndarray:
        """The Q of documents whose sets are known."""
        columns = self.column_of_size[np.count_nonzero(y, axis=1)]
        return y[:, :, None] * (columns[:, None, None] == np.arange(len(self.sizes)))

    @cached_property
    def _cells(self) -> sparse.csr_array:
        """Sets by the cells of Q that they add to."""
        columns = np.repeat(self.column_of_size[self.set_sizes], self.set_sizes)
        cells = self.sets.indices * len(self.sizes) + columns
        shape = len(self), self.labels * len(self.sizes)
        return sparse.csr_array((self.sets.data, cells, self.sets.indptr), shape)
