"""The labels that features propose."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch


@dataclass
class Proposals(Retriever):
    """The sum of the features' own proposals. It joins in whenever a feature has `propose`."""

    name = "proposals"

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        shape = len(batch.documents), len(batch.training.thesaurus)
        total = sparse.csr_array(shape, dtype=np.float32)
        for feature in batch.features.values():
            if (proposed := feature.propose(batch)) is not None:
                total = total + sparse.csr_array(proposed)
        return total
