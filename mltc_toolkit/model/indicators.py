"""Labels as scikit-learn gives and takes them: a matrix of zeros and ones, a column a label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.thesaurus import Thesaurus


def is_indicator_matrix(labels: Any) -> bool:
    if sparse.issparse(labels):
        return True
    if isinstance(labels, list):
        # Lists of one or two such numbers are taken for lists of the ids 0 and 1.
        widths = {len(row) if isinstance(row, list | np.ndarray) else 0 for row in labels}
        is_wide = len(widths) == 1 and min(widths) > 2
        return is_wide and all(cell in (0, 1) for row in labels for cell in row)
    shape: tuple[int, ...] = getattr(labels, "shape", ())
    return len(shape) == 2 and shape[1] > 1 and bool(np.isin(np.asarray(labels), (0, 1)).all())


@dataclass(frozen=True)
class Indicators:
    """The layout of an indicator matrix."""

    #: The label of each column.
    columns: Sequence[str]
    is_sparse: bool = False

    @classmethod
    def of(cls, matrix: Any, thesaurus: Thesaurus | None) -> Self:
        """Columns go by a DataFrame's names, else by the thesaurus's order, else by number."""
        if hasattr(matrix, "columns"):
            columns = list(map(str, matrix.columns))
        elif thesaurus is not None:
            columns = list(thesaurus.ids)
        else:
            columns = list(map(str, range(np.shape(matrix)[1])))
        return cls(columns, sparse.issparse(matrix))

    def label_lists(self, matrix: Any) -> list[list[str]]:
        marks = sparse.csr_array(matrix if sparse.issparse(matrix) else np.asarray(matrix, bool))
        if marks.shape[1] != len(self.columns):
            raise MltcError(
                f"The matrix of zeros and ones has {marks.shape[1]:,} columns, and there are "
                f"{len(self.columns):,} labels. Give it a column for each, in their order."
            )
        if not np.isin(marks.data, (0, 1)).all():
            raise MltcError("A matrix of labels must hold only zeros and ones.")
        marks = marks > 0
        labels = [self.columns[column] for column in marks.indices.tolist()]
        return [labels[start:end] for start, end in pairwise(marks.indptr.tolist())]

    def matrix(
        self, rows: Iterable[dict[str, float]], thesaurus: Thesaurus, dtype: type
    ) -> sparse.csr_array:
        """Each document's values by label id, in these columns."""
        found = {thesaurus.find(label): column for column, label in enumerate(self.columns)}
        column_of = {thesaurus.ids[at]: column for at, column in found.items() if at is not None}
        offsets, columns, values = [0], [], []
        for row in rows:
            for label in row.keys() & column_of.keys():
                columns.append(column_of[label])
                values.append(row[label])
            offsets.append(len(columns))
        shape = len(offsets) - 1, len(self.columns)
        return sparse.csr_array((values, columns, offsets), shape, dtype).sorted_indices()

    def classes(self) -> np.ndarray:
        numbers = np.arange(len(self.columns))
        is_numbered = list(self.columns) == list(map(str, numbers))
        return numbers if is_numbered else np.array(self.columns, object)

    def save(self) -> State:
        return {"columns": self.columns, "is_sparse": self.is_sparse}

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(state["columns"], state["is_sparse"])


class LabelLists(list[list[str]]):
    """Lists of labels that NumPy can join, as `cross_val_predict` does, whatever their lengths."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))
