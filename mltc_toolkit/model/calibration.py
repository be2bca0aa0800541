"""What recent labelled documents showed about a model's scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.odds import logit, sigmoid
from mltc_toolkit.core.component import State
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.learners.solvers.logistic import fit_platt
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.postprocess.policy import Rules
from mltc_toolkit.runs.postprocess.precision import USUAL_CONFIDENCE, USUAL_PRECISIONS, Outcomes

#: The best-scoring pairs that are kept, for each gold label. The rest are too seldom right.
_PAIRS_PER_GOLD_LABEL = 5
_NEAR_CERTAIN = 1e-12


@dataclass(frozen=True)
class Coverage:
    """What asking for one precision gives, on the documents of the calibration.

    Attributes:
        asked: The precision that is asked for.
        cutoff: The lowest probability that passes.
        precision: The share of the passing labels that were right.
        gold: The share of the documents' own labels that pass.
        documents: The share of the documents that get a label.
    """

    asked: float
    cutoff: float
    precision: float
    gold: float
    documents: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """A rising curve from the method's scores to probabilities, and the outcomes behind it."""

    #: Whether the method's own scores are probabilities, so that the curve takes their log-odds.
    from_probabilities: bool
    slope: float
    bias: float
    #: They hold no text and no document's id. None once an update has changed the scores.
    outcomes: Outcomes | None
    gold_labels: int

    @classmethod
    def fit(cls, judged: Judged, from_probabilities: bool) -> Self:
        scores = judged.run.scores
        signal = _signal(scores, from_probabilities)
        correct = judged.correct
        if correct.all() or not correct.any():
            raise MltcError(
                "Calibrating takes both right and wrong suggestions. Give more documents."
            )
        centre = float(signal.mean())
        spread = float(signal.std()) or 1.0
        slope, bias = fit_platt((signal - centre) / spread, correct)
        gold_labels = len(judged.gold.labels)
        lowest = np.sort(scores)[-_PAIRS_PER_GOLD_LABEL * gold_labels :][0]
        outcomes = Outcomes(judged.run.where(scores >= lowest), correct[scores >= lowest])
        slope /= spread
        return cls(from_probabilities, slope, bias - slope * centre, outcomes, gold_labels)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return sigmoid(self.slope * _signal(scores, self.from_probabilities) + self.bias)

    def lowest_score(
        self, precision: float, confidence: float, rules: Rules, thesaurus: Thesaurus
    ) -> float:
        """The method's score from which the labels that the rules leave are precise enough."""
        seen = self._current_outcomes()
        allowed = rules.allows(seen.run, thesaurus)
        trim = partial(rules.trim, thesaurus=thesaurus)
        outcomes = Outcomes(seen.run.where(allowed), seen.correct[allowed], trim)
        found = outcomes.promise(precision, confidence)
        return np.inf if found is None else found.score

    def coverage(self, confidence: float = USUAL_CONFIDENCE) -> Iterator[Coverage]:
        """For each of the usual precisions that can be promised."""
        outcomes = self._current_outcomes()
        for asked in USUAL_PRECISIONS:
            if found := outcomes.safe_cutoff(asked, confidence):
                yield Coverage(
                    asked=asked,
                    cutoff=float(self.probabilities(np.array(found.score))),
                    precision=found.correct / found.labels,
                    gold=found.correct / self.gold_labels,
                    documents=found.documents / len(outcomes.run),
                )

    def outdated(self) -> Self:
        """After an update the curve is still a fair estimate, but nothing can be promised."""
        return replace(self, outcomes=None)

    def _current_outcomes(self) -> Outcomes:
        if self.outcomes is None:
            raise MltcError(
                "The model was updated after it was calibrated, so its precision is no longer "
                "known. Run calibrate again."
            )
        return self.outcomes

    def save(self) -> State:
        outcomes = self.outcomes and {
            "label_ids": list(self.outcomes.run.label_ids),
            "offsets": self.outcomes.run.offsets,
            "labels": self.outcomes.run.labels,
            "scores": self.outcomes.run.scores,
            "correct": self.outcomes.correct,
        }
        return {
            "from_probabilities": self.from_probabilities,
            "slope": self.slope,
            "bias": self.bias,
            "outcomes": outcomes,
            "gold_labels": self.gold_labels,
        }

    @classmethod
    def load(cls, state: State) -> Self:
        outcomes = None
        if stored := state["outcomes"]:
            nameless = [""] * (len(stored["offsets"]) - 1)
            columns = (stored[key] for key in ("label_ids", "offsets", "labels", "scores"))
            outcomes = Outcomes(Run(nameless, *columns), stored["correct"])
        curve = state["from_probabilities"], state["slope"], state["bias"]
        return cls(*curve, outcomes, state["gold_labels"])


def _signal(scores: np.ndarray, are_probabilities: bool) -> np.ndarray:
    """arcsinh leaves small scores as they are, and keeps a few huge ones from ruling the fit."""
    if are_probabilities:
        return logit(scores.clip(_NEAR_CERTAIN, 1 - _NEAR_CERTAIN))
    return np.arcsinh(scores)
