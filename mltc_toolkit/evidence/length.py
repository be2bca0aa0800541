"""How much a document says."""

import numpy as np

from mltc_toolkit.core.algebra.groups import sizes_of
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.training.batch import Batch


class Length(Feature):
    """The logarithm of the document's number of words. A match in a few words weighs more."""

    name = "length"
    needs_labels = False

    def score(self, batch: Batch) -> np.ndarray:
        return np.log1p(sizes_of(batch.tokens("text").offsets))[batch.rows]
