"""How often a label goes with the document's type, authors or other metadata."""

import numpy as np

from mltc_toolkit.core.algebra.groups import group_of, members_of, reduce_groups
from mltc_toolkit.core.algebra.products import pick
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.evidence.metadata.counts import MetadataCounts
from mltc_toolkit.evidence.resource import Uses
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet

_COLUMNS = "share", "lift", "documents"


class MetadataShare(Feature):
    """The label's share among the documents with the same metadata. It has columns for each key."""

    name = "metadata"
    counts = Uses(MetadataCounts)

    @property
    def column_names(self) -> list[str]:
        return [f"{self.name}:{key}-{column}" for key in self.counts.named for column in _COLUMNS]

    def suits(self, training: TrainingSet) -> bool:
        return bool(self.counts.named)

    def score(self, batch: Batch) -> np.ndarray:
        columns = [column for key in self.counts.named for column in self._columns(batch, key)]
        return np.array(columns, np.float32).reshape(len(columns), len(batch.labels)).T

    def _columns(self, batch: Batch, key: str) -> list[np.ndarray]:
        """Of several values, such as authors, the one that speaks most for the label counts."""
        has = self.counts.values(batch, key)
        training = batch.training
        entries, offsets = members_of(has.indptr, batch.rows)
        values = has.indices[entries]
        labels = batch.labels[group_of(offsets)]
        order = np.argsort(values)
        shares = np.empty(len(order), np.float32)
        shares[order] = pick(self.counts.shares[key], values[order], labels[order])
        documents = self.counts.documents[key][values]
        by_chance = documents * training.popularity[labels] / max(1, len(training))
        lifts = (shares * (documents + 1) + 0.5) / (by_chance + 0.5)
        return [reduce_groups(np.maximum, each, offsets) for each in (shares, lifts, documents)]
