"""Labels as scikit-learn gives and takes them: one class a document, or an indicator matrix."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.thesaurus import Thesaurus

#: For each document, its labels' scores by id, best first.
Scores: TypeAlias = Sequence[dict[str, float]]
#: What `predict` gives: the form that the labels had in `fit`.
Predicted: TypeAlias = list[list[str]] | np.ndarray | sparse.csr_array

_FROM_ID: dict[str, Any] = {
    "str": str,
    "int": int,
    "float": float,
    "bool": {"False": False, "True": True}.__getitem__,
}


def is_missing(label: object) -> bool:
    """Whether it is what a table has in an empty cell."""
    if isinstance(label, str):
        return not label
    return label is None or str(label) in ("nan", "<NA>")


def is_scalar(labels: object) -> bool:
    return isinstance(labels, str) or not isinstance(labels, Iterable)


def label_id(label: object) -> str:
    """One empty cell turns a column of whole numbers into floats, which are still those ids."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


def is_indicator_matrix(labels: Any) -> bool:
    """Its cells are 1 for a label, and 0, −1 or missing for any other."""
    if sparse.issparse(labels):
        return True
    if isinstance(labels, list):
        # Lists of one or two such numbers are taken for lists of the ids 0 and 1.
        widths = {len(row) if isinstance(row, list | np.ndarray) else 0 for row in labels}
        is_wide = len(widths) == 1 and min(widths) > 2
    else:
        shape: tuple[int, ...] = getattr(labels, "shape", ())
        is_wide = len(shape) == 2 and shape[1] > 1
    if not is_wide:
        return False
    cells = np.asarray(labels, object if isinstance(labels, list) else None)
    distinct = cells.ravel() if cells.dtype == object else np.unique(cells)
    return all(is_missing(cell) or (is_scalar(cell) and cell in (0, 1, -1)) for cell in distinct)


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

    def label_lists(self, matrix: Any) -> "IndicatorRows":
        if hasattr(matrix, "fillna"):
            matrix = matrix.astype(float)
        marks = sparse.csr_array(matrix if sparse.issparse(matrix) else np.asarray(matrix) == 1)
        if marks.shape[1] != len(self.columns):
            raise MltcError(
                f"The matrix of zeros and ones has {marks.shape[1]:,} columns, and there are "
                f"{len(self.columns):,} labels. Give it a column for each, in their order."
            )
        if not np.isin(marks.data, (0, 1, -1)).all():
            raise MltcError("A matrix of labels must hold only zeros and ones.")
        marks = marks > 0
        labels = [self.columns[column] for column in marks.indices.tolist()]
        return IndicatorRows(labels[start:end] for start, end in pairwise(marks.indptr.tolist()))

    def classes(self, thesaurus: Thesaurus) -> np.ndarray:
        numbers = np.arange(len(self.columns))
        is_numbered = list(self.columns) == list(map(str, numbers))
        return numbers if is_numbered else np.array(self.columns, object)

    def predicted(self, decided: Scores, thesaurus: Thesaurus) -> Predicted:
        matrix = self._matrix([dict.fromkeys(labels, 1) for labels in decided], thesaurus, int)
        return matrix if self.is_sparse else matrix.toarray()

    def probabilities(self, ranked: Scores, thesaurus: Thesaurus) -> np.ndarray:
        return self._matrix(ranked, thesaurus, float).toarray()

    def save(self) -> State:
        return {"columns": self.columns, "is_sparse": self.is_sparse}

    def _matrix(self, rows: Scores, thesaurus: Thesaurus, dtype: type) -> sparse.csr_array:
        found = {thesaurus.find(label): column for column, label in enumerate(self.columns)}
        column_of = {thesaurus.ids[at]: column for at, column in found.items() if at is not None}
        offsets = [0]
        columns = []
        values = []
        for row in rows:
            for label in row.keys() & column_of.keys():
                columns.append(column_of[label])
                values.append(row[label])
            offsets.append(len(columns))
        shape = len(rows), len(self.columns)
        return sparse.csr_array((values, columns, offsets), shape, dtype).sorted_indices()


@dataclass(frozen=True)
class Classes:
    """One value for each document, as in multi-class and binary classification."""

    #: The name of the values' type.
    kind: str
    #: The id of the commonest class, which is the guess where a text says nothing.
    commonest: str
    #: Whether some documents had no value, so that a prediction may be None.
    has_gaps: bool

    @classmethod
    def of(cls, labels: Iterable[object]) -> Self:
        given = list(labels)
        values = [value for value in given if not is_missing(value)]
        uses = Counter(map(label_id, values))
        _check_not_lists(list(uses))
        [(commonest, _)] = uses.most_common(1)
        return cls(_kind_of(values), commonest, has_gaps=len(values) < len(given))

    def classes(self, thesaurus: Thesaurus) -> np.ndarray:
        return np.array(list(self._values(thesaurus).values()), self._dtype)

    def predicted(self, decided: Scores, thesaurus: Thesaurus) -> Predicted:
        values = self._values(thesaurus)
        fallback = None if self.has_gaps else _FROM_ID[self.kind](self.commonest)
        best = [
            next((values[label] for label in labels if label in values), fallback)
            for labels in decided
        ]
        return np.array(best, object if self.has_gaps else self._dtype)

    def probabilities(self, ranked: Scores, thesaurus: Thesaurus) -> np.ndarray:
        """Each row sums to 1."""
        ranked = [scores or {self.commonest: 1.0} for scores in ranked]
        rows = Indicators(list(self._values(thesaurus))).probabilities(ranked, thesaurus)
        return rows / rows.sum(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)

    def save(self) -> State:
        return {"kind": self.kind, "commonest": self.commonest, "has_gaps": self.has_gaps}

    @property
    def _dtype(self) -> str:
        return "object" if self.kind == "str" else self.kind

    def _values(self, thesaurus: Thesaurus) -> dict[str, Any]:
        """By label id, sorted as scikit-learn sorts classes. Ids of another type are left out."""
        values = {}
        for label in np.flatnonzero(~thesaurus.deprecated).tolist():
            with suppress(ValueError, KeyError):
                values[thesaurus.ids[label]] = _FROM_ID[self.kind](thesaurus.ids[label])
        return dict(sorted(values.items(), key=lambda item: item[1]))


Targets: TypeAlias = Indicators | Classes


def targets_of(labels: Any, thesaurus: Thesaurus | None) -> Targets | None:
    """None for lists of labels."""
    if is_indicator_matrix(labels):
        return Indicators.of(labels, thesaurus)
    if is_scalar(labels) or not isinstance(labels, Sized) or getattr(labels, "ndim", 1) != 1:
        return None
    values = list(labels)  # type: ignore[call-overload]
    if all(map(is_scalar, values)) and not all(map(is_missing, values)):
        return Classes.of(values)
    return None


def load_targets(state: State) -> Targets:
    return Indicators(**state) if "columns" in state else Classes(**state)


class IndicatorRows(list[list[str]]):
    """The labels of an indicator matrix's rows. A row of zeros says that none applies."""


class LabelLists(list[list[str]]):
    """Lists of labels that NumPy can join, as `cross_val_predict` does, whatever their lengths."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.fromiter(self, object, len(self))


def _kind_of(values: Sequence[object]) -> str:
    types = {"bool": (bool, np.bool_), "int": (Integral,), "float": (Real,)}
    fitting = (kind for kind in types if all(isinstance(value, types[kind]) for value in values))
    return next(fitting, "str")


def _check_not_lists(classes: Sequence[str]) -> None:
    """Cells such as "ferries; fares" would each become a class of its own."""
    parts = [{part.strip(" []'\"") for part in re.split("[;,|]", name)} for name in classes]
    uses = Counter(part for split in parts for part in split)
    for name, split in zip(classes, parts, strict=True):
        if sum(uses[part] > 1 for part in split) > 1:
            raise MltcError(
                f"{name!r} looks like several labels in one string. Pass a list of labels for "
                "each text, or pass the whole DataFrame, whose cells are split."
            )
