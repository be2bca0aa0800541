"""Recognises a training document's text when it comes again, whatever its id or layout."""

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import reduce_groups, sizes_of
from mltc_toolkit.core.algebra.matrices import csr, raw_parts
from mltc_toolkit.core.algebra.products import span
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.texts import TEXT


def fingerprints(field: TermCounts) -> np.ndarray:
    """The sum of each text's distinct terms, which are hashes."""
    offsets, columns, _ = raw_parts(field.counts)
    return _sums(offsets, columns, field.vocabulary.terms)


@njit(cache=True, nogil=True)
def _sums(offsets: np.ndarray, columns: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """NumPy would first copy out a hash for each entry of the whole training set."""
    sums = np.zeros(len(offsets) - 1, np.uint64)
    for row in range(len(sums)):
        for entry in span(offsets, row):
            sums[row] += terms[np.uint32(columns[entry])]
    return sums


def is_known(documents: AnalysedDocuments, training: TrainingSet) -> np.ndarray:
    """Whether each document has the text of a training document."""
    if training.totals is not None:  # a summary has no rows to recognise
        return np.zeros(len(documents.documents), bool)
    known = training.shared(is_known, lambda: np.sort(fingerprints(training.field(TEXT))))
    return _positions(documents, training, known) < len(known)


def rejected_for(documents: AnalysedDocuments, training: TrainingSet) -> sparse.csr_array:
    """Documents by labels: those that a person has turned down for the same text."""

    def verdicts() -> tuple[np.ndarray, sparse.csr_array]:
        rows = np.flatnonzero(np.diff(training.rejected.indptr))
        texts, text_of = np.unique(
            fingerprints(training.field(TEXT).take(rows)), return_inverse=True
        )
        by_text = csr(np.arange(len(rows) + 1), text_of, np.ones(len(rows)), len(texts) + 1).T
        return texts, sparse.csr_array(by_text @ training.rejected[rows])

    texts, rejected = training.shared(rejected_for, verdicts)
    return rejected[_positions(documents, training, texts)]  # the last row is empty


def has_rejections(documents: AnalysedDocuments, training: TrainingSet) -> np.ndarray:
    if not training.rejected.nnz:
        return np.zeros(len(documents.documents), bool)
    return sizes_of(rejected_for(documents, training).indptr) > 0


def _positions(
    documents: AnalysedDocuments, training: TrainingSet, known: np.ndarray
) -> np.ndarray:
    """Where each document stands among some sorted fingerprints, or else their number."""
    field = training.field(TEXT)
    counts = documents.counts("text", field)
    asked = _sums(counts.indptr, counts.indices, field.vocabulary.terms)
    counted = reduce_groups(np.add, counts.data, counts.indptr)
    has_no_new_term = counted == sizes_of(documents.tokens("text").offsets)
    places = known.searchsorted(asked)
    is_found = has_no_new_term & (known.searchsorted(asked, "right") > places)
    return np.where(is_found, places, len(known))
