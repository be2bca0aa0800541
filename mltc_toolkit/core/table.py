"""Feature values of (document, label) pairs: a LETOR file in memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mltc_toolkit.core.algebra.groups import group_of, members_of, offsets_of
from mltc_toolkit.core.display import ROWS, counted, html_table
from mltc_toolkit.core.errors import MltcError, require
from mltc_toolkit.core.pairs import Pairs, frame_column, ids_at
from mltc_toolkit.core.run import Run

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False, repr=False)
class FeatureTable:
    """A row of feature values for each document and candidate label.

    Document i has rows `offsets[i]:offsets[i + 1]`, and `labels` index `label_ids`. The arrays
    `values`, `grades` and `sizes` are the X, y and groups that learning-to-rank libraries take.

    Examples:
        >>> table = FeatureTable.from_arrays([[0.9], [0.2]], ["d1", "d1"], ["buses", "ferries"])
        >>> table
        <FeatureTable of 1 document, 2 rows and 1 feature>
    """

    document_ids: Sequence[str]
    label_ids: Sequence[str]
    offsets: np.ndarray
    labels: np.ndarray
    #: Each row's relevance: 1 for a true label, 0 otherwise, or a file's own grades.
    grades: np.ndarray
    #: Dense float32, a row for each pair and a column for each name.
    values: np.ndarray
    feature_names: Sequence[str]
    #: How the rows were extracted, as a LETOR file's side file records it.
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_arrays(
        cls,
        values: ArrayLike,
        documents: Iterable[object],
        labels: Iterable[object],
        grades: ArrayLike | None = None,
        feature_names: Iterable[object] | None = None,
    ) -> Self:
        """From arrays with an entry for each row. A document's rows are brought together.

        Args:
            values: A dense matrix of rows by features.
            documents: Each row's document id.
            labels: Each row's label id.
            grades: Each row's relevance. The default is 0.
            feature_names: A name for each column. The default is their numbers, from 1.
        """
        pairs = Pairs.of(documents, labels)
        values = pairs.numbers(values, "feature values", np.float32, ndim=2)
        grades = np.zeros(len(values)) if grades is None else grades
        width = values.shape[1]
        if feature_names is None:
            feature_names = range(1, width + 1)
        names = list(map(str, feature_names))
        if len(names) != width or len(set(names)) != width:
            raise MltcError(f"The {width} features need a name of their own each, not {names}.")
        order = np.argsort(pairs.documents, kind="stable")
        return cls(
            pairs.document_ids,
            pairs.label_ids,
            offsets_of(np.bincount(pairs.documents)),
            pairs.labels[order],
            pairs.numbers(grades, "grades", np.float32)[order],
            values[order],
            names,
        )

    @classmethod
    def from_pandas(
        cls,
        frame: "pandas.DataFrame",
        *,
        document: str = "document",
        label: str = "label",
        grade: str | None = "grade",
    ) -> Self:
        """From a DataFrame like `to_pandas`'s. Every other column is a feature.

        Args:
            frame: A row for each document and label.
            document: The column of document ids.
            label: The column of label ids.
            grade: The column of grades, or None for rows that are only to be ranked.
        """
        names = [name for name in frame.columns if name not in (document, label, grade)]
        return cls.from_arrays(
            frame[names],
            frame_column(frame, document),
            frame_column(frame, label),
            None if grade is None else frame_column(frame, grade),
            names,
        )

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
            tables[0].provenance,
        )

    def __len__(self) -> int:
        return len(self.document_ids)

    def __repr__(self) -> str:
        return f"<FeatureTable of {self.summary()}>"

    def _repr_html_(self) -> str:
        columns = {name: values[:ROWS].tolist() for name, values in self._row_columns().items()}
        feature_columns = self.values[:ROWS].T.tolist()
        rows = zip(*columns.values(), *feature_columns, strict=True)
        return html_table(f"A table of {self.summary()}", [*columns, *self.feature_names], rows)

    def summary(self) -> str:
        """Its size, in words."""
        documents = counted(len(self), "document")
        rows = counted(len(self.values), "row")
        features = counted(len(self.feature_names), "feature")
        return f"{documents}, {rows} and {features}"

    @property
    def sizes(self) -> np.ndarray:
        """The number of rows of each document: LightGBM's `group`."""
        return np.diff(self.offsets)

    @property
    def rows(self) -> np.ndarray:
        """The position of each row's document: XGBoost's `qid`."""
        return group_of(self.offsets)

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

    def head(self, count: int) -> Self:
        """The first documents, without a copy of their rows."""
        end = self.offsets[count]
        return replace(
            self,
            document_ids=self.document_ids[:count],
            offsets=self.offsets[: count + 1],
            labels=self.labels[:end],
            grades=self.grades[:end],
            values=self.values[:end],
        )

    def select(self, names: Sequence[str]) -> Self:
        """Only these features, in this order."""
        columns = [self.feature_names.index(name) for name in names]
        return replace(self, values=self.values[:, columns], feature_names=list(names))

    def to_run(self, scores: np.ndarray) -> Run:
        """The rows ranked by one score each."""
        return Run.from_pairs(self.document_ids, self.label_ids, self.rows, self.labels, scores)

    def to_pandas(self) -> "pandas.DataFrame":
        """A DataFrame with the columns `document`, `label`, `grade` and one for each feature."""
        pandas = require("pandas", "pandas")
        features = pandas.DataFrame(self.values, columns=list(self.feature_names))
        return pandas.concat([pandas.DataFrame(self._row_columns()), features], axis=1)

    def _row_columns(self) -> dict[str, np.ndarray]:
        return {
            "document": ids_at(self.document_ids, self.rows),
            "label": ids_at(self.label_ids, self.labels),
            "grade": self.grades,
        }
