"""The labels that a model of shorter documents finds in a text's passages."""

from scipy import sparse

from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.evidence.transfer.reader import PassageReader
from mltc_toolkit.training.batch import Batch

#: It counts as much as all the other retrievers, or a few texts' labels would crowd its own out.
_WEIGHT = 10.0
#: How much the whole text counts beside its pooled passages.
_WHOLE = 0.3


class ByTransfer(Retriever):
    name = "transfer"
    needs_labels = False

    def __init__(self, reader: PassageReader) -> None:
        super().__init__(weight=_WEIGHT)
        self.reader = reader

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        reading = self.reader.read(batch)
        return reading.pooled(0.5) + _WHOLE * reading.by_document.sqrt()
