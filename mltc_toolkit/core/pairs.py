"""Checks the columns that users give for (document, label) pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mltc_toolkit.core.errors import MltcError

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pair i is `document_ids[documents[i]]` and `label_ids[labels[i]]`. None occurs twice."""

    document_ids: Sequence[str]
    label_ids: Sequence[str]
    documents: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, documents: Iterable[object], labels: Iterable[object]) -> Self:
        """From each pair's two ids, which become text."""
        document_ids, rows = factorize(list(map(str, documents)))
        label_ids, columns = factorize(list(map(str, labels)))
        if len(rows) != len(columns):
            raise MltcError(f"There are {len(rows)} document ids for {len(columns)} label ids.")
        keys, counts = np.unique(rows * len(label_ids) + columns, return_counts=True)
        repeated = keys[counts > 1]
        if len(repeated):
            row, column = divmod(int(repeated[0]), len(label_ids))
            raise MltcError(
                f"The document '{document_ids[row]}' has the label '{label_ids[column]}' twice."
            )
        return cls(document_ids, label_ids, rows, columns)

    def numbers(self, values: object, what: str, dtype: type, ndim: int = 1) -> np.ndarray:
        """A finite number for each pair, or with `ndim` 2 a row of them."""
        try:
            with np.errstate(over="ignore"):
                array: np.ndarray = np.asarray(values, dtype)
        except (TypeError, ValueError) as error:
            raise MltcError(f"The {what} must be numbers: {error}.") from error
        if array.ndim != ndim or len(array) != len(self.labels):
            raise MltcError(f"The {what} of {len(self.labels)} pairs have the shape {array.shape}.")
        invalid = np.argwhere(~np.isfinite(array))
        if len(invalid):
            cell = tuple(invalid[0])
            label = self.label_ids[self.labels[cell[0]]]
            document = self.document_ids[self.documents[cell[0]]]
            raise MltcError(
                f"The {what} must be finite, but the label '{label}' "
                f"of '{document}' has {array[cell]}."
            )
        return array


def factorize(names: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct names in order of appearance, and each name's place among them."""
    index = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return list(index), np.fromiter(map(index.__getitem__, names), np.int64, len(names))


def frame_column(frame: "pandas.DataFrame", name: str) -> Any:
    if name not in frame.columns:
        known = ", ".join(map(str, frame.columns))
        raise MltcError(f"The DataFrame has no column '{name}', only: {known}.")
    missing = frame[name].isna()
    if missing.any():
        raise MltcError(f"The column '{name}' has no value in row {missing.idxmax()}.")
    return frame[name]


def ids_at(ids: Sequence[str], places: np.ndarray) -> np.ndarray:
    return np.array(ids, object)[places]
