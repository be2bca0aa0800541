"""The labels whose names a document has as lemmas."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.evidence.lemmas.matcher import LemmaMatcher
from mltc_toolkit.evidence.names.matcher import NameMatcher
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch


@dataclass
class ByLemmas(Retriever):
    """The labels whose names the document has as lemmas."""

    name = "lemmas"
    lemmas = Uses(LemmaMatcher)
    names = Uses(NameMatcher)

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        counts, _ = self.lemmas.matches(batch)
        trust = self.names.precision["text"][counts.indices] * np.sqrt(counts.data)
        return with_values(counts, trust.astype(np.float32))
