"""Term counts of a set of texts, and their TF-IDF vectors."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit
from scipy import sparse

from mltc_toolkit.algebra.matrices import Parts, parts, stacked, with_values
from mltc_toolkit.algebra.products import span
from mltc_toolkit.core.component import State
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class TermCounts:
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    #: Texts by terms.
    counts: sparse.csr_array = field(default_factory=lambda: sparse.csr_array((0, 0), dtype="f4"))
    #: Whether pairs of adjacent terms count as terms too.
    bigrams: bool = False

    def extended(self, tokens: Tokens | Iterable[Tokens], kept: np.ndarray | None = None) -> Self:
        """The texts at `kept` (by default all), followed by new ones, which may come in parts."""
        vocabulary = self.vocabulary
        keeps_all = kept is None or len(kept) == self.counts.shape[0]
        blocks = [self.counts if keeps_all else self.counts[kept]]
        for part in map(self._expand, [tokens] if isinstance(tokens, Tokens) else tokens):
            vocabulary = vocabulary.extended(part.terms)
            blocks.append(vocabulary.count(part))
        if keeps_all and len(blocks) == 1:
            return self
        return type(self)(vocabulary, stacked(blocks, len(vocabulary)), self.bigrams)

    def count(self, tokens: Tokens) -> sparse.csr_array:
        """Other texts' counts of these terms."""
        return self.vocabulary.count(self._expand(tokens))

    @cached_property
    def frequencies(self) -> np.ndarray:
        """The number of texts that have each term."""
        frequencies = np.zeros(len(self.vocabulary), np.int32)
        np.add.at(frequencies, self.counts.indices, np.int32(1))
        return frequencies

    @cached_property
    def idf(self) -> np.ndarray:
        """0 for a term whose texts have left, as if it were unknown."""
        return inverse_frequency(self.frequencies, self.counts.shape[0]) * (self.frequencies > 0)

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Counts as TF-IDF vectors of length 1."""
        return tf_idf(counts, self.idf)

    def save(self) -> State:
        smallest = np.min_scalar_type(int(self.counts.data.max(initial=0)))
        return {
            "terms": self.vocabulary.terms,
            "slots": self.vocabulary.slots,
            "counts": with_values(self.counts, self.counts.data.astype(smallest)),
            "frequencies": self.frequencies,
            "bigrams": self.bigrams,
        }

    @classmethod
    def load(cls, state: State) -> Self:
        loaded = cls(Vocabulary(state["terms"], state["slots"]), state["counts"], state["bigrams"])
        vars(loaded)["frequencies"] = state["frequencies"]  # spares reading all the counts
        return loaded

    def _expand(self, tokens: Tokens) -> Tokens:
        return tokens.with_bigrams() if self.bigrams else tokens


def inverse_frequency(frequencies: np.ndarray, texts: int) -> np.ndarray:
    return (1 + np.log((1 + texts) / (1 + frequencies))).astype(np.float32)


def tf_idf(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """(1 + ln count) × idf, with each row scaled to length 1."""
    return with_values(counts, _tf_idf(parts(counts), idf))


@njit(cache=True, nogil=True)
def _tf_idf(matrix: Parts, idf: np.ndarray) -> np.ndarray:
    offsets, columns, counts = matrix
    weights = np.empty(len(counts), np.float32)
    for row in range(len(offsets) - 1):
        squares = 1e-30
        for entry in span(offsets, row):
            damped = 1.0 if counts[entry] == 1 else 1 + np.log(counts[entry])
            weights[entry] = damped * idf[columns[entry]]
            squares += weights[entry] ** 2
        scale = 1 / np.sqrt(squares)
        for entry in span(offsets, row):
            weights[entry] *= scale
    return weights
