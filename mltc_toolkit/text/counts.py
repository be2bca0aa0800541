"""Term counts of a set of texts, and their TF-IDF vectors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import (
    Parts,
    Stacking,
    column_sizes,
    csr,
    raw_parts,
    with_values,
)
from mltc_toolkit.core.algebra.products import span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.component import State
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.text.vocabulary import GrowingVocabulary, Vocabulary, count_columns

#: 1 + ln count, for the small counts. A logarithm for each entry would take most of the time.
_DAMPED = np.array([0, *(1 + math.log(count) for count in range(1, 256))], np.float32)


@dataclass(frozen=True, eq=False)
class TermCounts:
    """How often each of some texts has each term."""

    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    #: Texts by terms.
    counts: sparse.csr_array = field(default_factory=lambda: sparse.csr_array((0, 0), dtype="f4"))
    #: Whether pairs of adjacent terms count as terms too.
    bigrams: bool = False
    #: The frequencies and the number of texts behind them, unless they are those of `counts`.
    statistics: tuple[np.ndarray, int] | None = None

    @classmethod
    def of(cls, tokens: Tokens, bigrams: bool = False) -> Self:
        tokens = tokens.with_bigrams() if bigrams else tokens
        growing = GrowingVocabulary(Vocabulary())
        columns = growing.add(tokens.terms)
        vocabulary = growing.finish()
        return cls(vocabulary, count_columns(columns, tokens.offsets, len(vocabulary)), bigrams)

    def extended(self, tokens: Tokens | Iterable[Tokens]) -> Self:
        """These texts followed by new ones, which may come in parts."""
        joining = Joining(self)
        for part in [tokens] if isinstance(tokens, Tokens) else tokens:
            joining.add(self.of(part, self.bigrams))
        return joining.finish()  # type: ignore[return-value]

    def followed_by(self, other: "TermCounts") -> Self:
        """These texts and then the other's, whose vocabulary is its own."""
        if not other.counts.shape[0]:
            return self
        joining = Joining(self)
        joining.add(other)
        return joining.finish()  # type: ignore[return-value]

    def take(self, texts: np.ndarray) -> Self:
        """The texts at some positions, with their own frequencies."""
        if np.array_equal(texts, np.arange(self.counts.shape[0])):
            return self
        return type(self)(self.vocabulary, self.counts[texts], self.bigrams)

    def shared_terms(self) -> Self:
        """Without the terms that only one text has."""
        shared = np.flatnonzero(self.frequencies > 1)
        vocabulary = Vocabulary(self.vocabulary.terms[shared])
        return type(self)(vocabulary, self.counts[:, shared], self.bigrams)

    def compact(self) -> Self:
        """With the counts in as few bytes as hold them."""
        smallest = np.min_scalar_type(int(self.counts.data.max(initial=0)))
        counts = with_values(self.counts, self.counts.data.astype(smallest, copy=False))
        return replace(self, vocabulary=Vocabulary(self.vocabulary.terms), counts=counts)

    def count(self, tokens: Tokens) -> sparse.csr_array:
        """Other texts' counts of these terms."""
        return self.vocabulary.count(tokens.with_bigrams() if self.bigrams else tokens)

    @property
    def texts(self) -> int:
        return self.statistics[1] if self.statistics else self.counts.shape[0]

    @cached_property
    def frequencies(self) -> np.ndarray:
        """The number of texts that have each term."""
        return self.statistics[0] if self.statistics else column_sizes(self.counts)

    @cached_property
    def idf(self) -> np.ndarray:
        """0 for a term whose texts have left, as if it were unknown."""
        return inverse_frequency(self.frequencies, self.texts) * (self.frequencies > 0)

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Counts as TF-IDF vectors of length 1."""
        return tf_idf(counts, self.idf)

    def save(self) -> State:
        return {
            "terms": self.vocabulary.terms,
            "counts": self.compact().counts,
            "frequencies": self.frequencies,  # spares `predict` reading all the counts
            "bigrams": self.bigrams,
        }

    @classmethod
    def load(cls, state: State) -> Self:
        statistics = state["frequencies"], state["counts"].shape[0]
        return cls(Vocabulary(state["terms"]), state["counts"], state["bigrams"], statistics)


class Joining:
    """Puts counts with vocabularies of their own below one another."""

    def __init__(self, first: TermCounts) -> None:
        self._bigrams = first.bigrams
        self._vocabulary = GrowingVocabulary(first.vocabulary)
        self._rows = Stacking(np.uint8)
        if first.counts.shape[0]:
            self._rows.add(first.counts)

    def add(self, part: TermCounts) -> None:
        columns = self._vocabulary.add(part.vocabulary.terms)
        counts = part.counts
        width = columns.max(initial=-1) + 1
        self._rows.add(csr(counts.indptr, columns[counts.indices], counts.data, width))

    def finish(self) -> TermCounts:
        vocabulary = self._vocabulary.finish()
        return TermCounts(vocabulary, self._rows.finish(len(vocabulary)), self._bigrams)


def inverse_frequency(frequencies: np.ndarray, texts: int) -> np.ndarray:
    return (1 + np.log((1 + texts) / (1 + frequencies))).astype(np.float32)


def tf_idf(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """(1 + ln count) × idf, with each row scaled to length 1."""
    return with_values(counts, _tf_idf(raw_parts(counts), idf))


@njit(cache=True, nogil=True, inline="always")
def damped(count: float) -> np.float32:
    whole = np.uint32(count)
    is_listed = whole < len(_DAMPED) and whole == count
    return _DAMPED[whole] if is_listed else np.float32(1 + np.log(np.float32(count)))


@njit(cache=True, nogil=True)
def _tf_idf(matrix: Parts, idf: np.ndarray) -> np.ndarray:
    offsets, columns, counts = matrix
    weights = np.empty(len(counts), np.float32)
    for row in range(len(offsets) - 1):
        squares = 1e-30
        for entry in span(offsets, row):
            weights[entry] = damped(counts[entry]) * idf[np.uint32(columns[entry])]
            squares += weights[entry] * weights[entry]
        scale = 1 / np.sqrt(squares)
        for entry in span(offsets, row):
            weights[entry] *= scale
    return weights
