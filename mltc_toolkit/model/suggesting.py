"""The work on one batch of `predict`, wherever it runs."""

from dataclasses import dataclass, field
from itertools import pairwise, repeat
from numbers import Integral, Real

import numpy as np

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.languages import same_language
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.suggestion import Suggestion, Suggestions
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.errors import MltcError
from mltc_toolkit.methods.base import Prediction
from mltc_toolkit.model.familiarity import UNKNOWN_WORDS
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.inputs import check_kind, without_gold
from mltc_toolkit.postprocess.policy import Rules, label_positions

#: How deep a ranking goes when only a cutoff limits it.
_DEPTH = 100


@dataclass(frozen=True)
class Suggest:
    model: Model
    top: int | None
    cutoff: float | None
    explain: bool
    rules: Rules = field(default_factory=Rules)
    label_language: str | None = None

    def __post_init__(self) -> None:
        top, cutoff = self.top, self.cutoff
        if top is not None and not (isinstance(top, Integral) and top >= 1):
            raise MltcError(f"top must be a whole number, at least 1, not {top!r}.")
        if cutoff is not None and not (isinstance(cutoff, Real) and np.isfinite(cutoff)):
            raise MltcError(f"cutoff must be a number, not {cutoff!r}.")
        if cutoff is not None and self.model.method.probabilities and not 0 <= cutoff <= 1:
            raise MltcError(f"cutoff must be a probability, from 0 to 1, not {cutoff:g}.")
        if self.label_language:
            _check_language(self.label_language, self.model)

    def __call__(self, documents: Corpus) -> list[Suggestions]:
        shown, decided, doubts = self.runs(documents)
        labels = _as_suggestions(shown, decided, self.model.thesaurus, self.label_language)
        results = list(map(Suggestions, (str(d.id) for d in documents), labels, doubts))
        if self.explain:
            for document, found in zip(without_gold(documents), results, strict=True):
                reasons = self.model.method.explain(document, [label.id for label in found.labels])
                for label, explanation in zip(found.labels, reasons, strict=True):
                    label.explanation = explanation
        return results

    def runs(self, documents: Corpus) -> tuple[Run, Run, list[tuple[str, ...]]]:
        """The labels to show, the decided ones, and `Suggestions.doubts`."""
        method, thesaurus, rules = self.model.method, self.model.thesaurus, self.rules
        check_kind(documents, method)
        top = min(self.top or len(thesaurus), len(thesaurus))
        prediction = method.predict(without_gold(documents), top if self.top else _DEPTH)
        doubts: list[tuple[str, ...]] = [()] * len(documents)
        if self.model.familiarity:
            doubts = self.model.familiarity.doubts(documents, prediction.ranking, method)
            prediction = _withheld(prediction, np.array([UNKNOWN_WORDS in own for own in doubts]))
        decided = rules.trim(rules.restrict(prediction.decided, thesaurus), thesaurus)
        if self.top is None and self.cutoff is None:
            return decided, decided, doubts
        shown = rules.restrict(prediction.ranking, thesaurus).top(top)
        if self.cutoff is not None:
            shown = shown.where(shown.scores >= self.cutoff)
        return rules.trim(shown, thesaurus), decided, doubts


def _withheld(prediction: Prediction, is_withheld: np.ndarray) -> Prediction:
    if not is_withheld.any():
        return prediction
    runs = prediction.ranking, prediction.decided
    return Prediction(*(run.where(~is_withheld[run.rows]) for run in runs))


def _check_language(language: str, model: Model) -> None:
    tags = sorted(model.thesaurus.name_lines) or model.method.settings.languages[:1]
    if not any(same_language(language, tag) for tag in tags):
        raise MltcError(f"The labels have no names in '{language}', only in: {', '.join(tags)}.")


def _as_suggestions(
    shown: Run, decided: Run, thesaurus: Thesaurus, language: str | None
) -> list[list[Suggestion]]:
    """Column by column: a loop over the pairs would take as long as some methods do."""
    positions, width = label_positions(shown, thesaurus), np.int64(len(thesaurus))
    decided_pairs = decided.rows * width + label_positions(decided, thesaurus)
    is_decided = np.isin(shown.rows * width + positions, decided_pairs)
    concepts = positions.tolist()
    names = {
        label: thesaurus.name_in(label, language) if language else thesaurus.names[label]
        for label in set(concepts)
    }
    labels = list(
        map(
            Suggestion,
            map(thesaurus.ids.__getitem__, concepts),
            map(names.__getitem__, concepts),
            (shown.scores + 0.0).tolist(),  # adding zero turns -0.0 into 0.0
            is_decided.tolist(),
            repeat(None),
            map(thesaurus.notations.__getitem__, concepts),
        )
    )
    return [labels[start:end] for start, end in pairwise(shown.offsets.tolist())]
