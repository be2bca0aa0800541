"""Gives terms their columns, in the order in which they first appear."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.text.tokens import NO_TERM, Tokens


@dataclass(frozen=True, eq=False)
class Vocabulary:
    #: The term of each column. This is all that a model stores.
    terms: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))

    def __len__(self) -> int:
        return len(self.terms)

    def columns(self, terms: np.ndarray) -> np.ndarray:
        """Each term's column, or -1."""
        return _probe(terms, self._slots, self.terms, len(self), False)[0]

    def extended(self, terms: np.ndarray) -> Self:
        """A vocabulary that also has these terms. The present ones keep their columns."""
        new = terms[(self.columns(terms) < 0) & (terms != NO_TERM)]
        if not len(new):
            return self
        growing = GrowingVocabulary(self)
        growing.add(new)
        return growing.finish()  # type: ignore[return-value]

    def count(self, tokens: Tokens) -> sparse.csr_array:
        """Texts by terms. Terms that the vocabulary lacks are left out."""
        return count_columns(self.columns(tokens.terms), tokens.offsets, len(self))

    @cached_property
    def _slots(self) -> np.ndarray:
        return _hash_table(self.terms, len(self), len(self))


class GrowingVocabulary:
    """Takes terms part by part, in a time that is linear in their number."""

    def __init__(self, start: Vocabulary) -> None:
        self._terms = start.terms
        self._slots = start._slots.copy()
        self._size = len(start)

    def add(self, terms: np.ndarray) -> np.ndarray:
        """Each term's column, a new one if need be; -1 for NO_TERM."""
        needed = self._size + len(terms)
        if needed > len(self._terms):
            room = np.empty(needed + self._size // 2, np.uint64)
            room[: self._size] = self._terms[: self._size]
            self._terms = room
        if 2 * needed > len(self._slots):
            self._slots = _hash_table(self._terms, self._size, needed)
        columns, self._size = _probe(terms, self._slots, self._terms, self._size, True)
        return columns

    def finish(self) -> Vocabulary:
        vocabulary = Vocabulary(self._terms[: self._size].copy())
        vars(vocabulary)["_slots"] = self._slots  # spares building the table again
        return vocabulary


def count_columns(columns: np.ndarray, offsets: np.ndarray, width: int) -> sparse.csr_array:
    """Texts by columns, from each text's tokens as columns. Negative ones are left out."""
    return csr(*_count(columns, offsets, width), width)


def _hash_table(terms: np.ndarray, size: int, capacity: int) -> np.ndarray:
    """The columns of the first terms, by open addressing. It is at most half full; -1 is free."""
    slots = np.full(2 << capacity.bit_length(), -1, np.int32)
    _place(terms[:size], slots)
    return slots


@njit(cache=True, nogil=True)
def _place(terms: np.ndarray, slots: np.ndarray) -> None:
    mask = len(slots) - 1
    for column in range(len(terms)):
        slot = np.int64(terms[column] >> np.uint64(20)) & mask
        while slots[slot] >= 0:
            slot = (slot + 1) & mask
        slots[slot] = column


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
        if insert and slots[slot] < 0 and wanted[i] != NO_TERM:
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
