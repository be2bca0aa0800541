"""Whether a label was in use around the document's date."""

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import Parts, parts
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

#: The share of the dated documents that the near and the wide window around a date hold.
_WINDOWS = 0.04, 0.2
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
        #: Labels by the places in time of their documents, in rising order.
        self._uses = sparse.csr_array(training.assigned[dated].T)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        self.fit(summary)

    def score(self, batch: Batch) -> np.ndarray:
        if not self._uses.nnz:
            return np.full((len(batch.labels), len(self.columns)), _UNDATED)
        places = np.where(np.isnan(batch.days), -1, self._days.searchsorted(batch.days))
        pairs = places[batch.rows], batch.labels
        return _use(parts(self._uses), len(self._days), *pairs, batch.training.popularity).T


@njit(cache=True, nogil=True, error_model="numpy")
def _use(
    uses: Parts, dated: int, places: np.ndarray, labels: np.ndarray, popularity: np.ndarray
) -> np.ndarray:
    """Columns by pairs. A gap is the share of the documents up to the label's nearest use."""
    offsets, used_at, _ = uses
    columns = np.full((len(_WINDOWS) + 1, len(labels)), _UNDATED, np.float32)
    for pair in range(len(labels)):
        place = places[pair]
        if place < 0:
            continue
        first, stop = offsets[labels[pair]], offsets[labels[pair] + 1]
        for column, share in enumerate(_WINDOWS):
            width = int(dated * share) + 1
            start = min(max(place - width // 2, 0), dated - width)
            count = _bisect(used_at, first, stop, start + width) - _bisect(
                used_at, first, stop, start
            )
            columns[column, pair] = (count + 0.5) / (popularity[labels[pair]] * share + 0.5)
        following = _bisect(used_at, first, stop, place)
        before = place - used_at[following - 1] if following > first else dated
        after = used_at[following] - place if following < stop else dated
        columns[-1, pair] = min(before, after) / dated
    return columns


@njit(cache=True, nogil=True, inline="always")
def _bisect(values: np.ndarray, start: int, stop: int, wanted: int) -> int:
    """`bisect_left`, with no branch that depends on the values."""
    size = stop - start
    while size > 0:
        half = size >> 1
        start += (size - half) * (values[np.uint64(start + half)] < wanted)
        size = half
    return start
