"""The measures, by name. `NAME@k` looks at each document's first k labels only."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.groups import reduce_groups
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.evaluation.families import (
    Family,
    Hierarchical,
    Macro,
    Mean,
    Micro,
    Normalised,
    PrecisionRecallArea,
    RootMean,
    Statistics,
    ratio,
)
from mltc_toolkit.runs.evaluation.judged import Judged


def _precision(judged: Judged, k: int | None) -> np.ndarray:
    return ratio(judged.hits, k or judged.run.sizes)


def _recall(judged: Judged, k: int | None) -> np.ndarray:
    return ratio(judged.hits, judged.gold.sizes)


def _f1(judged: Judged, k: int | None) -> np.ndarray:
    return ratio(2 * judged.hits, judged.run.sizes + judged.gold.sizes, otherwise=1.0)


def _r_precision(judged: Judged, k: int | None) -> np.ndarray:
    if k:
        return ratio(judged.hits, judged.gold.sizes.clip(max=k))
    within = judged.run.ranks < judged.gold.sizes[judged.run.rows]
    return ratio(judged.total(judged.correct & within), judged.gold.sizes)


def _ndcg(judged: Judged, k: int | None) -> np.ndarray:
    ideal = judged.gold.top(k) if k else judged.gold
    return ratio(
        judged.total(judged.grades / np.log2(judged.run.ranks + 2)),
        reduce_groups(np.add, ideal.scores / np.log2(ideal.ranks + 2), ideal.offsets),
    )


def _average_precision(judged: Judged, k: int | None) -> np.ndarray:
    found = judged.where(judged.correct)
    precisions = (found.run.ranks + 1) / (judged.run.ranks[judged.correct] + 1)
    return ratio(found.total(precisions), judged.gold.sizes)


def _reciprocal_rank(judged: Judged, k: int | None) -> np.ndarray:
    return reduce_groups(np.maximum, judged.correct / (judged.run.ranks + 1), judged.run.offsets)


def _exact_set(judged: Judged, k: int | None) -> np.ndarray:
    return (2 * judged.hits == judged.run.sizes + judged.gold.sizes).astype(np.float64)


def _count_error(judged: Judged, k: int | None) -> np.ndarray:
    return np.abs(judged.run.sizes - judged.gold.sizes).astype(np.float64)


def _propensity_gains(
    judged: Judged, k: int | None, discounted: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's sum of its hits' inverse propensities, and that of the best ranking."""
    run = judged.run
    gold = judged.gold
    worth = judged.inverse_propensities
    assert worth is not None
    ideal = worth[gold.labels]
    ideal = ideal[np.lexsort((-ideal, gold.rows))]

    def gains(ranking: Run, values: np.ndarray | float) -> np.ndarray:
        weights = 1 / np.log2(ranking.ranks + 2) if discounted else 1
        inside = ranking.ranks < (k or np.inf)
        return np.bincount(ranking.rows, values * weights * inside, len(ranking))

    gained = gains(run, worth[run.labels] * judged.correct)
    best = gains(gold, ideal)
    if not discounted:
        return gained, best
    plain_ideal = gains(gold, 1.0)
    return ratio(gained, plain_ideal), ratio(best, plain_ideal)


#: From the numbers of true, predicted and correct labels.
SET_FORMULAS = {
    "P": lambda true, predicted, correct: ratio(correct, predicted),
    "R": lambda true, predicted, correct: ratio(correct, true),
    "F1": lambda true, predicted, correct: ratio(2 * correct, true + predicted),
}
FAMILIES: dict[str, Family] = {
    "P": Mean(_precision),
    "R": Mean(_recall),
    "F1": Mean(_f1),
    "RP": Mean(_r_precision),
    "nDCG": Mean(_ndcg),
    "MAP": Mean(_average_precision),
    "MRR": Mean(_reciprocal_rank),
    "exact": Mean(_exact_set),
    "accuracy": Mean(_exact_set),
    "countMAE": Mean(_count_error),
    "countExact": Mean(lambda judged, k: _count_error(judged, k) == 0),
    "countRMSE": RootMean(lambda judged, k: _count_error(judged, k) ** 2),
    **{f"micro{name}": Micro(formula) for name, formula in SET_FORMULAS.items()},
    **{f"macro{name}": Macro(formula) for name, formula in SET_FORMULAS.items()},
    **{f"h{name}": Hierarchical(formula) for name, formula in SET_FORMULAS.items()},
    "PSP": Normalised(_propensity_gains),
    "PSnDCG": Normalised(lambda judged, k: _propensity_gains(judged, k, discounted=True)),
    "AUPRC": PrecisionRecallArea(),
}
_SPELLINGS = {name.lower(): name for name in FAMILIES}


@dataclass(frozen=True)
class Measure:
    name: str
    k: int | None = None

    @classmethod
    def parse(cls, name: str) -> Self:
        """From a name such as `nDCG@5`, in any case."""
        match = re.fullmatch(r"(\w+)(?:@([1-9][0-9]{0,8}))?", name.strip().lower())
        if not match or match[1] not in _SPELLINGS:
            raise MltcError(
                f"Unknown measure '{name}'. Known: {', '.join(FAMILIES)}, "
                "each alone or with a cut-off of 1 or more, as in P@5."
            )
        return cls(_SPELLINGS[match[1]], int(match[2]) if match[2] else None)

    def __str__(self) -> str:
        return f"{self.name}@{self.k}" if self.k else self.name

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    @property
    def by_document(self) -> bool:
        """Whether the measure is a mean of one value for each document."""
        return type(self.family) is Mean

    @property
    def lower_is_better(self) -> bool:
        return self.name in ("countMAE", "countRMSE")

    @property
    def sign(self) -> int:
        """What a score is multiplied by to make higher mean better."""
        return -1 if self.lower_is_better else 1

    @property
    def judges_sets(self) -> bool:
        """Whether it takes every label of a run as assigned, however long the ranking."""
        return self.k is None and self.name not in ("RP", "nDCG", "MAP", "MRR", "PSnDCG", "AUPRC")

    def check(self, has_training_labels: bool, has_thesaurus: bool) -> None:
        if isinstance(self.family, Normalised) and not has_training_labels:
            raise MltcError(f"{self} needs the training documents' labels: evaluate --train GOLD.")
        if isinstance(self.family, Hierarchical) and not has_thesaurus:
            raise MltcError(f"{self} needs the labels' hierarchy: evaluate --thesaurus FILE.")

    def statistics(self, runs: Sequence[Judged]) -> list[Statistics]:
        """For runs that were judged together. `family.combine` makes scores of their sums."""
        self.check(runs[0].inverse_propensities is not None, runs[0].lineages is not None)
        statistics = self.family.statistics([self._cut(judged) for judged in runs], self.k)
        if self.judges_sets or not isinstance(self.family, Mean):
            return statistics
        # A document without labels has no right ranking. It would have no line in qrels either.
        return [counts * runs[0].has_judgements for counts in statistics]

    def values(self, judged: Judged) -> np.ndarray:
        if not self.by_document:
            raise MltcError(f"{self} pools all documents, so it has no value for each one.")
        [statistics] = self.statistics([judged])
        return statistics[0]

    def score(self, judged: Judged) -> float:
        [statistics] = self.statistics([judged])
        return float(self.family.combine(statistics.sum(axis=1)))

    def _cut(self, judged: Judged) -> Judged:
        """A band's labels are ranked alone, but pairs are counted as they are assigned."""
        if self.k is None:
            return judged.within_band()
        if isinstance(self.family, Mean | Normalised):
            return judged.within_band().top(self.k)
        return judged.top(self.k).within_band()


def evaluate(run: Run, gold: Run, measures: Iterable[str]) -> dict[str, float]:
    """Each measure over gold's documents. One that the run lacks has no labels."""
    judged = Judged.of(run, gold)
    return {name: Measure.parse(name).score(judged) for name in measures}


def per_document(run: Run, gold: Run, measure: str) -> np.ndarray:
    """One value for each of gold's documents, in gold's order."""
    return Measure.parse(measure).values(Judged.of(run, gold))
