"""The labels whose classifiers speak most for a document."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.algebra.matrices import masked, with_values
from mltc_toolkit.core.algebra.products import largest_in_rows, largest_products
from mltc_toolkit.evidence.linear.svms import LabelSvms
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: The search follows this many of a document's heaviest terms in each field.
_TERMS = 64
#: A term leads to this many labels: those that give it the most weight.
_POSTINGS = 100


@dataclass
class ByMargin(Retriever):
    """The labels with the highest margins. It needs no training document, as neighbours do."""

    name = "margins"
    svms = Uses(LabelSvms)

    weight: float = 3.0

    def fit(self, training: TrainingSet) -> None:
        self._postings = []
        for weights in self.svms.weights:
            scaled = with_values(weights, weights.data * self.svms.units[group_of(weights.indptr)])
            by_term = sparse.csr_array(masked(scaled, scaled.data > 0).T)
            self._postings.append(largest_in_rows(by_term, _POSTINGS))

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        self.fit(summary)

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        """The positive weights make a shortlist, and the whole margin orders it."""
        vectors = list(map(batch.vectors, self.svms.weighted))
        found = sparse.csr_array((len(batch.documents), len(self.svms.bias)), dtype=np.float32)
        for documents, postings in zip(vectors, self._postings, strict=True):
            found += largest_products(largest_in_rows(documents, _TERMS), postings, 2 * depth)
        found = largest_in_rows(found, 2 * depth)
        shares = self.svms.shares(vectors, group_of(found.indptr), found.indices)
        margins = shares.sum(axis=0) + self.svms.bias[found.indices]
        return with_values(found, np.exp(margins))  # a retriever's scores are positive
