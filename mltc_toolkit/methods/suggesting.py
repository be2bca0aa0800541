"""The work on one batch of `predict`, wherever it runs."""

from dataclasses import dataclass

import numpy as np

from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.suggestion import Suggestion, Suggestions
from mltc_toolkit.errors import MltcError
from mltc_toolkit.methods.inputs import check_kind
from mltc_toolkit.methods.model import Model

#: How deep a ranking goes when only a cutoff limits it.
_DEPTH = 100


@dataclass(frozen=True)
class Suggest:
    model: Model
    top: int | None
    cutoff: float | None
    explain: bool

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise MltcError(f"top must be at least 1, not {self.top}.")
        if self.cutoff is not None and not np.isfinite(self.cutoff):
            raise MltcError(f"cutoff must be a number, not {self.cutoff}.")

    def __call__(self, documents: Corpus) -> list[Suggestions]:
        method, thesaurus = self.model.method, self.model.thesaurus
        check_kind(documents, method)
        prediction = method.predict(documents, self.top or _DEPTH)
        shown = prediction.decided
        if self.top is not None or self.cutoff is not None:
            shown = prediction.ranking.top(self.top or len(thesaurus))
        if self.cutoff is not None:
            shown = shown.where(shown.scores >= self.cutoff)
        results = []
        for row, document in enumerate(documents):
            scores, decided = shown.ranking(row), prediction.decided.ranking(row)
            reasons = method.explain(document, list(scores)) if self.explain else [None] * len(scores)
            labels = [
                Suggestion(label, thesaurus.names[thesaurus.index[label]], score, label in decided, why)
                for (label, score), why in zip(scores.items(), reasons, strict=True)
            ]
            results.append(Suggestions(document.id, labels))
        return results
