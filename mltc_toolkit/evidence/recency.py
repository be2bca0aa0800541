"""Whether a label was in use around the document's date."""

import numpy as np

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.profiles import Profiles


class Recency(Feature):
    """The label's use among the documents closest in date, and how far away its last use is."""

    name = "recency"
    columns = ("near", "wide", "gap")

    def fit(self, profiles: Profiles) -> None:
        dated = np.flatnonzero(~np.isnan(profiles.days))
        dated = dated[np.argsort(profiles.days[dated], kind="stable")]
        self.days = profiles.days[dated]
        assigned = profiles.assigned[dated]
        self.uses = np.sort(
            assigned.indices.astype(np.int64) * (len(dated) + 1) + group_of(assigned.indptr)
        )

    def score(self, batch: Batch) -> np.ndarray:
        values = np.full((len(batch.labels), 3), -1.0)
        total = len(self.days)
        if not len(self.uses):
            return values
        order = np.argsort(batch.labels)
        order = order[~np.isnan(batch.days[batch.rows[order]])]
        place = np.searchsorted(self.days, batch.days)[batch.rows[order]]
        base = batch.labels[order] * (total + 1)
        popularity = batch.profiles.popularity[batch.labels[order]]
        for column, share in enumerate((0.04, 0.2)):
            width = int(total * share) + 1
            start = (place - width // 2).clip(0, total - width)
            used = np.searchsorted(self.uses, base + start + width) - np.searchsorted(
                self.uses, base + start
            )
            values[order, column] = (used + 0.5) / (popularity * share + 0.5)
        at = np.searchsorted(self.uses, base + place)
        around = self.uses.take([at - 1, at], mode="clip") - base
        gaps = np.where((around >= 0) & (around < total), np.abs(around - place) / total, 1)
        values[order, 2] = gaps.min(axis=0)
        return values
