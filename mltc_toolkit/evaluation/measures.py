"""The measures, by name. `NAME@k` looks at each document's first k labels only."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mltc_toolkit.algebra.groups import reduce_groups
from mltc_toolkit.core.run import Run
from mltc_toolkit.errors import MltcError
from mltc_toolkit.evaluation.judged import Judged


def _ratio(part: ArrayLike, whole: ArrayLike, otherwise: float = 0.0) -> np.ndarray:
    result = np.full(np.shape(part), otherwise)
    return np.divide(part, whole, out=result, where=np.greater(whole, 0))


def _precision(judged: Judged, k: int | None) -> np.ndarray:
    return _ratio(judged.hits, k or judged.run.sizes)


def _recall(judged: Judged, k: int | None) -> np.ndarray:
    return _ratio(judged.hits, judged.gold.sizes)


def _f1(judged: Judged, k: int | None) -> np.ndarray:
    return _ratio(2 * judged.hits, judged.run.sizes + judged.gold.sizes, otherwise=1.0)


def _r_precision(judged: Judged, k: int | None) -> np.ndarray:
    if k:
        return _ratio(judged.hits, judged.gold.sizes.clip(max=k))
    within = judged.run.ranks < judged.gold.sizes[judged.run.rows]
    return _ratio(judged.total(judged.correct & within), judged.gold.sizes)


def _ndcg(judged: Judged, k: int | None) -> np.ndarray:
    ideal = judged.gold.top(k) if k else judged.gold
    return _ratio(
        judged.total(judged.grades / np.log2(judged.run.ranks + 2)),
        reduce_groups(np.add, ideal.scores / np.log2(ideal.ranks + 2), ideal.offsets),
    )


def _average_precision(judged: Judged, k: int | None) -> np.ndarray:
    precisions = judged.correct * judged.hits_so_far / (judged.run.ranks + 1)
    return _ratio(judged.total(precisions), judged.gold.sizes)


def _reciprocal_rank(judged: Judged, k: int | None) -> np.ndarray:
    return reduce_groups(np.maximum, judged.correct / (judged.run.ranks + 1), judged.run.offsets)


def _exact_set(judged: Judged, k: int | None) -> np.ndarray:
    return (2 * judged.hits == judged.run.sizes + judged.gold.sizes).astype(np.float64)


def _count_error(judged: Judged, k: int | None = None) -> np.ndarray:
    return np.abs(judged.run.sizes - judged.gold.sizes).astype(np.float64)


def _micro_f1(judged: Judged) -> np.ndarray:
    return _ratio(2 * judged.hits.sum(), len(judged.run.labels) + len(judged.gold.labels))


def _macro_f1(judged: Judged) -> np.ndarray:
    _, true, predicted, hits = judged.label_counts()
    return _ratio((2 * hits / (true + predicted)).sum(), len(true))


#: Means over documents. Each function gets the run already cut at k.
_BY_DOCUMENT: dict[str, Callable[[Judged, int | None], np.ndarray]] = {
    "P": _precision,
    "R": _recall,
    "F1": _f1,
    "RP": _r_precision,
    "nDCG": _ndcg,
    "MAP": _average_precision,
    "MRR": _reciprocal_rank,
    "exact": _exact_set,
    "countMAE": _count_error,
    "countExact": lambda judged, k: (_count_error(judged) == 0).astype(np.float64),
}
_POOLED: dict[str, Callable[[Judged], np.ndarray]] = {
    "microP": lambda judged: _ratio(judged.hits.sum(), len(judged.run.labels)),
    "microR": lambda judged: _ratio(judged.hits.sum(), len(judged.gold.labels)),
    "microF1": _micro_f1,
    "macroF1": _macro_f1,
    "countRMSE": lambda judged: np.sqrt(np.mean(_count_error(judged) ** 2)),
}
_FAMILIES = {family.lower(): family for family in (*_BY_DOCUMENT, *_POOLED)}


@dataclass(frozen=True)
class Measure:
    family: str
    k: int | None = None

    @classmethod
    def parse(cls, name: str) -> Self:
        """From a name such as `nDCG@5`, in any case."""
        match = re.fullmatch(r"(\w+)(?:@([1-9][0-9]{0,8}))?", name.strip().lower())
        if not match or match[1] not in _FAMILIES:
            raise MltcError(
                f"Unknown measure '{name}'. Known: {', '.join(_FAMILIES.values())}, "
                "each alone or with a cut-off of 1 or more, as in P@5."
            )
        return cls(_FAMILIES[match[1]], int(match[2]) if match[2] else None)

    def __str__(self) -> str:
        return f"{self.family}@{self.k}" if self.k else self.family

    @property
    def by_document(self) -> bool:
        """Whether the measure is a mean of one value for each document."""
        return self.family in _BY_DOCUMENT

    @property
    def lower_is_better(self) -> bool:
        return self.family in ("countMAE", "countRMSE")

    def values(self, judged: Judged) -> np.ndarray:
        if not self.by_document:
            raise MltcError(f"{self} pools all documents, so it has no value for each one.")
        return _BY_DOCUMENT[self.family](self._cut(judged), self.k)

    def score(self, judged: Judged) -> float:
        if self.by_document:
            return float(self.values(judged).mean())
        return float(_POOLED[self.family](self._cut(judged)))

    def _cut(self, judged: Judged) -> Judged:
        return judged.top(self.k) if self.k else judged


def evaluate(run: Run, gold: Run, measures: Iterable[str]) -> dict[str, float]:
    """Each measure over all of gold's documents. One that the run lacks has no labels."""
    judged = Judged.of(run, gold)
    return {name: Measure.parse(name).score(judged) for name in measures}


def per_document(run: Run, gold: Run, measure: str) -> np.ndarray:
    """One value for each of gold's documents, in gold's order."""
    return Measure.parse(measure).values(Judged.of(run, gold))


def per_label(run: Run, gold: Run) -> dict[str, dict[str, float]]:
    """The counts, P, R and F1 of every label that is true or predicted, most often true first."""
    ids, true, predicted, hits = Judged.of(run, gold).label_counts()
    columns = {
        "gold": true,
        "predicted": predicted,
        "correct": hits,
        "P": _ratio(hits, predicted),
        "R": _ratio(hits, true),
        "F1": _ratio(2 * hits, true + predicted),
    }
    return {
        ids[label]: {name: values[label].item() for name, values in columns.items()}
        for label in np.argsort(-true, kind="stable")
    }
