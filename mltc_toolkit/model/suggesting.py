"""The work on each batch of `predict`, wherever it runs.

The method ranks and decides, doubts take labels away, and the policy restricts what is left.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, repeat
from numbers import Integral, Real
from typing import NamedTuple, Self, TypeVar

import numpy as np

from mltc_toolkit.core.corpus import Corpus, Document, without_gold
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.languages import same_language
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.suggestion import Suggestion, Suggestions
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.calibration import Calibration
from mltc_toolkit.model.doubts import UNFAMILIAR, UNKNOWN_WORDS, DoubtReport, Doubts
from mltc_toolkit.model.fitted import Model
from mltc_toolkit.model.inputs import check_has_text
from mltc_toolkit.model.methods.base import Prediction
from mltc_toolkit.model.run_features import check_given
from mltc_toolkit.runs.postprocess.back_off import backed_off, check_back_off
from mltc_toolkit.runs.postprocess.policy import Rules, label_positions

T = TypeVar("T")

#: A batch ends at so many documents or characters. Much of its cost is the same at any size.
_DOCUMENTS = 768
_CHARACTERS = 2_500_000
#: How deep a ranking goes, unless more labels are asked for.
DEPTH = 100


class Remarks(NamedTuple):
    """What there is to report about a batch."""

    document_ids: Sequence[str]
    doubts: Doubts
    #: How many of the documents the model has learned from.
    learned: int


@dataclass(frozen=True)
class Suggest:
    """What a user asks of a model. Calling it answers for one batch."""

    model: Model
    top: int | None
    cutoff: float | None
    explain: bool
    rules: Rules = field(default_factory=Rules)
    label_language: str | None = None
    #: In place of the decided set, the most specific class that has this probability.
    back_off: float | None = None
    #: In place of the decided set, the labels to which the method itself gives at least this.
    lowest_score: float | None = None

    def __post_init__(self) -> None:
        top = self.top
        cutoff = self.cutoff
        if top is not None and not (isinstance(top, Integral) and top >= 1):
            raise MltcError(f"top must be a whole number, at least 1, not {top!r}.")
        if cutoff is not None and not (isinstance(cutoff, Real) and np.isfinite(cutoff)):
            raise MltcError(f"cutoff must be a number, not {cutoff!r}.")
        if cutoff is not None and self.model.probabilities and not 0 <= cutoff <= 1:
            raise MltcError(f"cutoff must be a probability, from 0 to 1, not {cutoff:g}.")
        if self.label_language:
            _check_language(self.label_language, self.model)
        if self.back_off is not None:
            check_back_off(self.back_off, self.model.thesaurus)
            if self._shows_ranking or self.explain:
                raise MltcError("--back-off goes with none of --top, --cutoff and --explain.")
            if not self.model.probabilities:
                raise MltcError("--back-off needs probabilities. Run calibrate on this model.")

    def at_precision(self, precision: float | None, confidence: float) -> Self:
        if precision is None:
            return self
        if self._shows_ranking or self.back_off is not None:
            raise MltcError(
                "--precision goes with neither --top nor --cutoff, nor with --back-off. "
                "--max limits it."
            )
        calibration = calibration_of(self.model)
        lowest = calibration.lowest_score(precision, confidence, self.rules, self.model.thesaurus)
        return replace(self, lowest_score=lowest)

    def __call__(self, documents: Corpus) -> list[Suggestions]:
        return self.suggestions(documents)[0]

    def suggestions(self, documents: Corpus) -> tuple[list[Suggestions], Remarks]:
        shown, decided, remarks = self._answer(documents)
        labels = _as_suggestions(shown, decided, self.model.thesaurus, self.label_language)
        results = list(map(Suggestions, remarks.document_ids, labels, remarks.doubts))
        if self.explain:
            for document, found in zip(without_gold(documents), results, strict=True):
                reasons = self.model.method.explain(document, [label.id for label in found.labels])
                for label, explanation in zip(found.labels, reasons, strict=True):
                    label.explanation = explanation
        return results, remarks

    def run(self, documents: Corpus) -> tuple[Run, Remarks]:
        """The labels of `suggestions`, without an object for each."""
        shown, _, remarks = self._answer(documents)
        return shown, remarks

    @property
    def _shows_ranking(self) -> bool:
        return self.top is not None or self.cutoff is not None

    def _answer(self, documents: Corpus) -> tuple[Run, Run, Remarks]:
        """The labels to show, and the decided ones."""
        thesaurus = self.model.thesaurus
        top = min(self.top or len(thesaurus), len(thesaurus))
        depth = max(top, DEPTH) if self.top else DEPTH
        # A precision holds for the candidates that calibration saw, so no others are sought.
        sought = self.rules.allowed if self.lowest_score is None else None
        prediction, remarks = predict(self.model, documents, depth, sought)
        is_unfamiliar = np.array([UNFAMILIAR in doubts for doubts in remarks.doubts])
        decided = self.rules.trim(_without(self._decide(prediction), is_unfamiliar), thesaurus)
        if not self._shows_ranking:
            return decided, decided, remarks
        shown = self._calibrated(self.rules.restrict(prediction.ranking, thesaurus).top(top))
        if self.cutoff is not None:
            shown = shown.where(shown.scores >= self.cutoff)
        return self.rules.trim(shown, thesaurus), decided, remarks

    def _decide(self, prediction: Prediction) -> Run:
        """The allowed labels to assign, with the scores that the user sees."""
        ranking = prediction.ranking
        thesaurus = self.model.thesaurus
        if self.back_off is not None:
            return backed_off(self._calibrated(ranking), self.back_off, thesaurus, self.rules)
        if self.lowest_score is not None:
            decided = ranking.where(ranking.scores >= self.lowest_score)
        elif self.rules.allowed is not None and self.model.method.probabilities:
            # A set's last labels are guesses, and alone they would mislead.
            decided = _without(prediction.decided, ~self.rules.in_scope(ranking, thesaurus))
        else:
            decided = prediction.decided
        return self._calibrated(self.rules.restrict(decided, thesaurus))

    def _calibrated(self, run: Run) -> Run:
        calibration = self.model.calibration
        scores = calibration.probabilities(run.scores) if calibration else run.scores
        return replace(run, scores=scores + 0.0)  # adding zero turns -0.0 into 0.0


def predict(
    model: Model, documents: Corpus, depth: int, allowed: np.ndarray | None = None
) -> tuple[Prediction, Remarks]:
    """What the method itself gives the texts whose words it knows."""
    method = model.method
    check_has_text(documents, method)
    check_given(method, model.runs)
    documents = without_gold(documents)
    prediction = method.predict_among(documents, depth, allowed)
    doubts: Doubts = [()] * len(documents)
    if model.familiarity is not None and all(d.features is None for d in documents):
        doubts = model.familiarity.doubts(
            documents, prediction, model.thesaurus, model.blank_score, method.probabilities
        )
    is_unknown = np.array([UNKNOWN_WORDS in reasons for reasons in doubts])
    ranking = _without(prediction.ranking, is_unknown)
    decided = _without(prediction.decided, is_unknown)
    ids = [str(document.id) for document in documents]
    return Prediction(ranking, decided), Remarks(ids, doubts, prediction.learned)


def stream_suggestions(
    task: Suggest, documents: Iterable[Document], count: int | None, settings: Settings
) -> Iterator[Suggestions]:
    for batch in _stream(task.suggestions, documents, count, settings):
        yield from batch


def stream_runs(
    task: Suggest, documents: Iterable[Document], count: int | None, settings: Settings
) -> Iterator[Run]:
    return _stream(task.run, documents, count, settings)


def batches_of(documents: Iterable[Document]) -> Iterator[Corpus]:
    batch = []
    characters = 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) == _DOCUMENTS or characters >= _CHARACTERS:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch


def calibration_of(model: Model) -> Calibration:
    if model.calibration is None:
        raise MltcError(
            "The model's precision is not known. Run calibrate first, on recent labelled "
            "documents that it has not learned from."
        )
    return model.calibration


def _stream(
    answer: Callable[[Corpus], tuple[T, Remarks]],
    documents: Iterable[Document],
    count: int | None,
    settings: Settings,
) -> Iterator[T]:
    """Shows the progress of the batches, and at the end their doubts."""
    report = DoubtReport(settings.language)
    if count == 1:  # starting a thread would add a tenth to its time
        settings = replace(settings, jobs=1)
    with progress("Labelling", count) as advance:
        for result, remarks in map_batches(answer, batches_of(documents), settings):
            advance(len(remarks.document_ids))
            report.add(*remarks)
            yield result
    report.log()


def _without(run: Run, documents: np.ndarray) -> Run:
    """The run with no labels for the documents that a mask marks."""
    return run.where(~documents[run.rows]) if documents.any() else run


def _check_language(language: str, model: Model) -> None:
    tags = sorted(model.thesaurus.name_lines) or model.method.settings.languages[:1]
    if not any(same_language(language, tag) for tag in tags):
        raise MltcError(f"The labels have no names in '{language}', only in: {', '.join(tags)}.")


def _as_suggestions(
    shown: Run, decided: Run, thesaurus: Thesaurus, language: str | None
) -> list[list[Suggestion]]:
    """Column by column: a loop over the pairs would take as long as some methods do."""
    positions = label_positions(shown, thesaurus)
    is_decided = np.ones(len(positions), bool)
    if shown is not decided:
        width = np.int64(len(thesaurus))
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
            shown.scores.tolist(),
            is_decided.tolist(),
            repeat(None),
            map(thesaurus.notations.__getitem__, concepts),
        )
    )
    return [labels[start:end] for start, end in pairwise(shown.offsets.tolist())]
