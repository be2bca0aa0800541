"""The labels whose texts match the document as a query."""

from dataclasses import dataclass

import numpy as np

from mltc_toolkit.evidence.lexical.mix import LexicalMix
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.evidence.retriever import Retriever
from mltc_toolkit.training.batch import Batch


@dataclass
class ByLexicalMix(Retriever):
    """A blend of three BM25 scores. It scores every label, so it suits up to tens of thousands."""

    name = "lexical-mix"
    scores_all_labels = True
    mix = Uses(LexicalMix)

    def retrieve(self, batch: Batch, depth: int) -> np.ndarray:
        return self.mix.scores(batch)
