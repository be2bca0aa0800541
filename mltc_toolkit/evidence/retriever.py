"""The retriever plugin kind."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from mltc_toolkit.evidence.resource import Learner
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet


@dataclass
class Retriever(Learner):
    """Ranks labels for each document, cheaply. Only `retrieve` is required."""

    #: How much its ranking counts in the reciprocal rank fusion of all retrievers'.
    weight: float = field(default=1.0, kw_only=True)

    def strength(self, training: TrainingSet) -> float:
        """Its weight in the fusion, which may depend on how much evidence there is."""
        return self.weight

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array | np.ndarray:
        """Documents by labels, dense or sparse: a positive score for each label that it finds.

        Only the order of a document's `depth` best labels counts. Batches run on several threads
        at once, and a document's scores must not depend on the others in its batch.
        """
        raise NotImplementedError
