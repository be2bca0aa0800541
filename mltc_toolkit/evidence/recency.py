"""Whether a label was in use around the document's date."""

import numpy as np

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: The share of the dated documents that each window around a date holds.
_WINDOWS = {"near": 0.04, "wide": 0.2}
_UNDATED = -1.0


class Recency(Feature):
    """The label's use among the documents closest in date, and how far away its last use is."""

    name = "recency"
    columns = ("near", "wide", "gap")

    def suits(self, training: TrainingSet) -> bool:
        return not np.isnan(training.days).all()

    def fit(self, training: TrainingSet) -> None:
        dated = np.flatnonzero(~np.isnan(training.days))
        dated = dated[np.argsort(training.days[dated], kind="stable")]
        self._days = training.days[dated]
        assigned = training.assigned[dated]
        #: Each assignment as one number, which sorts by its label and then by its place in time.
        self._uses = np.sort(self._first_key(assigned.indices) + group_of(assigned.indptr))

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        self.fit(summary)

    def score(self, batch: Batch) -> np.ndarray:
        values = np.full((len(batch.labels), len(self.columns)), _UNDATED)
        if not len(self._uses):
            return values
        pairs = np.argsort(batch.labels)  # sorted keys are found faster
        pairs = pairs[~np.isnan(batch.days[batch.rows[pairs]])]
        places = np.searchsorted(self._days, batch.days)[batch.rows[pairs]]
        first_keys = self._first_key(batch.labels[pairs])
        popularity = batch.training.popularity[batch.labels[pairs]]
        for column, share in enumerate(_WINDOWS.values()):
            width = int(len(self._days) * share) + 1
            starts = first_keys + (places - width // 2).clip(0, len(self._days) - width)
            uses = np.searchsorted(self._uses, starts + width) - np.searchsorted(self._uses, starts)
            values[pairs, column] = (uses + 0.5) / (popularity * share + 0.5)
        values[pairs, -1] = self._gaps(first_keys, places)
        return values

    def _first_key(self, labels: np.ndarray) -> np.ndarray:
        return labels.astype(np.int64) * (len(self._days) + 1)

    def _gaps(self, first_keys: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The share of the documents that lie between a place and the label's nearest use."""
        following = np.searchsorted(self._uses, first_keys + places)
        around = self._uses.take([following - 1, following], mode="clip") - first_keys
        is_same_label = (around >= 0) & (around < len(self._days))
        return np.where(is_same_label, np.abs(around - places) / len(self._days), 1).min(axis=0)
