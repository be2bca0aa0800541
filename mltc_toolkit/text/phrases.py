"""Finds known phrases in texts, in a time that does not depend on how many are known."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, members_of, offsets_of
from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.component import State
from mltc_toolkit.text.tokens import NO_TERM, Tokens, joined
from mltc_toolkit.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Occurrences:
    """Where known phrases stand in some texts, the shortest phrases first."""

    texts: Tokens
    rows: np.ndarray
    #: Positions in `texts.terms`.
    starts: np.ndarray
    ends: np.ndarray
    #: Columns of `PhraseFinder.prefixes`.
    phrases: np.ndarray

    def are_nested(self) -> np.ndarray:
        """Whether each is a part of a longer one, as "policy" is of "fisheries policy"."""
        longest = np.zeros(len(self.texts.terms) + 1, np.int64)
        np.maximum.at(longest, self.starts + 1, self.ends)
        from_the_left = np.maximum.accumulate(longest)[self.starts]
        return (longest[self.starts + 1] > self.ends) | (from_the_left >= self.ends)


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
        entries, offsets = members_of(self.owners.indptr, found.phrases)
        match = group_of(offsets)
        cells, cell, counts = np.unique(
            found.rows[match] * width + self.owners.indices[entries],
            return_inverse=True,
            return_counts=True,
        )
        places = found.starts - found.texts.offsets[found.rows]
        first = np.zeros(len(cells))
        np.maximum.at(first, cell, 1 / (1 + places[match]))
        sizes = np.bincount(cells // width, minlength=len(found.texts))
        pattern = offsets_of(sizes), cells % width
        return csr(*pattern, counts.astype(np.float32), width), csr(*pattern, first, width)

    def by_phrase(self, found: Occurrences, weights: np.ndarray) -> sparse.csr_array:
        """Texts by prefixes: the sum of the occurrences' weights."""
        shape = len(found.texts), len(self.prefixes)
        return sparse.csr_array((weights.astype(np.float32), (found.rows, found.phrases)), shape)

    def occurrences(self, texts: Tokens) -> Occurrences:
        """Matches are grown a word at a time."""
        is_whole = self.owners.indptr
        prefixes = self.prefixes.columns(texts.terms)
        starts = np.flatnonzero(prefixes >= 0)
        prefixes = prefixes[starts]
        terms = texts.terms[starts]
        rows = group_of(np.searchsorted(starts, texts.offsets))
        found: list[tuple[np.ndarray, ...]] = []
        length = 1
        while not found or len(starts):
            whole = np.flatnonzero(is_whole[prefixes + 1] > is_whole[prefixes])
            found.append((rows[whole], starts[whole], starts[whole] + length, prefixes[whole]))
            terms = joined(terms, texts.terms.take(starts + length, mode="clip"))
            prefixes = self.prefixes.columns(terms)
            alive = np.flatnonzero(prefixes >= 0)
            alive = alive[starts[alive] + length < texts.offsets[rows[alive] + 1]]
            starts, rows, terms, prefixes = (v[alive] for v in (starts, rows, terms, prefixes))
            length += 1
        return Occurrences(texts, *map(np.concatenate, zip(*found, strict=True)))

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
