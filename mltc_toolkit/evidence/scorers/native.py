"""Scores as one product: (documents' term counts) × (term-by-label weights)."""

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import Parts, parts
from mltc_toolkit.core.algebra.products import span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.evidence.scorers.base import Postings, Scorer


def lossy_lengths(lengths: np.ndarray) -> np.ndarray:
    """Lengths as Lucene stores them: exact up to 24, and beyond that with four leading bits."""
    excess = np.maximum(lengths - 24, 0).astype(np.int64)
    dropped = np.maximum(np.frexp(excess)[1] - 4, 0)
    return np.minimum(lengths, 24) + (excess >> dropped << dropped)


class NativeIndex:
    """One label representation. Its scorers share one sparsity pattern."""

    def __init__(self, counts: sparse.csr_array) -> None:
        """`counts` is labels by terms."""
        self._by_term = sparse.csr_array(counts.T)
        self._by_term.eliminate_zeros()
        self._weights: dict[tuple[str, str, bool], np.ndarray] = {}

    def scores(self, queries: sparse.csr_array, scorer: Scorer, short_query: bool) -> np.ndarray:
        """Documents by labels, from documents by terms."""
        key = (scorer.name, repr(vars(scorer)), short_query)
        if key not in self._weights:
            weights = scorer.weights(self._postings(), short_query)
            self._weights[key] = np.ascontiguousarray(weights, np.float32)
        offsets, labels, _ = parts(self._by_term)
        weighted = offsets, labels, self._weights[key]
        return _product(parts(queries), weighted, self._by_term.shape[1])

    def _postings(self) -> Postings:
        by_term = self._by_term.astype(np.float64)
        lengths, having = by_term.sum(axis=0), np.diff(by_term.indptr)
        return Postings(
            count=by_term.data,
            length=lossy_lengths(lengths)[by_term.indices],
            labels_with_term=np.repeat(having, having),
            collection_count=np.repeat(by_term.sum(axis=1), having),
            labels=int(np.count_nonzero(lengths)),
            tokens=int(lengths.sum()),
        )


@njit(cache=True, nogil=True)
def _product(queries: Parts, by_term: Parts, width: int) -> np.ndarray:
    """SciPy's product would build a sparse result, which is nearly full."""
    (offsets, terms, counts), (starts, labels, weights) = queries, by_term
    scores = np.zeros((len(offsets) - 1, width))
    for query in range(len(offsets) - 1):
        row = scores[query]
        for entry in span(offsets, query):
            count = np.float64(counts[entry])
            for match in span(starts, terms[entry]):
                row[np.uint32(labels[match])] += count * weights[match]
    return scores
