"""Gives terms their columns, in the order in which they first appear."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.algebra.products import span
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
        return _columns(terms, self.slots, self.terms)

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
    def slots(self) -> np.ndarray:
        """The hash table that `slot_of` searches."""
        return _hash_table(self.terms, len(self), len(self))


class GrowingVocabulary:
    """Takes terms part by part, in a time that is linear in their number."""

    def __init__(self, start: Vocabulary) -> None:
        self._terms = start.terms
        self._slots = start.slots.copy()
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
        columns, self._size = _insert(terms, self._slots, self._terms, self._size)
        return columns

    def finish(self) -> Vocabulary:
        vocabulary = Vocabulary(self._terms[: self._size].copy())
        vars(vocabulary)["slots"] = self._slots  # spares building the table again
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


@njit(cache=True, nogil=True, inline="always")
def slot_of(term: np.uint64, slots: np.ndarray, terms: np.ndarray) -> np.uint64:
    """The slot that holds the term's column, or else the free one where it would go."""
    mask = np.uint64(len(slots) - 1)
    slot = term >> np.uint64(20) & mask
    while slots[slot] >= 0 and terms[np.uint32(slots[slot])] != term:
        slot = slot + np.uint64(1) & mask
    return slot


@njit(cache=True, nogil=True)
def _columns(wanted: np.ndarray, slots: np.ndarray, terms: np.ndarray) -> np.ndarray:
    columns = np.empty(len(wanted), np.int32)
    for at in range(len(wanted)):
        columns[at] = slots[slot_of(wanted[at], slots, terms)]
    return columns


@njit(cache=True, nogil=True)
def _insert(
    wanted: np.ndarray, slots: np.ndarray, terms: np.ndarray, size: int
) -> tuple[np.ndarray, int]:
    columns = np.empty(len(wanted), np.int32)
    for at in range(len(wanted)):
        slot = slot_of(wanted[at], slots, terms)
        if slots[slot] < 0 and wanted[at] != NO_TERM:
            slots[slot] = size
            terms[size] = wanted[at]
            size += 1
        columns[at] = slots[slot]
    return columns, size


@njit(cache=True, nogil=True)
def _count(
    columns: np.ndarray, offsets: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows keep their terms in the order of first use, which saves sorting them."""
    starts = np.zeros(len(offsets), np.int64)
    distinct = np.empty(len(columns), np.int32)
    counts = np.empty(len(columns), np.float32)
    # Without a branch: negative columns share the last cell, which is never 0.
    tally = np.zeros(width + 1, np.uint32)
    size = np.uint64(0)
    for text in range(len(offsets) - 1):
        tally[width] = 1
        for token in span(offsets, text):
            column = min(np.uint32(columns[token]), np.uint32(width))
            distinct[size] = column
            size += np.uint64(tally[column] == 0)
            tally[column] += 1
        starts[text + 1] = size
        for entry in span(starts, text):
            counts[entry] = tally[np.uint32(distinct[entry])]
            tally[np.uint32(distinct[entry])] = 0
    return starts, distinct[:size].copy(), counts[:size].copy()
