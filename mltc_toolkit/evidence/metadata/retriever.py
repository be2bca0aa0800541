"""The labels of documents with the same metadata."""

from dataclasses import dataclass

from scipy import sparse

from mltc_toolkit.core.algebra.matrices import empty, masked
from mltc_toolkit.core.algebra.products import largest_products
from mltc_toolkit.evidence.metadata.counts import MetadataCounts
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch

#: A label with a smaller share of a value's documents, as most have of a type's, is not proposed.
_LEAST_SHARE = 0.1


@dataclass
class ByMetadata(Retriever):
    """The labels that are common among the documents with the same author or other metadata."""

    name = "metadata"
    counts = Uses(MetadataCounts)

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        found = empty(len(batch.documents), len(batch.training.thesaurus))
        for key, shares in self.counts.shares.items():
            found += largest_products(self.counts.values(batch, key), shares, depth)
        return masked(found, found.data >= _LEAST_SHARE)
