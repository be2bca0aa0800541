"""Gives terms their columns, in the order in which they first appear."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numba import njit
from scipy import sparse

from mltc_toolkit.algebra.matrices import csr
from mltc_toolkit.text.tokens import NO_TERM, Tokens


def _free_slots(terms: int) -> np.ndarray:
    return np.full(2 << terms.bit_length(), -1, np.int32)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    #: The term of each column.
    terms: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    #: An open-addressing hash table of columns, at most half full; -1 is a free slot.
    slots: np.ndarray = field(default_factory=lambda: _free_slots(0))

    def __len__(self) -> int:
        return len(self.terms)

    def columns(self, terms: np.ndarray) -> np.ndarray:
        """Each term's column, or -1."""
        return _probe(terms, self.slots, self.terms, len(self), False)[0]

    def extended(self, terms: np.ndarray) -> Self:
        """A vocabulary that also has these terms. The present ones keep their columns."""
        new = terms[(self.columns(terms) < 0) & (terms != NO_TERM)]
        if not len(new):
            return self
        distinct = np.empty_like(new)
        distinct = distinct[: _probe(new, _free_slots(len(new)), distinct, 0, True)[1]]
        known = np.concatenate((self.terms, distinct))
        if len(self.slots) >= 2 * len(known):
            slots, first = self.slots.copy(), len(self)
        else:
            slots, first = _free_slots(len(known)), 0
        _probe(known[first:], slots, known, first, True)
        return type(self)(known, slots)

    def count(self, tokens: Tokens) -> sparse.csr_array:
        """Texts by terms. Terms that the vocabulary lacks are left out."""
        columns = self.columns(tokens.terms)
        return csr(*_count(columns, tokens.offsets, len(self)), len(self))


@njit(cache=True, nogil=True)
def _probe(
    wanted: np.ndarray, slots: np.ndarray, terms: np.ndarray, size: int, insert: bool
) -> tuple[np.ndarray, int]:
    columns = np.empty(len(wanted), np.int32)
    mask = len(slots) - 1
    for i in range(len(wanted)):
        slot = np.int64(wanted[i] >> np.uint64(20)) & mask
        while slots[slot] >= 0 and terms[slots[slot]] != wanted[i]:
            slot = (slot + 1) & mask
        if insert and slots[slot] < 0:
            slots[slot] = size
            terms[size] = wanted[i]
            size += 1
        columns[i] = slots[slot]
    return columns, size


@njit(cache=True, nogil=True)
def _count(
    columns: np.ndarray, offsets: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows keep their terms in the order of first use, which saves sorting them."""
    starts = np.zeros(len(offsets), np.int64)
    distinct = np.empty(len(columns), np.int32)
    counts = np.empty(len(columns), np.float32)
    tally = np.zeros(width, np.int32)
    size = 0
    for text in range(len(offsets) - 1):
        for column in columns[offsets[text] : offsets[text + 1]]:
            if column >= 0:
                distinct[size] = column
                size += tally[column] == 0
                tally[column] += 1
        for entry in range(starts[text], size):
            counts[entry] = tally[distinct[entry]]
            tally[distinct[entry]] = 0
        starts[text + 1] = size
    return starts, distinct[:size].copy(), counts[:size].copy()
