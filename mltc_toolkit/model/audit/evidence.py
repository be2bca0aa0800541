"""What speaks for a label on a record: its text, and the labels that stand beside it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, members_of, reduce_groups
from mltc_toolkit.core.algebra.odds import logit
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.thesaurus import Thesaurus

#: Probabilities are kept this far from 0 and 1. A label that was not ranked gets the lowest.
_FLOOR = 1e-4


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of a record and a label, with what the records of the other folds say of each."""

    rows: np.ndarray
    labels: np.ndarray
    #: From the text alone, by a model that has not seen the record. 0 if it was not ranked.
    probabilities: np.ndarray
    #: The number of records that have the label.
    uses: np.ndarray
    #: Whether the record has other labels.
    have_company: np.ndarray
    #: The record's other label that most often comes with this one, or -1, and how often it does.
    companions: np.ndarray
    shares: np.ndarray
    #: The columns for a logistic regression.
    features: np.ndarray

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True, eq=False)
class Habits:
    """How the records that a fold's model has learned from use their labels."""

    thesaurus: Thesaurus
    #: Every record's labels.
    assigned: sparse.csr_array
    together: Cooccurrence

    def random_labels(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Half as often as records have them, and half with every label in use alike."""
        frequent = random.choice(self.assigned.indices, count)
        any_used = random.choice(self._used, count)
        return np.where(random.random(count) < 0.5, frequent, any_used)

    @cached_property
    def _used(self) -> np.ndarray:
        return np.unique(self.assigned.indices)

    def absent_pairs(
        self, batch: np.ndarray, places: np.ndarray, labels: np.ndarray, scores: sparse.csr_array
    ) -> Pairs:
        """`pairs`, for those of the labels that their records do not have."""
        is_absent = _cells(self.assigned, batch[places], labels) == 0
        return self.pairs(batch, places[is_absent], labels[is_absent], scores)

    def pairs(
        self, batch: np.ndarray, places: np.ndarray, labels: np.ndarray, scores: sparse.csr_array
    ) -> Pairs:
        """The evidence for labels on the records at some places of a batch.

        Args:
            batch: The rows of the batch's records.
            places: Each pair's record, as a place in the batch.
            labels: Each pair's label. It is never evidence for itself.
            scores: The model's probabilities for the batch.
        """
        rows, assigned = batch[places], self.assigned
        probabilities = _cells(scores, places, labels)
        entries, offsets = members_of(assigned.indptr, rows)
        pair = group_of(offsets)
        others, repeated = assigned.indices[entries], labels[pair]
        is_other = others != repeated
        counts = self.together.counts
        joint = _cells(self.together.pairs, others, repeated)
        shares = joint / (counts[others] + 1)
        reverse_shares = joint / (counts[repeated] + 1)
        parents = self.thesaurus.parents
        is_related = _cells(parents, others, repeated) + _cells(parents, repeated, others) > 0

        def total(values: np.ndarray) -> np.ndarray:
            return reduce_groups(np.add, values.astype(float), offsets)

        def best(values: np.ndarray) -> np.ndarray:
            return reduce_groups(np.maximum, values.astype(float), offsets)

        best_shares = best(shares)
        companions = np.full(len(rows), -1)
        is_best = (shares == best_shares[pair]) & (joint > 0)
        companions[pair[is_best]] = others[is_best]
        other_count = np.maximum(total(is_other), 1)
        uses = counts[labels]
        is_ranked = probabilities > 0
        features = np.column_stack(
            [
                is_ranked,
                logit(probabilities.clip(_FLOOR, 1 - _FLOOR)),
                probabilities,
                np.log1p(uses),
                np.log1p(uses) * is_ranked,
                uses == 0,
                np.sqrt(best_shares),
                np.sqrt(total(shares) / other_count),
                np.sqrt(best(reverse_shares)),
                total(joint > 0) / other_count,
                best(is_related),
            ]
        )
        return Pairs(
            rows=rows,
            labels=labels,
            probabilities=probabilities,
            uses=uses,
            have_company=total(is_other) > 0,
            companions=companions,
            shares=best_shares,
            features=features.astype(np.float32),
        )


def _cells(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.asarray(matrix[rows, columns]) if len(rows) else np.zeros(0)
