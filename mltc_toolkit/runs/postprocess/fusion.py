"""Fusion: one ranking from several systems' runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.run import Run, positions

Normalization = Literal["minmax", "sum", "none"]


@dataclass(frozen=True, eq=False)
class Pool:
    """Every (document, label) pair that any of the runs has."""

    runs: Sequence[Run]
    #: The pairs, all with a score of 0. An id is spelled as in the first run that has it.
    pairs: Run
    #: For each run, where each of its own pairs stands among them.
    places: Sequence[np.ndarray]

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self:
        documents = _union([run.document_ids for run in runs])
        label_ids = _union([run.label_ids for run in runs])
        keys = [
            positions(run.document_ids, documents)[run.rows] * len(label_ids)
            + positions(run.label_ids, label_ids)[run.labels]
            for run in runs
        ]
        rows, labels = np.divmod(np.unique(np.concatenate(keys)), max(1, len(label_ids)))
        pairs = Run.from_pairs(documents, label_ids, rows, labels, np.zeros(len(rows)))
        numbered = replace(pairs, scores=np.arange(len(rows)))
        return cls(runs, pairs, [run.scores_in(numbered).astype(np.int64) for run in runs])

    def spread(self, number: int, values: np.ndarray, absent: float = 0.0) -> np.ndarray:
        """A value for each pooled pair, from one for each pair of the run with this number."""
        pooled = np.full(len(self.pairs.labels), absent)
        pooled[self.places[number]] = values
        return pooled

    def weighted_sum(self, values: Sequence[np.ndarray], weights: Sequence[float]) -> Run:
        """The pairs, ranked by the sum of what the runs give them."""
        parts = (weights[i] * self.spread(i, values[i]) for i in range(len(self.runs)))
        return self.pairs.rescored(sum(parts, self.pairs.scores))


def reciprocal_rank_fusion(runs: Sequence[Run], weights: Sequence[float], k: int) -> Run:
    """Cormack, Clarke and Büttcher (2009): the sum of 1 / (k + rank)."""
    return Pool.of(runs).weighted_sum([1 / (k + run.ranks + 1) for run in runs], weights)


def comb_sum(runs: Sequence[Run], weights: Sequence[float], normalization: Normalization) -> Run:
    """CombSUM (Fox and Shaw, 1994): the sum of the scores, normalised within each document."""
    return Pool.of(runs).weighted_sum([_normalized(run, normalization) for run in runs], weights)


def _normalized(run: Run, normalization: Normalization) -> np.ndarray:
    """The lowest score becomes 0, and the highest or their sum 1. Equal scores all become 0."""
    if normalization == "none":
        return run.scores
    shifted = run.scores - reduce_groups(np.minimum, run.scores, run.offsets)[run.rows]
    operation = np.maximum if normalization == "minmax" else np.add
    divisors = reduce_groups(operation, shifted, run.offsets)
    return shifted / np.where(divisors > 0, divisors, 1)[run.rows]


def _union(lists: Sequence[Sequence[str]]) -> list[str]:
    united: list[str] = []
    for ids in lists:
        united += [ids[new] for new in np.flatnonzero(positions(ids, united) < 0).tolist()]
    return united
