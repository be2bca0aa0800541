"""The work on one batch of `predict`, wherever it runs."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.suggestion import Suggestion, Suggestions
from mltc_toolkit.errors import MltcError
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.inputs import check_kind

#: How deep a ranking goes when only a cutoff limits it.
_DEPTH = 100


@dataclass(frozen=True)
class Suggest:
    model: Model
    top: int | None
    cutoff: float | None
    explain: bool

    def __post_init__(self) -> None:
        top, cutoff = self.top, self.cutoff
        if top is not None and not (isinstance(top, Integral) and top >= 1):
            raise MltcError(f"top must be a whole number, at least 1, not {top!r}.")
        if cutoff is not None and not (isinstance(cutoff, Real) and np.isfinite(cutoff)):
            raise MltcError(f"cutoff must be a number, not {cutoff!r}.")
        if cutoff is not None and self.model.method.probabilities and not 0 <= cutoff <= 1:
            raise MltcError(f"cutoff must be a probability, from 0 to 1, not {cutoff:g}.")

    def __call__(self, documents: Corpus) -> list[Suggestions]:
        method, thesaurus = self.model.method, self.model.thesaurus
        check_kind(documents, method)
        top = min(self.top or len(thesaurus), len(thesaurus))
        prediction = method.predict(documents, top if self.top else _DEPTH)
        shown = prediction.decided
        if self.top is not None or self.cutoff is not None:
            shown = prediction.ranking.top(top)
        if self.cutoff is not None:
            shown = shown.where(shown.scores >= self.cutoff)
        results, names, index = [], thesaurus.names, thesaurus.index
        for row, document in enumerate(documents):
            scores, decided = shown.ranking(row), prediction.decided.ranking(row)
            reasons = (
                method.explain(document, list(scores)) if self.explain else [None] * len(scores)
            )
            labels = [  # adding zero turns a score of -0.0 into 0.0
                Suggestion(label, names[index[label]], score + 0.0, label in decided, why)
                for (label, score), why in zip(scores.items(), reasons, strict=True)
            ]
            results.append(Suggestions(str(document.id), labels))
        return results
