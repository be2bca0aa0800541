"""Candidates by meaning, for any features."""

from dataclasses import dataclass

from scipy import sparse

from mltc_embeddings.space import EmbeddingSpace
from mltc_toolkit.plugin import Batch, Retriever


@dataclass
class ByEmbeddings(EmbeddingSpace, Retriever):
    """The labels whose names or documents are closest in meaning, by a sentence encoder."""

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        return self.candidates(batch)
