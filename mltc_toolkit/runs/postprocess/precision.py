"""The lowest cutoff whose labels are precise enough, with statistical confidence.

Trying many cutoffs and keeping the best would overrate it. So they are tested from the highest
down, and a failure ends the search (fixed-sequence testing). The highest cutoffs pass few labels
and may fail by bad luck, so the search starts anew each time that their number doubles, with its
own share of the risk (Wiens's fallback procedure).
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.component import State
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.postprocess.base import Threshold

#: The precisions that tables and messages offer.
USUAL_PRECISIONS = (0.99, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5)
USUAL_CONFIDENCE = 0.99
#: Cutoffs are tried in steps of 2% more labels.
_STEPS_PER_DOUBLING = 35
#: Until about this many errors have been seen, a document's labels are taken to fail together.
_PRIOR_ERRORS = 5


@dataclass(frozen=True)
class SafeCutoff:
    """A cutoff, and what it passes on the documents that it was chosen on."""

    score: float
    labels: int
    correct: int
    #: How many documents get a label.
    documents: int


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A system's labels for some documents, and which of them were right."""

    run: Run
    correct: np.ndarray
    #: What is done to a document's labels after the cutoff, such as a policy's maximum.
    trim: Callable[[Run], Run] | None = None

    def safe_cutoff(self, precision: float, confidence: float) -> SafeCutoff | None:
        """None if no cutoff can be shown to reach the precision."""
        _check(precision, confidence)
        # Twice the number of labels that it would take if all were right.
        fewest = 2 * math.log(1 - confidence) / math.log(precision)
        searches = list(self._searches(min(max(fewest, 1), len(self.correct))))
        found = None
        risk = 0.0
        for cutoffs in searches:
            risk += (1 - confidence) / len(searches)
            for score in cutoffs:
                labels, correct = self._passed(score)
                if lowest_precision(labels, correct, risk) < precision:
                    risk = 0.0
                    break
                documents = int(np.count_nonzero(labels))
                found = SafeCutoff(score, int(labels.sum()), int(correct.sum()), documents)
        return found

    def promise(self, precision: float, confidence: float) -> SafeCutoff | None:
        """`safe_cutoff`, with a note on what it found."""
        if (found := self.safe_cutoff(precision, confidence)) is not None:
            log.info(
                f"Precision {precision:g} holds with {100 * confidence:g}% confidence. Of "
                f"{len(self.run):,} labelled documents, {found.documents:,} got labels by this "
                f"rule, and {found.correct / found.labels:.1%} of the labels were right."
            )
            return found
        lower = (p for p in USUAL_PRECISIONS if p < precision and self.safe_cutoff(p, confidence))
        best = next(lower, None)
        log.warning(
            f"No labels are given: on {len(self.run):,} labelled documents, none can be shown to "
            f"reach precision {precision:g} with {100 * confidence:g}% confidence. "
            + (f"Ask for {best:g}, or use more documents." if best else "Use more documents.")
        )
        return None

    @cached_property
    def _best_first(self) -> np.ndarray:
        return np.argsort(-self.run.scores, kind="stable")

    @cached_property
    def _negated_scores(self) -> np.ndarray:
        return -self.run.scores[self._best_first]

    def _searches(self, fewest: float) -> Iterator[list[float]]:
        """Falling cutoffs, in one list for each doubling. They do not depend on the outcomes."""
        total = len(self.correct)
        for doubling in range(math.floor(math.log2(total / fewest)) + 1 if total else 0):
            steps = doubling + np.arange(_STEPS_PER_DOUBLING + 1) / _STEPS_PER_DOUBLING
            counts = np.ceil(fewest * 2**steps).astype(np.int64).clip(max=total)
            yield (-np.unique(self._negated_scores[counts - 1])).tolist()

    def _passed(self, score: float) -> tuple[np.ndarray, np.ndarray]:
        """Each document's number of labels at a cutoff, and of correct ones."""
        run = self.run
        count = np.searchsorted(self._negated_scores, -score, "right")
        pairs = np.sort(self._best_first[:count])
        offsets = offsets_of(np.bincount(run.rows[pairs], minlength=len(run)))
        # Trimming keeps the order, so the outcomes can travel through it as the scores.
        passed = replace(run, offsets=offsets, labels=run.labels[pairs], scores=self.correct[pairs])
        passed = self.trim(passed) if self.trim else passed
        return passed.sizes, np.bincount(passed.rows, passed.scores, len(run))


def _check(precision: float, confidence: float) -> None:
    if not 0 < precision < 1:
        raise MltcError(
            f"The precision must be above 0 and below 1, such as 0.9, not {precision:g}."
        )
    if not 0.5 <= confidence < 1:
        raise MltcError(f"The confidence must be at least 0.5 and below 1, not {confidence:g}.")


def lowest_precision(labels: np.ndarray, correct: np.ndarray, risk: float) -> float:
    """A lower confidence bound, from each document's number of labels and of correct ones.

    A document's labels tend to be right or wrong together, so they count as fewer independent
    ones: Clopper and Pearson's bound, at an effective sample size as in Korn and Graubard's.
    """
    from scipy.special import betaincinv

    if not correct.any():
        return 0.0
    total = labels.sum()
    precision = correct.sum() / total
    variance = np.square(correct - precision * labels).sum()
    if_independent = total * precision * (1 - precision)
    worst_effect = np.square(labels).sum() / total
    design_effect = (variance + _PRIOR_ERRORS * worst_effect) / (if_independent + _PRIOR_ERRORS)
    size = total / max(design_effect, 1)
    return float(betaincinv(size * precision, size * (1 - precision) + 1, risk))


@dataclass
class Precision(Threshold):
    """The labels that reach a precision with statistical confidence, by a dev run."""

    name = "precision"
    learns = True
    #: The share of the given labels that must be right.
    value: float = 0.9
    #: How sure it must be that they are, on documents like the dev run's.
    confidence: float = USUAL_CONFIDENCE

    def __post_init__(self) -> None:
        _check(self.value, self.confidence)
        #: What the chosen labels go through afterwards. The precision is that of what remains.
        self.trim: Callable[[Run], Run] | None = None

    def fit(self, run: Run, gold: Run) -> None:
        dev = Judged.shared(run, gold)
        found = Outcomes(dev.run, dev.correct, self.trim).promise(self.value, self.confidence)
        self._cutoff = None if found is None else found.score
        if found is not None:
            coverage = found.correct / len(dev.gold.labels)
            log.info(f"The cutoff is {found.score!r}. It covers {coverage:.1%} of the dev gold.")

    def apply(self, run: Run) -> Run:
        return run.where(run.scores >= (math.inf if self._cutoff is None else self._cutoff))

    def save(self) -> State:
        return {"cutoff": self._cutoff}

    def load(self, state: State) -> None:
        self._cutoff = state["cutoff"]
