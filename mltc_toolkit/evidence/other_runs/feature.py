"""Another system's run as a feature."""

import numpy as np

from mltc_toolkit.core.run import Run
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.runs import RunRows
from mltc_toolkit.training.set import TrainingSet


class RunScore(Feature):
    """A pair's score in a run. A label that the run leaves out scores below those it has."""

    def __init__(self, name: str, run: Run) -> None:
        self.name = name  # type: ignore[misc]
        self.run = run

    def fit(self, training: TrainingSet) -> None:
        self._rows = RunRows(self.run, training.thesaurus)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        """A model never stores the run."""

    def score(self, batch: Batch) -> np.ndarray:
        above_floor, floors = self._rows.of(batch.documents)
        return floors[batch.rows] + batch.pick(above_floor)
