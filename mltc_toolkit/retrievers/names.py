"""The labels whose names a document has."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.matrices import csr, masked, with_values
from mltc_toolkit.algebra.products import largest_in_rows, largest_products
from mltc_toolkit.resources.base import Uses
from mltc_toolkit.resources.names import NameMatcher
from mltc_toolkit.retrievers.base import Retriever
from mltc_toolkit.training.batch import Batch

#: How much a phrase counts on each side.
_SIDES = {"heading": 1.0, "text": 0.5}
#: Names that share only some terms: the document's heaviest terms lead to a few of them.
_TERMS, _PARTIAL_FORMS, _PARTIAL_WEIGHT = 30, 20, 0.03
_UNUSED_LABELS = 8


def name_scores(matcher: NameMatcher, batch: Batch) -> sparse.csr_array:
    """Documents by labels: mentions by their precision, and a little for partial matches."""

    def score() -> sparse.csr_array:
        width = len(batch.training.thesaurus)
        scores = sparse.csr_array((len(batch.documents), width), dtype=np.float32)
        for side, weight in _SIDES.items():
            found = matcher.matches(batch, side)[0]
            trust = weight * matcher.precision[side][found.indices] * np.sqrt(found.data)
            scores = scores + with_values(found, trust.astype(np.float32))
            terms = largest_in_rows(matcher.vectors(batch, side), _TERMS)
            forms = largest_products(terms, matcher.postings, _PARTIAL_FORMS)
            labels = np.searchsorted(matcher.offsets, forms.indices, "right") - 1
            scores = scores + csr(forms.indptr, labels, _PARTIAL_WEIGHT * forms.data, width)
        scores.sum_duplicates()
        return scores

    return batch.shared(ByName, score)


@dataclass
class ByName(Retriever):
    """The labels with documents whose names the document has."""

    name = "names"
    matcher = Uses(NameMatcher)

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        scores = name_scores(self.matcher, batch)
        return masked(scores, batch.training.popularity[scores.indices] > 0)


@dataclass
class UnusedByName(Retriever):
    """A few labels without documents, which no neighbour can speak for, by their names."""

    name = "unused-names"
    matcher = Uses(NameMatcher)

    weight: float = 0.5

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        scores = name_scores(self.matcher, batch)
        unused = masked(scores, batch.training.popularity[scores.indices] == 0)
        return largest_in_rows(unused, _UNUSED_LABELS)
