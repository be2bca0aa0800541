"""Chooses the settings of score propagation on a dev run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.evaluation import Measure
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.postprocess.propagation import FORMS, Propagation

_CHOICES: dict[str, Sequence[Any]] = {
    "alpha": (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95),
    "depth": (3, 5, 10, 20, 40),
    "form": FORMS,
    "iterations": (1, 2, 3, 4),
}


@dataclass(frozen=True)
class Tuned:
    #: It has no iterations if no setting beats the run as it is.
    propagation: Propagation
    #: The dev run's score without and with it.
    before: float
    after: float


def tune_propagation(
    run: Run,
    gold: Run,
    cooccurrence: Cooccurrence,
    measure: str = "P@5",
    fixed: Mapping[str, Any] | None = None,
) -> Tuned:
    """From the defaults, improve one setting at a time, except the `fixed` ones, until none helps.

    `cooccurrence` must not count the dev run's documents, or propagation looks better than it is.
    """
    target, fixed = Measure.parse(measure), fixed or {}
    dev = Judged.shared(run, gold)
    pick = min if target.lower_is_better else max

    with progress("Tuning propagation") as advance:

        @cache
        def score(propagation: Propagation) -> float:
            advance(1)
            return target.score(Judged.of(propagation.apply(dev.run, cooccurrence), dev.gold))

        best, previous = Propagation(**fixed), None
        while best != previous:
            previous = best
            for name in (name for name in _CHOICES if name not in fixed):
                others = (replace(best, **{name: value}) for value in _CHOICES[name])
                best = pick(best, *others, key=score)
        nothing = Propagation(iterations=0)
        best = pick(nothing, best, key=score)
        return Tuned(best, score(nothing), score(best))
