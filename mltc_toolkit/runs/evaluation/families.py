"""How measures are computed: from counts for each document, which add up over documents.

A resample of the documents is then a weighted sum, and one test serves every measure.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mltc_toolkit.runs.evaluation.judged import Judged, label_sets

#: Counts by documents.
Statistics: TypeAlias = np.ndarray | sparse.csr_array


def ratio(part: ArrayLike, whole: ArrayLike, otherwise: float = 0.0) -> np.ndarray:
    result = np.full(np.shape(part), otherwise)
    return np.divide(part, whole, out=result, where=np.greater(whole, 0))


class Family:
    """A measure without its cut-off."""

    def statistics(self, runs: Sequence[Judged], k: int | None) -> list[Statistics]:
        """Of runs that are already cut at k. A row means the same in all of them."""
        raise NotImplementedError

    def combine(self, totals: np.ndarray) -> np.ndarray:
        """The scores, from the statistics' sums: a column for each sample of documents."""
        return ratio(totals[0], totals[1])


@dataclass(frozen=True)
class Mean(Family):
    """The mean of a value for each document: in a band of labels, each that has one of them."""

    values: Callable[[Judged, int | None], np.ndarray]

    def statistics(self, runs: Sequence[Judged], k: int | None) -> list[Statistics]:
        counted = (runs[0].gold.sizes > 0) | (runs[0].band is None)
        return [np.array([self.values(judged, k) * counted, counted], float) for judged in runs]


class RootMean(Mean):
    def combine(self, totals: np.ndarray) -> np.ndarray:
        return np.sqrt(super().combine(totals))


@dataclass(frozen=True)
class Normalised(Family):
    """The documents' total gain, over the most that any ranking could gain."""

    gains: Callable[[Judged, int | None], tuple[np.ndarray, np.ndarray]]

    def statistics(self, runs: Sequence[Judged], k: int | None) -> list[Statistics]:
        return [np.array(self.gains(judged, k)) for judged in runs]


@dataclass(frozen=True)
class Micro(Family):
    """Precision, recall or F1 of all pairs together."""

    #: From the numbers of true, predicted and correct labels.
    formula: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

    def statistics(self, runs: Sequence[Judged], k: int | None) -> list[Statistics]:
        return [np.array([each.gold.sizes, each.run.sizes, each.hits], float) for each in runs]

    def combine(self, totals: np.ndarray) -> np.ndarray:
        return self.formula(*totals)


class Hierarchical(Micro):
    """The same, after each set has gained its labels' ancestors."""

    def statistics(self, runs: Sequence[Judged], k: int | None) -> list[Statistics]:
        true = (label_sets(runs[0].gold) @ runs[0].lineages).sign()
        statistics: list[Statistics] = []
        for judged in runs:
            predicted = (label_sets(judged.run) @ judged.lineages).sign()
            sets = true, predicted, true * predicted
            statistics.append(np.array([members.sum(axis=1) for members in sets]))
        return statistics


class Macro(Micro):
    """The mean over the labels that are true or predicted at least once."""

    def statistics(self, runs: Sequence[Judged], k: int | None) -> list[Statistics]:
        true = label_sets(runs[0].gold)
        predictions = [label_sets(judged.run) for judged in runs]
        used = np.flatnonzero(sum(sets.sum(axis=0) for sets in (true, *predictions)))
        return [
            sparse.vstack([sets[:, used].T for sets in (true, predicted, true * predicted)], "csr")
            for predicted in predictions
        ]

    def combine(self, totals: np.ndarray) -> np.ndarray:
        true, predicted, correct = np.split(totals, 3)
        used = np.count_nonzero(true + predicted, axis=0)
        return ratio(self.formula(true, predicted, correct).sum(axis=0), used)


class PrecisionRecallArea(Family):
    """The average precision of all pairs in one ranking. Tied pairs are taken together.

    A pair counts by its place in that ranking, so that runs on different scales can be mixed.
    """

    def statistics(self, runs: Sequence[Judged], k: int | None) -> list[Statistics]:
        placed = [(judged, pairs_at_or_above(judged.run.scores)) for judged in runs]
        # The curve only steps at a correct pair.
        steps = np.unique(np.concatenate([places[judged.correct] for judged, places in placed]))
        statistics: list[Statistics] = []
        for judged, places in placed:
            cells = np.searchsorted(steps, places), judged.run.rows
            shape = len(steps) + 1, len(judged.run)
            correct = sparse.csr_array((judged.correct.astype(float), cells), shape)[:-1]
            correct.eliminate_zeros()
            predicted = sparse.csr_array((np.ones(len(places)), cells), shape)[:-1]
            true = sparse.csr_array(judged.gold.sizes[None].astype(float))
            statistics.append(sparse.vstack([true, predicted, correct], "csr"))
        return statistics

    def combine(self, totals: np.ndarray) -> np.ndarray:
        true = totals[0]
        predicted, correct = np.split(totals[1:], 2)
        precisions = ratio(correct.cumsum(axis=0), predicted.cumsum(axis=0))
        return ratio((correct * precisions).sum(axis=0), true)


def pairs_at_or_above(scores: np.ndarray) -> np.ndarray:
    """For each score, how many are at least as high."""
    _, level, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    return counts.cumsum()[level]
