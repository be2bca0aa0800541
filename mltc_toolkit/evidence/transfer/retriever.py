"""The labels that a model of shorter documents finds in a text's passages."""

from scipy import sparse

from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.evidence.transfer.reader import PassageReader
from mltc_toolkit.training.batch import Batch


class ByTransfer(Retriever):
    name = "passages"
    needs_labels = False

    def __init__(self, reader: PassageReader, weight: float = 3.0) -> None:
        self.reader = reader
        self.weight = weight

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        reading = self.reader.read(batch)
        return reading.pooled(0.5) + 0.3 * reading.by_document.sqrt()
