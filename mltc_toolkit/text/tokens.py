"""Texts as arrays of terms.

A term is the 64-bit hash of its stem. Workers then need no shared dictionary, and a model's
vocabulary is an array that loads at once.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.groups import offsets_of
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.registry import registry
from mltc_toolkit.text.analyzers import Analyzer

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

    def part(self, start: int, stop: int) -> Self:
        offsets = self.offsets[start : stop + 1]
        return type(self)(self.terms[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, texts: np.ndarray) -> Self:
        parts = [self.terms[self.offsets[text] : self.offsets[text + 1]] for text in texts]
        return type(self)(
            np.concatenate([self.terms[:0], *parts]), offsets_of(list(map(len, parts)))
        )

    def with_bigrams(self) -> Self:
        """Each term followed by the bigram that it starts, or by NO_TERM at a text's end."""
        terms = np.full((len(self.terms), 2), NO_TERM, np.uint64)
        terms[:, 0] = self.terms
        terms[:-1, 1] = joined(self.terms[:-1], self.terms[1:])
        terms[self.offsets[self.offsets > 0] - 1, 1] = NO_TERM
        return type(self)(terms.ravel(), 2 * self.offsets)


@dataclass
class Analysis(Component):
    """Which analyzer is used."""

    name = "analysis"
    analyzer: str = "snowball"


class _TermOfWord(dict[str, bytes]):
    #: Words to remember. Starting again beyond it keeps memory flat on an endless stream.
    LIMIT = 200_000

    def __init__(self, analyzer: Analyzer) -> None:
        self.analyzer = analyzer

    def __missing__(self, word: str) -> bytes:
        if len(self) > self.LIMIT:
            self.clear()
        term = self.analyzer.term(word).encode()
        self[word] = digest = blake2b(term, digest_size=8).digest() if term else b""
        return digest


class Tokenizer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        name = Analysis.create(settings).analyzer
        self.analyzer: Analyzer = registry.create("analyzer", name, settings)
        self._terms = _TermOfWord(self.analyzer)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.settings,)

    def __call__(self, texts: Iterable[str]) -> Tokens:
        words, term = self.analyzer.words, self._terms.__getitem__
        terms, sizes = bytearray(), []
        for text in texts:
            encoded = b"".join(map(term, words(text)))
            terms += encoded
            sizes.append(len(encoded) // 8)
        return Tokens(np.frombuffer(terms, "<u8"), offsets_of(sizes))

    def words(self, text: str) -> list[str]:
        """The word behind each of the text's tokens."""
        return [word for word in self.analyzer.words(text) if self._terms[word]]
