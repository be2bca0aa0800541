"""Chooses the settings of score propagation on a dev run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.evaluation import Measure
from mltc_toolkit.runs.evaluation.families import Statistics
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.evaluation.significance import Inference
from mltc_toolkit.runs.postprocess.propagation import FORMS, Propagation
from mltc_toolkit.runs.reports.tables import BETTER

_CHOICES: dict[str, Sequence[Any]] = {
    "alpha": (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95),
    "depth": (3, 5, 10, 20, 40),
    "form": FORMS,
    "iterations": (1, 2, 3, 4),
}
_FOLDS = 3
_NO_PROPAGATION = Propagation(iterations=0)


@dataclass(frozen=True)
class Tuned:
    #: It has no iterations unless propagation is significantly better than the run as it is.
    propagation: Propagation
    #: The dev run's score as it is, and with the best settings.
    before: float
    after: float


def tune_propagation(
    run: Run,
    gold: Run,
    cooccurrence: Cooccurrence,
    measure: str = "P@5",
    fixed: Mapping[str, Any] | None = None,
) -> Tuned:
    """The best settings, apart from the `fixed` ones, if their gain holds in cross-validation.

    `cooccurrence` must not count the dev run's documents, or propagation looks better than it is.
    """
    target = Measure.parse(measure)
    dev = Judged.shared(run, gold)
    folds = np.arange(len(dev.run)) % _FOLDS

    with progress("Tuning propagation") as advance:

        @cache
        def statistics(propagation: Propagation) -> Statistics:
            advance(1)
            judged = Judged.of(propagation.apply(dev.run, cooccurrence), dev.gold)
            return target.statistics([judged])[0]

        def score(propagation: Propagation, counted: np.ndarray) -> float:
            return float(target.family.combine(statistics(propagation) @ counted.astype(float)))

        def best_on(counted: np.ndarray) -> Propagation:
            return _search(lambda settings: target.sign * score(settings, counted), fixed or {})

        everything = np.ones(len(folds), bool)
        best = best_on(everything)
        held_out = Run.concatenate(
            best_on(folds != fold).apply(dev.run.take(np.flatnonzero(folds == fold)), cooccurrence)
            for fold in range(_FOLDS)
        )
        return Tuned(
            best if _is_significantly_better(held_out, dev, target) else _NO_PROPAGATION,
            before=score(_NO_PROPAGATION, everything),
            after=score(best, everything),
        )


def _search(merit: Callable[[Propagation], float], fixed: Mapping[str, Any]) -> Propagation:
    """Coordinate ascent: from the defaults, improve one setting at a time until none helps."""
    best = Propagation(**fixed)
    previous = None
    while best != previous:
        previous = best
        for name, values in _CHOICES.items():
            if name not in fixed:
                best = max(best, *(replace(best, **{name: value}) for value in values), key=merit)
    return best


def _is_significantly_better(run: Run, dev: Judged, measure: Measure) -> bool:
    inference = Inference(test="t" if measure.by_document else "randomisation", one_tailed=True)
    runs = Judged.several([dev.run, run], dev.gold)
    [[_, [estimate]]] = inference.estimates([runs], [measure])
    return estimate.mark == BETTER
