"""A run laid beside its gold labels, document by document."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mltc_toolkit.algebra.groups import members_of, offsets_of
from mltc_toolkit.core.run import Run, positions, trec_id
from mltc_toolkit.errors import MltcError


@dataclass(frozen=True, eq=False)
class Judged:
    """`run` and `gold` have the same documents in the same order."""

    run: Run
    #: The relevant labels only.
    gold: Run
    #: The grade of each of the run's pairs, 0 unless it is relevant.
    grades: np.ndarray

    @classmethod
    def of(cls, run: Run, gold: Run) -> Self:
        """On gold's documents. One that the run lacks has no labels."""
        rows = _rows_in(run, gold)
        # Position -1 then finds a document with nothing in it.
        padded = np.append(run.offsets, run.offsets[-1])
        pairs, offsets = members_of(padded, rows % (len(run) + 1))
        run = Run(gold.document_ids, run.label_ids, offsets, run.labels[pairs], run.scores[pairs])
        gold = gold.relevant()
        return cls(run, gold, run.scores_in(gold))

    @classmethod
    def shared(cls, run: Run, gold: Run) -> Self:
        """On the documents that both have: those that there is something to learn from."""
        return cls.of(run, gold.take(np.flatnonzero(_rows_in(run, gold) >= 0)))

    def top(self, k: int) -> Self:
        return replace(self, run=self.run.top(k), grades=self.grades[self.run.ranks < k])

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

    def label_counts(self) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
        """The labels that either side uses, and how often each is true, predicted and both."""
        spelled = [[trec_id(label) for label in side.label_ids] for side in (self.gold, self.run)]
        ids = sorted({*spelled[0], *spelled[1]})
        in_gold = positions(spelled[0], ids)[self.gold.labels]
        in_run = positions(spelled[1], ids)[self.run.labels]
        true, predicted, hits = (
            np.bincount(labels, minlength=len(ids))
            for labels in (in_gold, in_run, in_run[self.correct])
        )
        used = np.flatnonzero(true + predicted)
        return [ids[label] for label in used.tolist()], true[used], predicted[used], hits[used]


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
