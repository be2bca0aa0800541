"""Finds known phrases in texts, in a time that does not depend on how many are known."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.groups import group_of, members_of, offsets_of
from mltc_toolkit.algebra.matrices import csr
from mltc_toolkit.core.component import State
from mltc_toolkit.text.tokens import Tokens, joined
from mltc_toolkit.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class PhraseFinder:
    #: Every start of a phrase, as one joined term.
    prefixes: Vocabulary
    #: Prefixes by owners: whose whole phrase each prefix is.
    owners: sparse.csr_array

    @classmethod
    def build(cls, phrases: Tokens, owners: np.ndarray, width: int) -> Self:
        lengths = np.diff(phrases.offsets)
        starts, lengths, owners = (v[lengths > 0] for v in (phrases.offsets[:-1], lengths, owners))
        whole = phrases.terms[starts]
        seen = [whole.copy()]
        for step in range(1, lengths.max(initial=0)):
            longer = np.flatnonzero(lengths > step)
            whole[longer] = joined(whole[longer], phrases.terms[starts[longer] + step])
            seen.append(whole[longer])
        prefixes = Vocabulary().extended(np.concatenate(seen))
        cells = (prefixes.columns(whole), owners.astype(np.int32))
        return cls(
            prefixes, sparse.csr_array((np.ones(len(whole), bool), cells), (len(prefixes), width))
        )

    def find(self, texts: Tokens) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Texts by owners, twice: the number of matches, and 1 / (1 + the first one's position)."""
        width = self.owners.shape[1]
        rows, places, prefixes = self._prefixes_in(texts)
        entries, offsets = members_of(self.owners.indptr, prefixes)
        match = group_of(offsets)
        cells, cell, counts = np.unique(
            rows[match] * width + self.owners.indices[entries],
            return_inverse=True,
            return_counts=True,
        )
        first = np.zeros(len(cells))
        np.maximum.at(first, cell, 1 / (1 + places[match]))
        pattern = offsets_of(np.bincount(cells // width, minlength=len(texts))), cells % width
        return csr(*pattern, counts.astype(np.float32), width), csr(*pattern, first, width)

    def _prefixes_in(self, texts: Tokens) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The text, position and prefix of each whole phrase, grown a word at a time."""
        is_whole = self.owners.indptr
        prefixes = self.prefixes.columns(texts.terms)
        starts = np.flatnonzero(prefixes >= 0)
        prefixes, terms = prefixes[starts], texts.terms[starts]
        rows = group_of(np.searchsorted(starts, texts.offsets))
        found: list[tuple[np.ndarray, ...]] = []
        length = 1
        while not found or len(starts):
            whole = is_whole[prefixes + 1] > is_whole[prefixes]
            found.append((rows[whole], starts[whole] - texts.offsets[rows[whole]], prefixes[whole]))
            terms = joined(terms, texts.terms.take(starts + length, mode="clip"))
            prefixes = self.prefixes.columns(terms)
            alive = np.flatnonzero(prefixes >= 0)
            alive = alive[starts[alive] + length < texts.offsets[rows[alive] + 1]]
            starts, rows, terms, prefixes = (
                starts[alive],
                rows[alive],
                terms[alive],
                prefixes[alive],
            )
            length += 1
        rows, places, prefixes = map(np.concatenate, zip(*found, strict=True))
        return rows, places, prefixes

    def save(self) -> State:
        return {"prefixes": {"terms": self.prefixes.terms}, "owners": self.owners}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(Vocabulary(state["prefixes"]["terms"]), state["owners"])
