"""The labels that lie nearest to a document in the space of the subword embeddings."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import empty, with_values
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.evidence.subwords.embeddings import SubwordEmbeddings
from mltc_toolkit.training.batch import Batch

_UNUSED_LABELS = 8


@dataclass
class BySubwords(Retriever):
    """The labels with documents that the subword embeddings score highest."""

    name = "subwords"
    embeddings = Uses(SubwordEmbeddings)

    weight: float = 3.0

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        if not self.embeddings.is_on:
            return empty(len(batch.documents), len(batch.training.thesaurus))
        found = self._search(batch, depth)
        return with_values(found, np.exp(found.data))  # a retriever's scores are positive

    def _search(self, batch: Batch, depth: int) -> sparse.csr_array:
        return self.embeddings.best_labels(batch, depth)


@dataclass
class UnusedBySubwords(BySubwords):
    """A few labels without documents, by the subword embeddings of their names."""

    name = "unused-subwords"

    weight: float = 0.5

    def _search(self, batch: Batch, depth: int) -> sparse.csr_array:
        return self.embeddings.labels.best_unused(self.embeddings.queries(batch), _UNUSED_LABELS)
