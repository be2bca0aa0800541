"""Ranked labels for documents: a system's run, or the gold labels with their grades."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self
from urllib.parse import quote

import numpy as np

from mltc_toolkit.algebra.groups import group_of, members_of, offsets_of, position_in_group
from mltc_toolkit.core.corpus import Document

_UNSAFE = re.compile(r"\s|^#")


def trec_id(identifier: str) -> str:
    """The id as TREC and LETOR files spell it. Ids from two sources are compared in this form."""
    return _UNSAFE.sub(lambda match: quote(match[0]), identifier)


def positions(ids: Sequence[str], among: Sequence[str]) -> np.ndarray:
    """Where each id stands in `among`, or -1."""
    index = {trec_id(identifier): position for position, identifier in enumerate(among)}
    return np.array([index.get(trec_id(identifier), -1) for identifier in ids], np.int64)


@dataclass(frozen=True, eq=False)
class Run:
    """Document i has `labels[offsets[i]:offsets[i + 1]]`, which index `label_ids`.

    Each document's labels are in trec_eval's order: by score, then by id, both descending.
    A document may have none. In gold labels the score is the grade, and 1 or more is relevant.
    """

    document_ids: Sequence[str]
    label_ids: Sequence[str]
    offsets: np.ndarray
    labels: np.ndarray
    scores: np.ndarray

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
        ids = [label_ids[label] for label in used.tolist()]
        by_id = sorted(range(len(ids)), key=lambda label: trec_id(ids[label]))
        labels = np.argsort(by_id)[labels]
        scores = np.asarray(scores, np.float64)
        order = np.lexsort((-labels, -scores, rows))
        offsets = offsets_of(np.bincount(rows, minlength=len(document_ids)))
        return cls(document_ids, [ids[i] for i in by_id], offsets, labels[order], scores[order])

    @classmethod
    def from_dict(cls, scores: Mapping[str, Mapping[str, float]]) -> Self:
        """From `{document id: {label id: score}}`."""
        return cls._from_rows(list(scores), list(scores.values()))

    @classmethod
    def from_documents(cls, documents: Iterable[Document]) -> Self:
        """The documents' own labels, as gold."""
        pairs = [(document.id, dict.fromkeys(document.labels, 1.0)) for document in documents]
        return cls._from_rows([pair[0] for pair in pairs], [pair[1] for pair in pairs])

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
        rows, labels, scores = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [np.empty(0)]
        for run in runs:
            shared = [index.setdefault(label, len(index)) for label in run.label_ids]
            rows.append(run.rows + len(document_ids))
            labels.append(np.array(shared, np.int64)[run.labels])
            scores.append(run.scores)
            document_ids.extend(run.document_ids)
        return cls.from_pairs(
            document_ids, list(index), *(np.concatenate(part) for part in (rows, labels, scores))
        )

    def __len__(self) -> int:
        return len(self.document_ids)

    @property
    def sizes(self) -> np.ndarray:
        """The number of labels of each document."""
        return np.diff(self.offsets)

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
        return {document: self.ranking(row) for row, document in enumerate(self.document_ids)}

    def where(self, keep: np.ndarray) -> Self:
        """The pairs that a boolean mask keeps. Every document stays."""
        offsets = offsets_of(np.bincount(self.rows[keep], minlength=len(self)))
        return replace(self, offsets=offsets, labels=self.labels[keep], scores=self.scores[keep])

    def top(self, k: int | np.ndarray) -> Self:
        """Each document's first k labels: one k for all, or one for each document."""
        return self.where(self.ranks < (k[self.rows] if isinstance(k, np.ndarray) else k))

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
        wanted = np.where((rows < 0) | (labels < 0), -1, rows * len(other.label_ids) + labels)
        keys = other.rows * len(other.label_ids) + other.labels
        order = np.argsort(keys)
        found = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
        return np.where(keys[found] == wanted, other.scores[found], absent)
