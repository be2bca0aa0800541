"""The step from a ranking to label sets, which models and the `threshold` stage share.

The labelled documents show what kind of task it is, and that chooses the rule:

    no document has two labels    the best label; a cutoff, if some documents have none
    most documents have none      the cutoff with the best micro-F1
    otherwise                     the set with the highest expected F1
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.postprocess.base import Threshold
from mltc_toolkit.runs.postprocess.fixed import Cutoff, best_cutoff, half_best_micro_f1
from mltc_toolkit.runs.postprocess.precision import Precision

SET_MEASURES = ("F1", "microF1", "accuracy")
#: Fewer labelled documents than these may have one label each by chance.
_FEWEST_FOR_SINGLE_LABEL = 5


@dataclass(frozen=True)
class Task:
    """How many labels a document has, and the measure that its set is chosen for."""

    #: Whether some documents have no label.
    allows_none: bool
    #: Whether no document has more than one.
    is_single_label: bool
    measure: str

    @classmethod
    def of(cls, sizes: np.ndarray, measure: str = "auto") -> Self:
        """From the number of labels of each document whose labels are all known."""
        labelled = int(np.count_nonzero(sizes))
        allows_none = labelled < len(sizes)
        is_single_label = labelled >= _FEWEST_FOR_SINGLE_LABEL and int(sizes.max()) == 1
        if measure != "auto":
            measure = set_measure(measure)
        elif 2 * labelled < len(sizes):
            measure = "microF1"  # by the other two, giving no label at all would score well
        else:
            measure = "accuracy" if is_single_label else "F1"
        return cls(allows_none, is_single_label, measure)

    def threshold(self, name: str, settings: Settings, probabilities: bool) -> Threshold:
        """A threshold with the defaults that suit the task. `auto` chooses it too.

        `probabilities` says whether the scores that it will see are calibrated.
        """
        if name == "auto":
            name = "f1" if self.measure == "F1" else "cutoff"
        defaults: dict[str, dict[str, int]] = {
            "cutoff": {"at_least": 0 if self.allows_none else 1},
            "f1": {"calibrate": not probabilities},
        }
        return registry.create("threshold", name, settings, **defaults.get(name, {}))

    def __str__(self) -> str:
        if self.is_single_label and not self.allows_none:
            return "Every document has one label, so every prediction has one."
        if self.is_single_label:
            sizes = "one label or none"
        else:
            sizes = "any number of labels, or none" if self.allows_none else "one label or more"
        return f"A document gets {sizes}, chosen for the best {self.measure}."


@dataclass(frozen=True)
class Decision:
    """A threshold that is ready to apply, within the limits of its task."""

    threshold: Threshold
    is_single_label: bool = False

    @classmethod
    def fit(
        cls, threshold: Threshold, task: Task, ranking: Run, gold: Run, probabilities: bool
    ) -> Self:
        """From a ranking of documents that its system has not learned from."""
        if not threshold.learns:  # the user has said what to keep
            return cls(threshold)
        if isinstance(threshold, Cutoff):
            dev = Judged.shared(ranking, gold)
            dev = dev.top(1) if task.is_single_label else dev
            if task.measure == "microF1" and probabilities:
                value = half_best_micro_f1(dev)
            else:
                value = best_cutoff(dev, threshold.at_least, task.measure)
            return cls(replace(threshold, value=value), task.is_single_label)
        threshold.fit(ranking, gold)
        # A precision is promised for the labels that pass, so none of them may be taken out.
        return cls(threshold, task.is_single_label and not isinstance(threshold, Precision))

    def apply(self, ranking: Run) -> Run:
        chosen = self.threshold.apply(ranking)
        return chosen.top(1) if self.is_single_label else chosen

    def save(self) -> State:
        return {
            "name": self.threshold.name,
            "state": self.threshold.save(),
            "is_single_label": self.is_single_label,
        }

    @classmethod
    def load(cls, state: State, settings: Settings) -> Self:
        threshold = registry.create("threshold", state["name"], settings)
        threshold.load(state["state"])
        return cls(threshold, state["is_single_label"])


def set_measure(name: str) -> str:
    """The usual spelling of a measure that sets can be chosen for."""
    spellings = {measure.lower(): measure for measure in SET_MEASURES} | {"exact": "accuracy"}
    measure = spellings.get(name.lower().replace("-", "").replace("_", ""))
    if measure is None:
        raise MltcError(f"Label sets are chosen for F1, microF1 or accuracy, not for '{name}'.")
    return measure
