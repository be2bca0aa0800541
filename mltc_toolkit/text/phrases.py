"""Finds known phrases in texts, in a time that does not depend on how many are known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import csr, raw_parts
from mltc_toolkit.core.algebra.products import span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.component import State
from mltc_toolkit.text.tokens import NO_TERM, Tokens, joined
from mltc_toolkit.text.vocabulary import Vocabulary, count_columns, slot_of

_joined: Callable[..., np.uint64] = njit(inline="always")(joined)  # type: ignore[assignment]


class Occurrences(NamedTuple):
    """Where known phrases stand. Text i has those from `offsets[i]` to `offsets[i + 1]`."""

    offsets: np.ndarray
    #: Columns of `PhraseFinder.prefixes`.
    phrases: np.ndarray
    #: The number of terms before each, in rising order.
    places: np.ndarray
    #: Whether each is a part of a longer one, as "policy" is of "fisheries policy".
    are_nested: np.ndarray


@dataclass(frozen=True, eq=False)
class PhraseFinder:
    #: Every start of a phrase, as one joined term.
    prefixes: Vocabulary
    #: Prefixes by owners: whose whole phrase each prefix is.
    owners: sparse.csr_array

    @classmethod
    def build(cls, phrases: Tokens, owners: np.ndarray, width: int) -> Self:
        starts, whole = _joined_terms(phrases)
        prefixes = Vocabulary().extended(starts)
        has_words = whole != NO_TERM
        cells = prefixes.columns(whole[has_words]), owners[has_words].astype(np.int32)
        marks = np.ones(has_words.sum(), bool)
        return cls(prefixes, sparse.csr_array((marks, cells), (len(prefixes), width)))

    def columns(self, phrases: Tokens) -> np.ndarray:
        """Each phrase's column in `prefixes`, or -1."""
        return self.prefixes.columns(_joined_terms(phrases)[1])

    def find(self, texts: Tokens) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Texts by owners, twice: the number of matches, and 1 / (1 + the first one's position)."""
        return self.by_owner(self.occurrences(texts))

    def by_owner(self, found: Occurrences) -> tuple[sparse.csr_array, sparse.csr_array]:
        """`find`, from the texts' occurrences."""
        width = self.owners.shape[1]
        offsets, owners, counts, first = _by_owner(*found[:3], *raw_parts(self.owners)[:2], width)
        return csr(offsets, owners, counts, width), csr(offsets, owners, first, width)

    def by_phrase(self, found: Occurrences, only_nested: bool = False) -> sparse.csr_array:
        """Texts by prefixes: the number of occurrences."""
        phrases = np.where(found.are_nested, found.phrases, -1) if only_nested else found.phrases
        return count_columns(phrases, found.offsets, len(self.prefixes))

    def occurrences(self, texts: Tokens) -> Occurrences:
        known = self.prefixes.slots, self.prefixes.terms, raw_parts(self.owners)[0]
        offsets, *found = _occurrences(texts.terms, texts.offsets, *known, len(texts.terms))
        if offsets[-1] > len(texts.terms):
            offsets, *found = _occurrences(texts.terms, texts.offsets, *known, int(offsets[-1]))
        return Occurrences(offsets, *(each[: offsets[-1]] for each in found))

    def save(self) -> State:
        return {"prefixes": {"terms": self.prefixes.terms}, "owners": self.owners}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(Vocabulary(state["prefixes"]["terms"]), state["owners"])


def _joined_terms(phrases: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The term of every start of the phrases, and of each whole one: NO_TERM if it is empty."""
    starts = phrases.offsets[:-1]
    lengths = np.diff(phrases.offsets)
    whole = np.full(len(phrases), NO_TERM, np.uint64)
    seen = [whole[:0]]
    for step in range(lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > step)
        whole[longer] = joined(whole[longer], phrases.terms[starts[longer] + step])
        seen.append(whole[longer])
    return np.concatenate(seen), whole


@njit(cache=True, nogil=True)
def _occurrences(
    terms: np.ndarray,
    offsets: np.ndarray,
    slots: np.ndarray,
    prefixes: np.ndarray,
    owner_offsets: np.ndarray,
    room: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Matches are grown a word at a time. Those that there is no room for are only counted."""
    starts = np.zeros(len(offsets), np.int64)
    phrases = np.empty(room + 1, np.int32)
    places = np.empty(room + 1, np.int32)
    are_nested = np.empty(room + 1, np.bool_)
    size = 0
    for text in range(len(offsets) - 1):
        reached = 0  # the furthest end of a phrase so far
        for start in range(offsets[text], offsets[text + 1]):
            first = size
            term = np.uint64(NO_TERM)
            for last in range(start, offsets[text + 1]):
                term = _joined(term, terms[np.uint64(last)])
                prefix = slots[slot_of(term, slots, prefixes)]
                if prefix < 0:
                    break
                if owner_offsets[prefix + 1] > owner_offsets[prefix]:
                    at = min(size, room)
                    phrases[at], places[at] = prefix, start - offsets[text]
                    are_nested[at] = reached > last
                    if size > first:
                        are_nested[at - 1] = True
                    reached = max(reached, last + 1)
                    size += 1
        starts[text + 1] = size
    return starts, phrases, places, are_nested


@njit(cache=True, nogil=True, error_model="numpy")
def _by_owner(
    offsets: np.ndarray,
    phrases: np.ndarray,
    places: np.ndarray,
    owner_offsets: np.ndarray,
    owners: np.ndarray,
    width: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    room = 0
    for phrase in phrases:
        room += owner_offsets[phrase + 1] - owner_offsets[phrase]
    starts = np.zeros(len(offsets), np.int64)
    columns = np.empty(room, np.int32)
    counts = np.zeros(room, np.float32)
    first = np.empty(room, np.float32)
    cells = np.full(width, -1, np.int32)
    size = 0
    for text in range(len(offsets) - 1):
        for match in span(offsets, text):
            for entry in span(owner_offsets, phrases[match]):
                owner = owners[entry]
                if cells[owner] < starts[text]:
                    cells[owner], columns[size], first[size] = size, owner, 1 / (1 + places[match])
                    size += 1
                counts[cells[owner]] += 1
        starts[text + 1] = size
    return starts, columns[:size].copy(), counts[:size].copy(), first[:size].copy()
