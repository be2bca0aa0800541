"""A run laid beside its gold labels, document by document."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import members_of, offsets_of
from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.run import Run, positions


@dataclass(frozen=True, eq=False)
class Judged:
    """`run` and `gold` have the same documents and the same `label_ids`, in the same order."""

    run: Run
    #: The relevant labels only.
    gold: Run
    #: The grade of each of the run's pairs, 0 unless it is relevant.
    grades: np.ndarray
    #: For each document, whether the gold judges any label, if only as not relevant.
    has_judgements: np.ndarray
    #: For each label, what a hit is worth to the propensity-scored measures.
    inverse_propensities: np.ndarray | None = None
    #: For the hierarchical measures: each label's row marks its concept and the ancestors.
    lineages: sparse.csr_array | None = None
    #: Marks the labels that count, where only some of them do.
    band: np.ndarray | None = None

    @classmethod
    def of(cls, run: Run, gold: Run) -> Self:
        """On gold's documents. One that the run lacks has no labels."""
        return cls.several([run], gold)[0]

    @classmethod
    def several(cls, runs: Sequence[Run], gold: Run) -> list[Self]:
        """Like `of`, with one numbering of the labels for all."""
        aligned = (on_documents(run, gold) for run in runs)
        *runs, relevant = _with_shared_labels([*aligned, gold.relevant()])
        return [cls(run, relevant, _grades(run, relevant), gold.sizes > 0) for run in runs]

    @classmethod
    def shared(cls, run: Run, gold: Run) -> Self:
        """On the documents that both have: those that there is something to learn from."""
        return cls.of(run, gold.take(np.flatnonzero(_rows_in(run, gold) >= 0)))

    def top(self, k: int) -> Self:
        return self.where(self.run.ranks < k)

    def where(self, keep: np.ndarray) -> Self:
        """With only the run's pairs that a boolean mask keeps."""
        kept = np.flatnonzero(keep)
        offsets = np.searchsorted(kept, self.run.offsets)
        run = replace(
            self.run, offsets=offsets, labels=self.run.labels[kept], scores=self.run.scores[kept]
        )
        return replace(self, run=run, grades=self.grades[kept])

    def take(self, rows: np.ndarray) -> Self:
        """The documents at these positions."""
        pairs, _ = members_of(self.run.offsets, rows)
        return replace(
            self,
            run=self.run.take(rows),
            gold=self.gold.take(rows),
            grades=self.grades[pairs],
            has_judgements=self.has_judgements[rows],
        )

    def within_band(self) -> Self:
        """Without the labels outside the band, on either side."""
        if self.band is None:
            return self
        gold = self.gold.where(self.band[self.gold.labels])
        return replace(self.where(self.band[self.run.labels]), gold=gold)

    @property
    def correct(self) -> np.ndarray:
        """Whether each of the run's pairs is relevant."""
        return self.grades > 0

    @property
    def hits(self) -> np.ndarray:
        """The number of correct labels of each document."""
        return self.total(self.correct)

    @property
    def hits_so_far(self) -> np.ndarray:
        """For each of the run's pairs, the correct labels down to its rank."""
        running = offsets_of(self.correct)
        return running[1:] - running[self.run.offsets[self.run.rows]]

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each document's sum of a value that is given for each of the run's pairs."""
        return np.bincount(self.run.rows, values, len(self.run)).astype(np.float64)

    def label_counts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """How often each label is true, predicted and both."""
        width = len(self.run.label_ids)
        predicted = self.run.labels
        return (
            np.bincount(self.gold.labels, minlength=width),
            np.bincount(predicted, minlength=width),
            np.bincount(predicted[self.correct], minlength=width),
        )


def label_sets(run: Run) -> sparse.csr_array:
    """Documents by labels: 1 for each of the run's pairs."""
    return csr(run.offsets, run.labels.copy(), np.ones(len(run.labels)), len(run.label_ids))


def on_documents(run: Run, gold: Run) -> Run:
    """The run on gold's documents, in their order."""
    if len(gold) and run.document_ids is gold.document_ids:
        return run
    rows = _rows_in(run, gold)
    if np.array_equal(rows, np.arange(len(run))):
        return replace(run, document_ids=gold.document_ids)
    # Position -1 then finds a document with nothing in it.
    padded = np.append(run.offsets, run.offsets[-1])
    pairs, offsets = members_of(padded, rows % (len(run) + 1))
    return Run(gold.document_ids, run.label_ids, offsets, run.labels[pairs], run.scores[pairs])


def _with_shared_labels(runs: Sequence[Run]) -> list[Run]:
    """The first run's labels keep their numbers, and those that it lacks follow."""
    ids = list(runs[0].label_ids)
    renumbered = [runs[0].labels]
    for run in runs[1:]:
        places = positions(run.label_ids, ids)
        new = np.flatnonzero(places < 0)
        places[new] = len(ids) + np.arange(len(new))
        ids += [run.label_ids[label] for label in new.tolist()]
        renumbered.append(places[run.labels])
    pairs = zip(runs, renumbered, strict=True)
    return [replace(run, label_ids=ids, labels=labels) for run, labels in pairs]


def _grades(run: Run, gold: Run) -> np.ndarray:
    if not len(run.labels) or not len(gold.labels):
        return np.zeros(len(run.labels))
    grades = csr(gold.offsets, gold.labels, gold.scores, len(gold.label_ids)).sorted_indices()
    return grades[run.rows, run.labels]


def _rows_in(run: Run, gold: Run) -> np.ndarray:
    """Where each of gold's documents stands in the run, or -1."""
    if not len(gold):
        raise MltcError("The gold labels have no documents.")
    rows = positions(gold.document_ids, run.document_ids)
    if len(run) and rows.max() < 0:
        raise MltcError(
            f"The run and the gold labels share no document: the run has '{run.document_ids[0]}' "
            f"where the gold labels have '{gold.document_ids[0]}'."
        )
    return rows
