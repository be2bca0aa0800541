"""A quick measure, on a sample, of how far similar texts lead to a document's labels."""

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.products import largest_products
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.training.set import TrainingSet

_INDEXED = 6000
_QUERIES = 300
_NEIGHBOURS = 40


def neighbours_recall(training: TrainingSet) -> float:
    """The share of some documents' labels that their nearest neighbours have, by heading."""
    random = np.random.default_rng(training.tokenizer.settings.seed)
    rows = random.choice(len(training), min(len(training), _QUERIES + _INDEXED), replace=False)
    documents = [training.texts.documents[row] for row in training.text_rows[rows].tolist()]
    terms = TermCounts.of(AnalysedDocuments(documents, training.tokenizer).tokens("heading"))
    vectors = terms.weigh(terms.counts)
    labels = training.assigned[rows]
    by_term = sparse.csr_array(vectors[_QUERIES:].T)
    nearest = largest_products(vectors[:_QUERIES], by_term, _NEIGHBOURS)
    reached = labels[:_QUERIES].multiply(nearest @ labels[_QUERIES:])
    return reached.count_nonzero() / max(1, labels[:_QUERIES].nnz)
