"""Finds the texts most like a query, in a time that does not grow with their number."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import Parts, parts, raw_parts, with_values
from mltc_toolkit.core.algebra.products import (
    largest_in_rows,
    largest_products,
    prefetch_entries,
    span,
)
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.text.counts import TermCounts, damped

#: The weight 1 in postings. They only shortlist texts, for which a byte is exact enough.
LEVELS = 255
_PREFETCH_DISTANCE = 3


@dataclass(frozen=True, eq=False)
class SearchIndex:
    texts: TermCounts
    #: Terms by texts, each term with only the texts in which it weighs most.
    postings: sparse.csr_array

    @classmethod
    def build(cls, texts: TermCounts, findable: sparse.csr_array, postings: int) -> Self:
        """`findable` is their counts, with the rows emptied that no search is to find."""
        best = largest_in_rows(sparse.csr_array(texts.weigh(findable).T), postings)
        return cls(texts, with_values(best, np.rint(LEVELS * best.data).astype(np.uint8)))

    def nearest(self, queries: sparse.csr_array, k: int, terms: int) -> sparse.csr_array:
        """Each query's k best texts, best first, by its product with their TF-IDF vectors.

        The query's heaviest terms find 2k texts, and all of its terms choose among those.
        """
        found = largest_products(largest_in_rows(queries, terms), self.postings, 2 * k)
        texts = raw_parts(self.texts.counts), self.texts.idf, self._lengths
        return largest_in_rows(
            with_values(found, _cosines(parts(queries), parts(found), *texts)), k
        )

    @cached_property
    def _lengths(self) -> np.ndarray:
        """Of the texts' vectors before they are scaled. Each is 0 until a search has needed it."""
        return np.zeros(self.texts.counts.shape[0], np.float32)


@njit(cache=True, nogil=True, error_model="numpy")
def _cosines(
    queries: Parts, found: Parts, texts: Parts, idf: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """From the texts' counts, which spares a model making and holding their vectors."""
    query_offsets, query_terms, query_weights = queries
    starts, rows, _ = found
    offsets, terms, counts = texts
    cosines = np.empty(len(rows), np.float32)
    dense = np.zeros(len(idf), np.float32)
    for query in range(len(starts) - 1):
        for entry in span(query_offsets, query):
            dense[query_terms[entry]] = query_weights[entry] * idf[query_terms[entry]]
        for pair in range(starts[query], starts[query + 1]):
            prefetch_entries(texts, rows[min(pair + _PREFETCH_DISTANCE, len(rows) - 1)])
            row = rows[pair]
            first = second = np.float32(0)  # two running sums, which the processor overlaps
            start, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
            half = (stop - start) >> np.uint64(1)
            for entry in range(start, start + half):
                first += damped(counts[entry]) * dense[np.uint32(terms[entry])]
                second += damped(counts[entry + half]) * dense[np.uint32(terms[entry + half])]
            for entry in range(start + half + half, stop):
                first += damped(counts[entry]) * dense[np.uint32(terms[entry])]
            if lengths[row] == 0:  # threads that meet here write the same value
                squares = 1e-30
                for entry in span(offsets, row):
                    weight = damped(counts[entry]) * idf[np.uint32(terms[entry])]
                    squares += weight * weight
                lengths[row] = np.sqrt(squares)
            cosines[pair] = (first + second) / lengths[row]
        for entry in span(query_offsets, query):
            dense[query_terms[entry]] = 0
    return cosines
