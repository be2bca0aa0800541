"""What the training documents and the thesaurus say about the labels of an evaluation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.run import Run, positions
from mltc_toolkit.core.thesaurus import Thesaurus


@dataclass
class Propensity(Component):
    """Jain et al.'s (2016) model of the chance that a relevant label was assigned."""

    name = "propensity"
    #: How quickly the chance rises with a label's number of training documents.
    a: float = 0.55
    #: What is added to that number.
    b: float = 1.5

    def __post_init__(self) -> None:
        self.check("a", 0 <= self.a <= 10, "0 to 10")
        self.check("b", 0.001 <= self.b <= 1000, "0.001 to 1000")

    def inverse(self, frequencies: np.ndarray, documents: int) -> np.ndarray:
        # With fewer than 3 documents the published factor is negative, and no probability.
        factor = max(math.log(documents) - 1, 0) * (self.b + 1) ** self.a
        return 1 + factor * (frequencies + self.b) ** -self.a


def frequencies_in(gold: Run, label_ids: Sequence[str]) -> np.ndarray:
    """The number of gold's documents that have each label."""
    # Position -1 finds the last count, which is 0.
    counts = np.bincount(gold.relevant().labels, minlength=len(gold.label_ids) + 1)
    return counts[positions(label_ids, gold.label_ids)]


def lineages_in(thesaurus: Thesaurus, label_ids: Sequence[str]) -> sparse.csr_array:
    """Each label's row marks it and its ancestors. One that the thesaurus lacks stands alone."""
    concepts = positions(label_ids, thesaurus.ids)
    unknown = concepts < 0
    concepts[unknown] = len(thesaurus) + np.arange(unknown.sum())
    no_ancestors = sparse.csr_array((unknown.sum(), unknown.sum()))
    ancestors = sparse.block_diag([thesaurus.ancestors, no_ancestors])
    return sparse.csr_array(ancestors + sparse.eye_array(ancestors.shape[0]))[concepts]


def names_in(thesaurus: Thesaurus, label_ids: Sequence[str]) -> list[str]:
    """Empty for a label that the thesaurus lacks."""
    concepts = positions(label_ids, thesaurus.ids).tolist()
    return [thesaurus.names[concept] if concept >= 0 else "" for concept in concepts]
