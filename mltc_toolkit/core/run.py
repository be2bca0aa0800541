"""Ranked labels for documents: a system's run, or the gold labels with their grades."""

import copy
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

import numpy as np

from mltc_toolkit.core.algebra.groups import (
    group_of,
    members_of,
    offsets_of,
    position_in_group,
    sizes_of,
)
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.display import ROWS, counted, html_table
from mltc_toolkit.core.errors import MltcError, require
from mltc_toolkit.core.pairs import Pairs, frame_column, ids_at
from mltc_toolkit.core.suggestion import Suggestions

if TYPE_CHECKING:
    import pandas
    from scipy import sparse

_RANKS_SHOWN = 5
_FEW_PAIRS = 1000
_UNSAFE = re.compile(r"\s|^#")


def id_key(identifier: str) -> str:
    """What ids are matched and ordered by: as in a URI, `a b` and `a%20b` are one id."""
    if _is_plain(identifier):
        return identifier  # nearly all are, and this is four times as fast
    return _UNSAFE.sub(lambda match: quote(match[0]), identifier)


def id_keys(ids: Sequence[str]) -> Sequence[str]:
    return ids if _is_plain("".join(ids)) else list(map(id_key, ids))


def _is_plain(text: str) -> bool:
    return text.isprintable() and " " not in text and "#" not in text


def positions(ids: Sequence[str], among: Sequence[str]) -> np.ndarray:
    """Where each id stands in `among`, or -1."""
    index = {id_key(identifier): position for position, identifier in enumerate(among)}
    return np.array([index.get(id_key(identifier), -1) for identifier in ids], np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Scored labels for documents: a ranking, a set of labels each, or the gold labels.

    Document i has `labels[offsets[i]:offsets[i + 1]]`, which index `label_ids`.
    Each document's labels are in trec_eval's order: by score, then by id, both descending.
    A document may have none. In gold labels the score is the grade, and 1 or more is relevant.

    Examples:
        >>> run = Run.from_dict({"d1": {"ferries": 0.2, "buses": 0.9}})
        >>> run.top(1).to_dict()
        {'d1': {'buses': 0.9}}
    """

    document_ids: Sequence[str]
    label_ids: Sequence[str]
    offsets: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    #: The last field of its lines in a TREC file. A run derived from this one does not keep it.
    tag = "mltc"

    @classmethod
    def from_pairs(
        cls,
        document_ids: Sequence[str],
        label_ids: Sequence[str],
        rows: np.ndarray,
        labels: np.ndarray,
        scores: np.ndarray,
    ) -> Self:
        """From distinct (document, label) pairs in any order. Unused label ids are dropped."""
        used, labels = np.unique(labels, return_inverse=True)
        ids = list(map(label_ids.__getitem__, used.tolist()))
        keys = id_keys(ids)
        by_id = sorted(range(len(ids)), key=keys.__getitem__)
        labels = np.argsort(by_id)[labels]  # now a higher number is a higher id, which breaks ties
        scores = np.asarray(scores, np.float64)
        order = _ranked(rows, labels, scores)
        offsets = offsets_of(np.bincount(rows, minlength=len(document_ids)))
        sorted_ids = list(map(ids.__getitem__, by_id))
        return cls(document_ids, sorted_ids, offsets, labels[order], scores[order])

    @classmethod
    def from_dict(cls, scores: Mapping[str, Mapping[str, float]]) -> Self:
        """From `{document id: {label id: score}}`."""
        return cls._from_rows(list(scores), list(scores.values()))

    @classmethod
    def from_array(
        cls,
        scores: Any,
        document_ids: Iterable[object] | None = None,
        label_ids: Iterable[object] | None = None,
    ) -> Self:
        """From a matrix of documents by labels, such as a classifier's probabilities.

        Args:
            scores: A dense array, in which NaN leaves a label out, or a SciPy sparse matrix,
                of which the stored entries count.
            document_ids: An id for each row. The default is their numbers, from 1.
            label_ids: An id for each column. The default is their numbers, from 0.

        Examples:
            >>> Run.from_array([[0.2, 0.9]], ["d1"], ["ferries", "buses"]).to_dict()
            {'d1': {'buses': 0.9, 'ferries': 0.2}}
        """
        from scipy import sparse

        matrix = scores if sparse.issparse(scores) else np.asarray(scores, np.float64)
        if matrix.ndim != 2:
            raise MltcError(f"The scores must be documents by labels, not of shape {matrix.shape}.")
        height, width = matrix.shape
        documents = _axis(range(1, height + 1) if document_ids is None else document_ids, height)
        names = _axis(range(width) if label_ids is None else label_ids, width)
        if sparse.issparse(matrix):
            entries = sparse.coo_array(matrix, copy=True)
            entries.sum_duplicates()
            rows, labels, values = entries.row, entries.col, entries.data
        else:
            rows, labels = np.nonzero(~np.isnan(matrix))
            values = matrix[rows, labels]
        values = Pairs(documents, names, rows, labels).numbers(values, "scores", np.float64)
        return cls.from_pairs(documents, names, rows, labels, values)

    @classmethod
    def from_pandas(
        cls,
        frame: "pandas.DataFrame",
        *,
        document: str = "document",
        label: str = "label",
        score: str = "score",
    ) -> Self:
        """From a DataFrame with a row for each document and label, in any order.

        Args:
            frame: The rows.
            document: The column of document ids: `"qid"` in PyTerrier's frames.
            label: The column of label ids: `"docno"` in PyTerrier's frames.
            score: The column of scores, or of the gold labels' grades.
        """
        pairs = Pairs.of(frame_column(frame, document), frame_column(frame, label))
        scores = pairs.numbers(frame_column(frame, score), "scores", np.float64)
        return cls.from_pairs(
            pairs.document_ids, pairs.label_ids, pairs.documents, pairs.labels, scores
        )

    @classmethod
    def from_documents(cls, documents: Iterable[Document]) -> Self:
        """The documents' own labels, as gold."""
        ids = []
        grades: list[Mapping[str, float]] = []
        for document in documents:
            ids.append(document.id)
            grades.append(dict.fromkeys(document.labels, 1.0))
        return cls._from_rows(ids, grades)

    @classmethod
    def from_suggestions(cls, documents: Iterable[Suggestions]) -> Self:
        """From what `Classifier.suggest` yields."""
        scores = {
            document.id: {label.id: label.score for label in document.labels}
            for document in documents
        }
        return cls.from_dict(scores)

    @classmethod
    def _from_rows(cls, document_ids: list[str], rows: list[Mapping[str, float]]) -> Self:
        index: dict[str, int] = {}
        labels = [index.setdefault(label, len(index)) for row in rows for label in row]
        return cls.from_pairs(
            document_ids,
            list(index),
            group_of(offsets_of([len(row) for row in rows])),
            np.array(labels, np.int64),
            np.array([score for row in rows for score in row.values()]),
        )

    @classmethod
    def concatenate(cls, runs: Iterable["Run"]) -> Self:
        """One run from runs on different documents."""
        index: dict[str, int] = {}
        document_ids: list[str] = []
        # The empty arrays give the types when there is no run.
        rows = [np.empty(0, np.int64)]
        labels = [np.empty(0, np.int64)]
        scores = [np.empty(0)]
        for run in runs:
            renumbered = [index.setdefault(label, len(index)) for label in run.label_ids]
            rows.append(run.rows + len(document_ids))
            labels.append(np.array(renumbered, np.int64)[run.labels])
            scores.append(run.scores)
            document_ids.extend(run.document_ids)
        return cls.from_pairs(
            document_ids,
            list(index),
            np.concatenate(rows),
            np.concatenate(labels),
            np.concatenate(scores),
        )

    def __len__(self) -> int:
        return len(self.document_ids)

    def __repr__(self) -> str:
        return f"<Run of {self._size()}>"

    def _size(self) -> str:
        return f"{counted(len(self), 'document')} and {counted(len(self.scores), 'scored label')}"

    def _repr_html_(self) -> str:
        shown = self.take(np.arange(min(len(self), ROWS))).top(_RANKS_SHOWN)
        width = int(shown.sizes.max(initial=0))
        rows = []
        for document, ranking in shown.to_dict().items():
            cells = [f"{label} ({score:.3g})" for label, score in ranking.items()]
            padding = [""] * (width - len(cells))
            rows.append([document, *cells, *padding])
        columns = ["document", *(f"rank {rank + 1}" for rank in range(width))]
        return html_table(f"A run of {self._size()}", columns, rows)

    @property
    def sizes(self) -> np.ndarray:
        """The number of labels of each document."""
        return sizes_of(self.offsets)

    @cached_property
    def rows(self) -> np.ndarray:
        """The document of each pair."""
        return group_of(self.offsets)

    @cached_property
    def ranks(self) -> np.ndarray:
        """The place of each pair in its document's ranking, from 0."""
        return position_in_group(self.offsets)

    def ranking(self, row: int) -> dict[str, float]:
        """One document's scores by label id, best first."""
        part = slice(self.offsets[row], self.offsets[row + 1])
        pairs = zip(self.labels[part].tolist(), self.scores[part].tolist(), strict=True)
        return {self.label_ids[label]: score for label, score in pairs}

    def to_dict(self) -> dict[str, dict[str, float]]:
        """As `{document id: {label id: score}}`, which ranx and pytrec_eval take."""
        return {document: self.ranking(row) for row, document in enumerate(self.document_ids)}

    def to_array(self, label_ids: Sequence[str] | None = None, absent: float = 0.0) -> np.ndarray:
        """The scores as a dense matrix of documents by labels.

        Args:
            label_ids: The columns. The default is the run's own `label_ids`.
            absent: The value of a label that a document does not have.
        """
        entries = self.to_sparse(label_ids).tocoo()
        matrix = np.full(entries.shape, absent, np.float64)
        matrix[entries.row, entries.col] = entries.data
        return matrix

    def to_sparse(self, label_ids: Sequence[str] | None = None) -> "sparse.csr_array":
        """The scores as a sparse matrix of documents by labels, with `to_array`'s columns."""
        from scipy import sparse

        label_ids = self.label_ids if label_ids is None else list(map(str, label_ids))
        columns = positions(self.label_ids, label_ids)[self.labels]
        kept = columns >= 0
        entries = self.scores[kept], (self.rows[kept], columns[kept])
        return sparse.csr_array(entries, (len(self), len(label_ids)))

    def to_pandas(self) -> "pandas.DataFrame":
        """A DataFrame with the columns `document`, `label`, `rank` (from 1) and `score`."""
        columns = {
            "document": ids_at(self.document_ids, self.rows),
            "label": ids_at(self.label_ids, self.labels),
            "rank": self.ranks + 1,
            "score": self.scores,
        }
        return require("pandas", "pandas").DataFrame(columns)

    def tagged(self, tag: str) -> Self:
        """The same run under another `tag`."""
        run = copy.copy(self)
        object.__setattr__(run, "tag", tag)
        return run

    def where(self, keep: np.ndarray) -> Self:
        """The pairs that a boolean mask keeps. Every document stays."""
        offsets = offsets_of(np.bincount(self.rows[keep], minlength=len(self)))
        pairs = self.labels[keep], self.scores[keep]
        return type(self)(self.document_ids, self.label_ids, offsets, *pairs)

    def top(self, k: int | np.ndarray) -> Self:
        """Each document's first k labels: one k for all, or one for each document."""
        limits = k[self.rows] if isinstance(k, np.ndarray) else k
        return self.where(self.ranks < limits)

    def take(self, rows: np.ndarray) -> Self:
        """The documents at these positions."""
        pairs, offsets = members_of(self.offsets, rows)
        ids = [self.document_ids[row] for row in rows.tolist()]
        return type(self)(ids, self.label_ids, offsets, self.labels[pairs], self.scores[pairs])

    def rescored(self, scores: np.ndarray) -> Self:
        """The same pairs, ordered by new scores."""
        return self.from_pairs(self.document_ids, self.label_ids, self.rows, self.labels, scores)

    def relevant(self) -> Self:
        """Gold labels without those that were judged not relevant."""
        return self.where(self.scores >= 1)

    def scores_in(self, other: "Run", absent: float = 0.0) -> np.ndarray:
        """What `other` gives each of this run's pairs: their grades, if it is gold."""
        if not len(other.scores):
            return np.full(len(self.scores), absent)
        rows = positions(self.document_ids, other.document_ids)[self.rows]
        labels = positions(self.label_ids, other.label_ids)[self.labels]
        # Each pair becomes one number, for a binary search among the other run's pairs.
        width = len(other.label_ids)
        is_unknown = (rows < 0) | (labels < 0)
        wanted = np.where(is_unknown, -1, rows * width + labels)
        keys = other.rows * width + other.labels
        order = np.argsort(keys)
        places = np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)
        found = order[places]
        return np.where(keys[found] == wanted, other.scores[found], absent)


def _ranked(rows: np.ndarray, labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`np.lexsort((-labels, -scores, rows))` by quicksorts of distinct keys, in half the time."""
    if len(scores) < _FEW_PAIRS:
        return np.lexsort((-labels, -scores, rows))
    lower_scores = np.unique(scores, return_inverse=True)[1]
    order = np.argsort(lower_scores * (labels.max(initial=0) + 1) + labels)[::-1]
    places = np.sort(rows[order].astype(np.int64) * len(order) + np.arange(len(order)))
    return order[places % max(1, len(order))]


def _axis(ids: Iterable[object], size: int) -> list[str]:
    """The ids of a matrix's rows or columns."""
    names = list(map(str, ids))
    if len(names) != size or len(set(names)) != size:
        raise MltcError(
            f"A side of the matrix has {size} entries, and its {len(names)} ids have "
            f"{len(set(names))} different values. Give each row and each column an id of its own."
        )
    return names
