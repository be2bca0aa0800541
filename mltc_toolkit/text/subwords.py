"""Texts as weighted bags of subwords: their words' stems and character 4-grams.

The 4-grams see through compounds and inflection, and tie related words of different languages.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import Parts, parts, with_values
from mltc_toolkit.core.algebra.products import largest_in_rows, span, summed
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.component import State
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import TermCounts, tf_idf
from mltc_toolkit.text.ngrams import character_ngrams
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.text.vocabulary import GrowingVocabulary, Vocabulary

#: The representations that make up a document's bag, and the weight of each.
SIDES = {"heading": 1.1, "opening": 1.0}
#: A side keeps this many of its subwords, the heaviest.
_HEAVIEST = 224
#: In choosing the vocabulary, a name counts as much as this many documents.
_NAME_COUNT = 5


def subword_tokens(stems: Tokens, ngrams: Tokens) -> Tokens:
    """Each text's stems, followed by its 4-grams."""
    terms = _side_by_side(stems.terms, stems.offsets, ngrams.terms, ngrams.offsets)
    return Tokens(terms, stems.offsets + ngrams.offsets)


def side_tokens(documents: AnalysedDocuments, side: str) -> Tokens:
    return subword_tokens(documents.tokens(side), documents.ngrams(side))


@dataclass(frozen=True, eq=False)
class Subwords:
    vocabulary: Vocabulary
    idf: np.ndarray

    @classmethod
    def learn(
        cls, sample: Iterable[TermCounts], documents: int, names: TermCounts, size: int
    ) -> Self:
        """The commonest subwords, judged from the names and a sample of so many documents."""
        growing = GrowingVocabulary(names.vocabulary)
        columns, frequencies, sampled = [np.empty(0, np.int32)], [np.empty(0)], 0
        for part in sample:
            columns.append(growing.add(part.vocabulary.terms))
            frequencies.append(part.frequencies)
            sampled += part.texts
        terms = growing.finish().terms
        in_sample = np.bincount(np.concatenate(columns), np.concatenate(frequencies), len(terms))
        counts = in_sample * documents / max(1, sampled)
        counts[: len(names.vocabulary)] += _NAME_COUNT * names.frequencies
        # Neither a subword of one text nor the order in which they were met may give a text away.
        is_shared = (in_sample > 1) | (np.arange(len(terms)) < len(names.vocabulary))
        order = np.lexsort((terms, -counts))
        kept = order[is_shared[order]][:size]
        idf = 0.1 + np.log((1 + sampled) / (1 + in_sample[kept]))
        return cls(Vocabulary(terms[kept]), idf.astype(np.float32))

    def __len__(self) -> int:
        return len(self.vocabulary)

    def bags(self, tokens: Tokens) -> sparse.csr_array:
        """Texts by subwords: TF-IDF vectors."""
        return tf_idf(self.vocabulary.count(tokens), self.idf)

    def bags_of(self, counts: TermCounts) -> sparse.csr_array:
        """The same from counts with a vocabulary of their own."""
        columns = self.vocabulary.columns(counts.vocabulary.terms)
        known = np.flatnonzero(columns >= 0)
        cells = np.ones(len(known), np.float32), (known, columns[known])
        return tf_idf(counts.counts @ sparse.csr_array(cells, (len(columns), len(self))), self.idf)

    def side_bags(self, documents: AnalysedDocuments, side: str) -> sparse.csr_array:
        def heaviest() -> sparse.csr_array:
            return largest_in_rows(self.bags(side_tokens(documents, side)), _HEAVIEST)

        return unit_rows(documents.shared((self, documents.tokens(side)), heaviest), SIDES[side])

    def compact_bags(self, documents: AnalysedDocuments) -> sparse.csr_array:
        """The sum of each document's sides, with length 255, in bytes."""
        bags = unit_rows(summed([self.side_bags(documents, side) for side in SIDES]), 255.0)
        return with_values(bags, np.rint(bags.data).clip(1, 255).astype(np.uint8))

    def text_bags(
        self, texts: list[str], languages: list[str], tokenizer: Tokenizer
    ) -> sparse.csr_array:
        return self.bags(subword_tokens(tokenizer(texts, languages), character_ngrams(texts)))

    def save(self) -> State:
        return {"terms": self.vocabulary.terms, "idf": self.idf}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(Vocabulary(state["terms"]), state["idf"])


def unit_rows(bags: sparse.csr_array, length: float = 1.0) -> sparse.csr_array:
    return with_values(bags, _scaled(parts(bags), length))


@njit(cache=True, nogil=True, error_model="numpy")
def _scaled(bags: Parts, length: float) -> np.ndarray:
    offsets, _, weights = bags
    scaled = np.empty_like(weights)
    for row in range(len(offsets) - 1):
        squares = 0.0
        for entry in span(offsets, row):
            squares += weights[entry] * weights[entry]
        factor = np.float32(length / np.sqrt(squares))
        for entry in span(offsets, row):
            scaled[entry] = factor * weights[entry]
    return scaled


@njit(cache=True, nogil=True)
def _side_by_side(
    first: np.ndarray, first_offsets: np.ndarray, second: np.ndarray, second_offsets: np.ndarray
) -> np.ndarray:
    both = np.empty(len(first) + len(second), np.uint64)
    for text in range(len(first_offsets) - 1):
        for at in span(first_offsets, text):
            both[np.uint64(second_offsets[text]) + at] = first[at]
        for at in span(second_offsets, text):
            both[np.uint64(first_offsets[text + 1]) + at] = second[at]
    return both
