"""Another system's run as a feature."""

import numpy as np

from mltc_toolkit.algebra.groups import reduce_groups
from mltc_toolkit.algebra.matrices import csr
from mltc_toolkit.core.run import Run, positions, trec_id
from mltc_toolkit.errors import MltcError
from mltc_toolkit.features.base import Feature
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.profiles import Profiles


class RunScore(Feature):
    """A pair's score in a run. A label that the run leaves out scores below those it has."""

    def __init__(self, name: str, run: Run) -> None:
        vars(self)["name"] = name
        self.run = run
        self.rows = {trec_id(document): row for row, document in enumerate(run.document_ids)}

    def fit(self, profiles: Profiles) -> None:
        run, thesaurus = self.run, profiles.thesaurus
        labels = positions(run.label_ids, thesaurus.ids)
        for unknown in np.flatnonzero(labels < 0).tolist():
            found = thesaurus.find(run.label_ids[unknown])
            labels[unknown] = -1 if found is None else found
        if len(labels) and labels.max() < 0:
            raise MltcError(
                f"The run of '{self.name}' has none of these labels: it says '{run.label_ids[0]}' "
                f"where they say '{thesaurus.ids[0]}'."
            )
        lowest = reduce_groups(np.minimum, run.scores, run.offsets)
        spread = reduce_groups(np.maximum, run.scores, run.offsets) - lowest
        step = np.where(spread > 0, spread / np.maximum(run.sizes, 1), 1)
        # One more row, empty, stands for the documents that the run lacks.
        self.floors = np.append(np.where(lowest > 0, 0, lowest - step), 0)
        known = run.where(labels[run.labels] >= 0)
        offsets = np.append(known.offsets, known.offsets[-1])
        above = known.scores - self.floors[known.rows]
        self.above_floor = csr(offsets, labels[known.labels], above, len(thesaurus))

    def has(self, document_id: str) -> bool:
        return trec_id(document_id) in self.rows

    def score(self, batch: Batch) -> np.ndarray:
        absent = len(self.run)
        rows = np.array([self.rows.get(trec_id(d.id), absent) for d in batch.documents], np.int64)
        return self.floors[rows][batch.rows] + batch.pick(self.above_floor[rows])
