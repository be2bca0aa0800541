"""What is known of a label before a document is read."""

import numpy as np

from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.training.batch import Batch


class Popularity(Feature):
    """The number of labelled documents with the label."""

    name = "popularity"

    def score(self, batch: Batch) -> np.ndarray:
        return batch.profiles.popularity[batch.labels]


class Parents(Feature):
    """The number of the label's parents."""

    name = "parents"

    def score(self, batch: Batch) -> np.ndarray:
        offsets = batch.profiles.thesaurus.parents.indptr
        return offsets[batch.labels + 1] - offsets[batch.labels]


class Children(Feature):
    """The number of the label's children."""

    name = "children"

    def score(self, batch: Batch) -> np.ndarray:
        offsets = batch.profiles.thesaurus.children.indptr
        return offsets[batch.labels + 1] - offsets[batch.labels]


class Depth(Feature):
    """The number of steps from the label up to a top concept."""

    name = "depth"

    def score(self, batch: Batch) -> np.ndarray:
        return batch.profiles.thesaurus.depths[batch.labels]
