"""Texts as arrays of terms.

A term is the 64-bit hash of its stem. Workers then need no shared dictionary, and a model's
vocabulary is an array that loads at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.groups import members_of, offsets_of

NO_TERM = 0


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The term that stands for one term followed by another."""
    return (first ^ (first >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + second


@dataclass(frozen=True, eq=False)
class Tokens:
    """Text i is `terms[offsets[i]:offsets[i + 1]]`."""

    terms: np.ndarray
    offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The texts of all the parts, of which there must be at least one."""
        sizes = np.concatenate([np.diff(part.offsets) for part in parts])
        return cls(np.concatenate([part.terms for part in parts]), offsets_of(sizes))

    def take(self, rows: np.ndarray) -> Self:
        entries, offsets = members_of(self.offsets, rows)
        return type(self)(self.terms[entries], offsets)

    def with_bigrams(self) -> Self:
        """Each term followed by the bigram that it starts, or by NO_TERM at a text's end."""
        terms = np.full((len(self.terms), 2), NO_TERM, np.uint64)
        terms[:, 0] = self.terms
        terms[:-1, 1] = joined(self.terms[:-1], self.terms[1:])
        terms[self.offsets[self.offsets > 0] - 1, 1] = NO_TERM
        return type(self)(terms.ravel(), 2 * self.offsets)
