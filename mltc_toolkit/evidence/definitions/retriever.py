"""The labels whose definitions a document resembles."""

from dataclasses import dataclass

from scipy import sparse

from mltc_toolkit.core.algebra.products import largest_in_rows, largest_products
from mltc_toolkit.evidence.definitions.index import Definitions
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch

#: The search follows this many of a document's heaviest n-grams.
_NGRAMS = 200


@dataclass
class ByDefinition(Retriever):
    """The labels whose definitions or scope notes are most like the document."""

    name = "definitions"
    needs_labels = False
    definitions = Uses(Definitions)

    weight: float = 0.7

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        queries = largest_in_rows(self.definitions.ngram_queries(batch, "text"), _NGRAMS)
        return largest_products(queries, self.definitions.postings, depth)
