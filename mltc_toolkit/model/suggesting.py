"""The work on each batch of `predict`, wherever it runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise, repeat
from numbers import Integral, Real
from typing import Self

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.languages import same_language
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.suggestion import Suggestion, Suggestions
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.calibration import Calibration
from mltc_toolkit.model.familiarity import UNKNOWN_WORDS, DoubtReport
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.inputs import check_kind, without_gold
from mltc_toolkit.model.methods.base import Prediction
from mltc_toolkit.model.run_features import check_given
from mltc_toolkit.runs.postprocess.policy import Rules, label_positions

#: A batch ends at so many documents or characters. Much of its cost is the same at any size.
_DOCUMENTS, _CHARACTERS = 768, 1_500_000
#: How deep a ranking goes when only a cutoff limits it.
DEPTH = 100

Doubts = list[tuple[str, ...]]


@dataclass(frozen=True)
class Suggest:
    model: Model
    top: int | None
    cutoff: float | None
    explain: bool
    rules: Rules = field(default_factory=Rules)
    label_language: str | None = None
    #: In place of the decided set, the labels to which the method itself gives at least this.
    lowest_score: float | None = None

    def __post_init__(self) -> None:
        top, cutoff = self.top, self.cutoff
        if top is not None and not (isinstance(top, Integral) and top >= 1):
            raise MltcError(f"top must be a whole number, at least 1, not {top!r}.")
        if cutoff is not None and not (isinstance(cutoff, Real) and np.isfinite(cutoff)):
            raise MltcError(f"cutoff must be a number, not {cutoff!r}.")
        if cutoff is not None and self.model.probabilities and not 0 <= cutoff <= 1:
            raise MltcError(f"cutoff must be a probability, from 0 to 1, not {cutoff:g}.")
        if self.label_language:
            _check_language(self.label_language, self.model)

    def at_precision(self, precision: float | None, confidence: float) -> Self:
        if precision is None:
            return self
        if self.top is not None or self.cutoff is not None:
            raise MltcError("--precision goes with neither --top nor --cutoff. --max limits it.")
        calibration, thesaurus = calibration_of(self.model), self.model.thesaurus
        lowest = calibration.lowest_score(precision, confidence, self.rules, thesaurus)
        return replace(self, lowest_score=lowest)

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

    def as_run(self, documents: Corpus) -> tuple[Run, Doubts]:
        """The labels to show, without an object for each, and without a decision if none shows."""
        shown, _, doubts = self.runs(documents, decides=self.top is None and self.cutoff is None)
        return replace(shown, scores=shown.scores + 0.0), doubts

    def runs(self, documents: Corpus, decides: bool = True) -> tuple[Run, Run, Doubts]:
        """The labels to show, the decided ones, and `Suggestions.doubts`."""
        model, thesaurus, rules = self.model, self.model.thesaurus, self.rules
        top = min(self.top or len(thesaurus), len(thesaurus))
        if self.lowest_score is None:
            depth = top if self.top else DEPTH
            prediction, doubts = predict(model, documents, depth, rules, decides)
            ranking, decided = prediction.ranking, prediction.decided
        else:
            # A precision holds for the candidates that calibration saw, so no others are sought.
            prediction, doubts = predict(model, documents, DEPTH)
            ranking = rules.restrict(prediction.ranking, thesaurus)
            decided = ranking.where(ranking.scores >= self.lowest_score)
        decided = self._calibrated(rules.trim(decided, thesaurus))
        if self.top is None and self.cutoff is None:
            return decided, decided, doubts
        shown = self._calibrated(ranking.top(top))
        if self.cutoff is not None:
            shown = shown.where(shown.scores >= self.cutoff)
        return rules.trim(shown, thesaurus), decided, doubts

    def _calibrated(self, run: Run) -> Run:
        calibration = self.model.calibration
        return replace(run, scores=calibration.probabilities(run.scores)) if calibration else run


def batches_of(documents: Iterable[Document]) -> Iterator[Corpus]:
    batch, characters = [], 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) == _DOCUMENTS or characters >= _CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def stream_suggestions(
    task: Suggest, documents: Iterable[Document], count: int | None, settings: Settings
) -> Iterator[Suggestions]:
    with _reporting(count, settings) as report:
        for batch in map_batches(task, batches_of(documents), settings):
            report([found.id for found in batch], [found.doubts for found in batch])
            yield from batch


def stream_runs(
    task: Suggest, documents: Iterable[Document], count: int | None, settings: Settings
) -> Iterator[Run]:
    with _reporting(count, settings) as report:
        for run, doubts in map_batches(task.as_run, batches_of(documents), settings):
            report(run.document_ids, doubts)
            yield run


@contextmanager
def _reporting(
    count: int | None, settings: Settings
) -> Iterator[Callable[[Sequence[str], Doubts], None]]:
    """Shows the progress of the batches, and at the end their doubts."""
    doubted = DoubtReport(settings)
    with progress("Labelling", count) as advance:

        def report(ids: Sequence[str], doubts: Doubts) -> None:
            advance(len(ids))
            for document, own in zip(ids, doubts, strict=True):
                doubted.add(document, own)

        yield report
    doubted.log()


def calibration_of(model: Model) -> Calibration:
    if model.calibration is None:
        raise MltcError(
            "The model's precision is not known. Run calibrate first, on recent labelled "
            "documents that it has not learned from."
        )
    return model.calibration


def predict(
    model: Model, documents: Corpus, depth: int, rules: Rules | None = None, decides: bool = True
) -> tuple[Prediction, Doubts]:
    """The method's own scores, for the labels that the rules allow and the texts that it knows."""
    method = model.method
    check_kind(documents, method)
    for document in documents[:1]:  # all have the same runs
        check_given(method, document.run_scores)
    documents = without_gold(documents)
    if not decides and (rules is None or rules.allowed is None):
        whole = ranking = method.rank_among(documents, depth, None)
        decided = ranking.top(0)
    elif rules is None or rules.allowed is None:
        prediction = method.predict(documents, depth)
        whole, ranking, decided = prediction.ranking, prediction.ranking, prediction.decided
    else:
        whole = method.rank_among(documents, depth, rules.allowed)
        ranking = rules.restrict(whole, model.thesaurus)
        decided = _decided_among(ranking, model, documents, rules)
    if model.familiarity is None:
        return Prediction(ranking, decided), [()] * len(documents)
    doubts = model.familiarity.doubts(documents, whole, method, model.thesaurus)
    is_known = np.array([UNKNOWN_WORDS not in own for own in doubts])
    if not is_known.all():
        ranking, decided = (run.where(is_known[run.rows]) for run in (ranking, decided))
    return Prediction(ranking, decided), doubts


def _decided_among(ranking: Run, model: Model, documents: Corpus, rules: Rules) -> Run:
    """A method that cannot decide on a part of its ranking keeps the allowed part of its set."""
    if (decided := model.method.decide(ranking)) is not None:
        return decided
    return rules.restrict(model.method.predict(documents, 1).decided, model.thesaurus)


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
