"""Another system's run as a feature."""

import numpy as np

from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.runs import run_matrix


class RunScore(Feature):
    """A pair's score in a run. A label that the run leaves out scores below those it has."""

    def __init__(self, name: str) -> None:
        vars(self)["name"] = name

    def score(self, batch: Batch) -> np.ndarray:
        above_floor, floors = run_matrix(batch.documents, self.name, len(batch.training.thesaurus))
        return floors[batch.rows] + batch.pick(above_floor)
