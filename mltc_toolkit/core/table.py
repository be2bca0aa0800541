"""Feature values of (document, label) pairs: a LETOR file in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mltc_toolkit.algebra.groups import group_of, members_of, offsets_of
from mltc_toolkit.core.run import Run


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Document i has rows `offsets[i]:offsets[i + 1]`. `labels` index `label_ids`."""

    document_ids: Sequence[str]
    label_ids: Sequence[str]
    offsets: np.ndarray
    labels: np.ndarray
    #: Each row's relevance: 1 for a true label, 0 otherwise, or a file's own grades.
    grades: np.ndarray
    #: Dense float32, a row for each pair and a column for each name.
    values: np.ndarray
    feature_names: Sequence[str]

    @classmethod
    def concatenate(cls, tables: Sequence["FeatureTable"]) -> Self:
        """One table from batches that share their label ids and features."""
        return cls(
            [document for table in tables for document in table.document_ids],
            tables[0].label_ids,
            offsets_of(np.concatenate([np.diff(table.offsets) for table in tables])),
            np.concatenate([table.labels for table in tables]),
            np.concatenate([table.grades for table in tables]),
            np.concatenate([table.values for table in tables]),
            tables[0].feature_names,
        )

    def __len__(self) -> int:
        return len(self.document_ids)

    def take(self, documents: np.ndarray) -> Self:
        """The documents at these positions."""
        rows, offsets = members_of(self.offsets, documents)
        return replace(
            self,
            document_ids=[self.document_ids[document] for document in documents.tolist()],
            offsets=offsets,
            labels=self.labels[rows],
            grades=self.grades[rows],
            values=self.values[rows],
        )

    def select(self, names: Sequence[str]) -> Self:
        """Only these features, in this order."""
        columns = [self.feature_names.index(name) for name in names]
        return replace(self, values=self.values[:, columns], feature_names=list(names))

    def to_run(self, scores: np.ndarray) -> Run:
        """The rows ranked by one score each."""
        rows = group_of(self.offsets)
        return Run.from_pairs(self.document_ids, self.label_ids, rows, self.labels, scores)
