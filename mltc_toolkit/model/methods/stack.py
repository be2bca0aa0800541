"""The default method: a ranker over neighbours, classifiers, embeddings and names."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.identity import has_verdict
from mltc_toolkit.core.parallel.background import in_background
from mltc_toolkit.core.parallel.blas import one_blas_thread
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import EXTRACTION, Plan
from mltc_toolkit.learners.rankers.base import Ranker
from mltc_toolkit.learners.rankers.library import import_lightgbm
from mltc_toolkit.model.methods.base import NEWEST, held_out_scores
from mltc_toolkit.model.methods.blend import Blend
from mltc_toolkit.model.methods.earnings import earnings
from mltc_toolkit.model.methods.held_out import FOLDS, Folds, HeldOut, Scored
from mltc_toolkit.model.methods.ranking import RankingMethod
from mltc_toolkit.model.methods.scoring import Blended, Formula, formula_plan
from mltc_toolkit.model.methods.signals import Signals
from mltc_toolkit.model.methods.unlabelled import none_applies_to
from mltc_toolkit.runs.postprocess.decision import Decision, Task, set_measure
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.shards import records_of, subset
from mltc_toolkit.training.splitting import Splitter

#: The ranker gains little from more documents than these, or from more of their labels.
_HELD_OUT = 10_000
_HELD_OUT_LABELS = 30_000
#: Scores on fewer documents than these are mostly chance.
_FEWEST_SCORED = 50
#: More unlabelled documents than these add nothing to what is known of how common a name is.
_MOST_PENDING = 20_000
#: The formula's score from which a label is worth assigning.
_CUTOFF = 0.15


@dataclass
class Stack(RankingMethod):
    """Neighbours, classifiers, embeddings and names, weighed by trees and a small network."""

    name = "stack"
    uses = (*EXTRACTION, "ranker/gbdt", "ranker", "threshold")
    fewest_labelled = 0
    normalization = "none"
    usual_candidates = 56
    #: Whether documents without labels await theirs. `fit` finds that out, and updates follow it.
    _awaits_labels = True

    #: Features and sets, separated by commas. A minus sign excludes. The set `auto` has every
    #: built-in signal that suits the corpus, and keeps those that pay on held-out documents.
    features: str = "auto"
    #: Retrievers and sets, separated by commas. `auto` takes those of the signals.
    retrievers: str = field(default="auto", kw_only=True)
    ranker: str = "gbdt-mlp"
    #: What chooses the label sets. `auto` takes the one that suits the measure.
    threshold: str = "auto"
    #: What the sets are chosen for: `F1` (by document), `microF1` or `accuracy`. `auto` is accuracy
    #: if every document has one label, microF1 if most have none, and otherwise F1.
    measure: str = field(default="auto", kw_only=True)
    #: How many documents train the ranker, each with features that have not seen it. `auto`
    #: is 10,000, or as many as have 30,000 labels if that is fewer.
    held_out: int | Literal["auto"] = "auto"
    #: What a document without labels means: that none applies (`negative`), or that nobody has
    #: labelled it yet (`pending`). `auto` is `pending` if it resembles the labelled documents.
    unlabelled: Literal["auto", "negative", "pending"] = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("held_out", self.held_out == "auto" or self.held_out >= 10, "at least 10")
        if self.measure != "auto":
            self.measure = set_measure(self.measure)

    @property
    def probabilities(self) -> bool:  # type: ignore[override]
        return not isinstance(getattr(self, "_scorer", None), Formula)

    def sets_aside(self, records: Corpus, thesaurus: Thesaurus) -> bool:
        return self._awaits_labels

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        self._awaits_labels = not self._unlabelled_are_negative(corpus, thesaurus)
        labelled, pending = self._split(corpus)
        training = TrainingSet.of(labelled, thesaurus, self.settings, unlabelled=pending)
        signals = Signals.of(self.features, self.retrievers, training)
        plan = self._plan(training, signals.features, signals.retrievers)
        ranker = self._new_ranker()
        sizes = np.array([len(record.labels) for record in records_of(labelled)], int)
        task = Task.of(sizes[~training.unfinished], self.measure)
        task.threshold(self.threshold, self.settings, probabilities=True)  # refuses a wrong name

        has_labels = training.has_labels
        splitter = plan.splitter(training) if has_labels.sum() >= FOLDS else None
        if splitter is None or has_labels[splitter.distinct].sum() < FOLDS:
            return self._fit_formula(plan, training)

        with one_blas_thread():
            return self._fit_ranker(plan, training, splitter, signals, ranker, task)

    def rank(self, table: FeatureTable) -> Run:
        return table.to_run(self._scorer.scores(table))

    def update(self, added: Corpus, removed: Sequence[str], thesaurus: Thesaurus) -> None:
        labelled, pending = self._split(added)
        self._update(labelled, removed, thesaurus, unlabelled=pending)
        documents = len(self._extractor.training)
        if isinstance(self._scorer, Formula) and documents >= FOLDS:
            log.warning(
                f"The model still ranks by a fixed formula. Run fit on its {documents:,} "
                "labelled documents to train it and to get probabilities."
            )

    def save(self) -> State:
        findings = {"had_pending": self._awaits_labels, "earnings": dict(self._earnings)}
        return super().save() | self._scorer.save() | findings

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._awaits_labels = state["had_pending"]
        self._earnings = state["earnings"]
        formula = Formula.of(self._extractor)
        self._scorer: Formula | Blended = formula
        if state["ranker"] is not None:
            ranker = self._new_ranker()
            ranker.loads(state["ranker"])
            self._scorer = Blended(ranker, formula, Blend.load(state["blend"]))

    def _contributions(self, values: np.ndarray) -> np.ndarray | None:
        return self._scorer.contributions(values)

    def _unlabelled_are_negative(self, corpus: Corpus, thesaurus: Thesaurus) -> bool:
        """Whether documents that have no labels, and give no reason, mean that none applies."""
        if self.unlabelled != "auto":
            return self.unlabelled == "negative"
        records = records_of(corpus)
        rows = np.flatnonzero(list(map(_says_nothing, records)))
        labelled = sum(bool(record.labels) for record in records)
        # Where some documents say that none applies, those that do not say so await their labels.
        if not len(rows) or labelled < FOLDS or any(record.none_applies for record in records):
            return False
        is_negative = none_applies_to(rows, corpus, thesaurus, self.settings)
        if is_negative:
            finding = "are about other things than the labelled ones, and teach that none applies"
            otherwise = "If they only await their labels, give --option unlabelled=pending"
        else:
            finding = "could well have these labels, and are taken to await them"
            otherwise = "If no label fits them, give --option unlabelled=negative"
        log.warning(f"The {len(rows):,} documents without labels {finding}. {otherwise}.")
        return is_negative

    def _teaches(self, record: Document) -> bool:
        return has_verdict(record) or not (self._awaits_labels or record.unfinished)

    def _split(self, corpus: Corpus) -> tuple[Corpus, Corpus]:
        """The documents to learn labels from, and a sample of those that await theirs."""
        teaches = list(map(self._teaches, records_of(corpus)))
        if all(teaches):
            return corpus, []
        pending = np.flatnonzero(np.logical_not(teaches))
        log.info(
            f"{len(pending):,} documents have no label. They show which names are common, "
            "and are not taken to say that no label applies."
        )
        sample = pending[:: 1 + (len(pending) - 1) // _MOST_PENDING]
        return subset(corpus, np.flatnonzero(teaches)), subset(corpus, sample)

    def _fit_ranker(
        self,
        plan: Plan,
        training: TrainingSet,
        splitter: Splitter,
        signals: Signals,
        ranker: Ranker,
        task: Task,
    ) -> Mapping[str, float]:
        # 1. Describe held-out documents with evidence that was learned from the others.
        days = _days_to_hold_out_by(training)
        folds = Folds.of(splitter, days, self.settings.seed, self._held_out(training))
        with in_background(import_lightgbm, self.settings):  # a second's work for one core
            held, extractor = HeldOut.of(plan, training, folds)
        _warn_of_little_evidence(held.documents, training)
        # 2. Measure what each signal earns there, and keep those that pay.
        earned = earnings(held.table, held.owners, extractor.columns, self.settings)
        self._earnings = {signal: earning.loss_increase for signal, earning in earned.items()}
        extractor = signals.paying(extractor, earned)
        held = held.select(extractor.column_names)
        # 3. Let the evidence learn from the held-out documents too, and meanwhile:
        formula, refit = Formula.of(extractor), extractor.refitting(training)
        del extractor
        with in_background(refit, self.settings) as refitted:
            # 4. Train the ranker on the rows, which are then dropped to keep memory low.
            scored, newest = held.train(ranker)
            del held
            # 5. Make probabilities of its scores, and learn to choose sets from them.
            labels_recur = training.popularity.max() > 1  # else the ranker has met only new labels
            scorer = Blended(ranker, formula, _blend(scored, formula) if labels_recur else Blend())
            decision, scores = self._decide(task, scorer, scored, newest)
            self._extractor = refitted().without_texts(self.keep_titles)
        self._scorer = scorer
        self._decision = decision
        return scores

    def _held_out(self, training: TrainingSet) -> int:
        if self.held_out != "auto":
            return self.held_out
        return min(_HELD_OUT, math.ceil(_HELD_OUT_LABELS * len(training) / training.assigned.nnz))

    def _fit_formula(self, plan: Plan, training: TrainingSet) -> Mapping[str, float]:
        if self.run_features:
            raise MltcError(f"Learning from --run-feature takes {FOLDS} different labelled texts.")
        report = log.warning if len(training) else log.info
        report(
            f"Training takes {FOLDS} different labelled texts, so this model ranks by a fixed "
            "formula, from the labels' names. Its scores are not probabilities."
        )
        self._use_formula(plan, training, self._fixed_decision())
        return {}

    def _use_formula(self, plan: Plan, training: TrainingSet, decision: Decision) -> None:
        extractor = Extractor.fit(formula_plan(plan), training)
        self._extractor = extractor.without_texts(self.keep_titles)
        self._scorer = Formula.of(extractor)
        self._decision = decision
        self._earnings = {}

    def _fixed_decision(self, is_single_label: bool = False) -> Decision:
        """By the user's threshold, unless that would have to learn."""
        if self.threshold not in ("auto", "cutoff"):
            chosen = registry.create("threshold", self.threshold, self.settings)
            if not chosen.learns:
                return Decision(chosen)
        cutoff = registry.create("threshold", "cutoff", self.settings, value=_CUTOFF, at_least=1)
        return Decision(cutoff, is_single_label)

    def _decide(
        self, task: Task, scorer: Blended, scored: Scored, newest: Scored | None
    ) -> tuple[Decision, dict[str, float]]:
        """The decision, and the scores of documents that it has not learned from."""
        ranking = scored.table.to_run(scorer.calibrated(scored.table, scored.scores))

        def learned_from(rows: np.ndarray) -> Decision:
            if scorer.blend == Blend():  # the scores are the formula's, and no probabilities
                return self._fixed_decision(task.is_single_label)
            threshold = task.threshold(self.threshold, self.settings, probabilities=True)
            gold = scored.gold.take(rows)
            return Decision.fit(threshold, task, ranking.take(rows), gold, probabilities=True)

        rows = np.arange(len(ranking))
        decision = learned_from(rows)
        halves = (rows[::2], rows[1::2]), (rows[1::2], rows[::2])
        decided = Run.concatenate(
            learned_from(seen).apply(ranking.take(unseen)) for seen, unseen in halves
        )
        scores = held_out_scores(ranking, decided, scored.gold, task.measure)
        if newest is not None:
            recent = newest.table.to_run(scorer.calibrated(newest.table, newest.scores))
            found = held_out_scores(recent, decision.apply(recent), newest.gold, task.measure)
            scores = {NEWEST + name: value for name, value in found.items()} | scores
        if self.threshold == "auto":
            log.info("%s", task)
        return decision, scores


def _says_nothing(record: Document) -> bool:
    return not (has_verdict(record) or record.unfinished)


def _days_to_hold_out_by(training: TrainingSet) -> np.ndarray:
    """No dates if the labels are all recent: without the newest texts, nothing could be learned."""
    days = training.days
    dated = days[~np.isnan(days)]
    is_recent = days >= np.quantile(dated, 0.8) if len(dated) else np.zeros(len(days), bool)
    has_older = training.has_labels[~is_recent].sum() >= FOLDS
    return days if has_older else np.full_like(days, np.nan)


def _blend(scored: Scored, formula: Formula) -> Blend:
    heuristic = formula.log_odds(scored.table) if formula.columns else None
    return Blend.fit(scored.scores, heuristic, scored.table.grades > 0)


def _warn_of_little_evidence(held: Corpus, training: TrainingSet) -> None:
    if training.popularity.max() == 1:
        cause = "no two documents share a label"
    elif len(held) < _FEWEST_SCORED:
        cause = f"only {len(held)} different documents could be held out"
    else:
        return
    log.warning(f"There is too little to score on: {cause}. Scores and probabilities are rough.")
