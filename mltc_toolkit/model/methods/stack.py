"""The default method: a ranker over neighbours, classifiers, embeddings and names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import EXTRACTION, Plan
from mltc_toolkit.learners.rankers.base import Ranker
from mltc_toolkit.learners.solvers.logistic import fit_platt
from mltc_toolkit.model.methods.base import held_out_scores
from mltc_toolkit.model.methods.blend import Blend
from mltc_toolkit.model.methods.held_out import FOLDS, HeldOut
from mltc_toolkit.model.methods.ranking import RankingMethod
from mltc_toolkit.model.methods.scoring import Blended, Formula, formula_plan
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.postprocess.base import Threshold
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.shards import records_of, subset
from mltc_toolkit.training.splitting import fold_positions

#: Documents, or true labels, that are enough to calibrate, choose a threshold and report scores.
_SCORED, _SCORED_LABELS = 1200, 6000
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
    _awaits_labels = None

    features: str = "strong"
    retrievers: str = field(default="strong", kw_only=True)
    ranker: str = "gbdt-mlp"
    #: `auto` takes whichever of `f1` and `cutoff` does better on held-out documents.
    threshold: str = "auto"
    #: How many documents train the ranker, each with features that have not seen it.
    held_out: int = 10_000
    #: What a document without labels means: that none applies (`negative`), or that nobody has
    #: labelled it yet (`pending`). `auto` is `pending` if most have none and there is a thesaurus.
    unlabelled: Literal["auto", "negative", "pending"] = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("held_out", self.held_out >= 10, "at least 10")

    @property
    def probabilities(self) -> bool:  # type: ignore[override]
        return not isinstance(getattr(self, "_scorer", None), Formula)

    def sets_aside(self, records: Corpus, thesaurus: Thesaurus) -> bool:
        if self.unlabelled != "auto":
            return self.unlabelled == "pending"
        if self._awaits_labels is not None:
            return self._awaits_labels
        labels = [record.labels for record in records if record.labels]
        # Without a thesaurus, the concepts are the documents' labels, which are their own names.
        has_names = len(thesaurus) > len(set().union(*labels)) or thesaurus.names != thesaurus.ids
        return len(labels) < FOLDS or (has_names and 2 * len(labels) < len(records))

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        labelled, pending = self._split(corpus, thesaurus)
        self._awaits_labels = bool(pending)
        training = TrainingSet.of(labelled, thesaurus, self.settings, unlabelled=pending)
        plan = self._plan(training)
        ranker = self._new_ranker()
        thresholds = self._thresholds(records_of(labelled))

        has_labels = np.diff(training.assigned.indptr) > 0
        splitter = plan.splitter(training) if has_labels.sum() >= FOLDS else None
        if splitter is None or has_labels[splitter.distinct].sum() < FOLDS:
            return self._fit_formula(plan, training)

        # 1. Describe held-out documents with evidence that was learned from the others.
        folds = splitter.folds(FOLDS, self.settings.seed, self.held_out)
        held, extractor = HeldOut.of(plan, training, folds)
        _warn_of_little_evidence(held.documents, training)
        # 2. Train the ranker on their rows, which are then dropped to keep memory low.
        table, scores, gold = _train(ranker, held)
        del held
        # 3. Make probabilities of its scores, and learn to choose sets from them.
        formula = Formula.of(extractor)
        labels_recur = training.popularity.max() > 1  # else the ranker has met only new labels
        blend = _blend(table, scores, formula) if labels_recur else Blend()
        scorer = Blended(ranker, formula, blend)
        ranking = scorer.calibrated(table, scores)
        threshold, decided = self._choose_threshold(thresholds, ranking, gold, scorer)
        # 4. Let the evidence learn from the held-out documents too.
        self._extractor = extractor.refitted(training).without_texts(self.keep_titles)
        self._scorer: Formula | Blended = scorer
        self._threshold = threshold
        return held_out_scores(ranking, decided, gold)

    def rank(self, table: FeatureTable) -> Run:
        return self._scorer.rank(table)

    def update(self, added: Corpus, removed: Sequence[str], thesaurus: Thesaurus) -> None:
        labelled, pending = self._split(added, thesaurus)
        self._update(labelled, removed, thesaurus, unlabelled=pending)
        documents = len(self._extractor.training)
        if isinstance(self._scorer, Formula) and documents >= FOLDS:
            log.info(
                f"The model still ranks by a fixed formula. Run fit on its {documents:,} "
                "labelled documents to train it and to get probabilities."
            )

    def save(self) -> State:
        return super().save() | self._scorer.save() | {"had_pending": self._awaits_labels}

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._awaits_labels = state["had_pending"]
        self._scorer = formula = Formula.of(self._extractor)
        if state["ranker"] is not None:
            ranker = self._new_ranker()
            ranker.loads(state["ranker"])
            self._scorer = Blended(ranker, formula, Blend.load(state["blend"]))

    def _contributions(self, values: np.ndarray) -> np.ndarray | None:
        return self._scorer.contributions(values)

    def _split(self, corpus: Corpus, thesaurus: Thesaurus) -> tuple[Corpus, Corpus]:
        """The documents to learn labels from, and a sample of those that await theirs."""
        records = records_of(corpus)
        is_judged = np.array([bool(record.labels or record.rejected) for record in records], bool)
        if is_judged.all() or not self.sets_aside(records, thesaurus):
            return corpus, []
        pending = np.flatnonzero(~is_judged)
        log.info(
            f"{len(pending):,} documents have no label. They show which names are common, "
            "and are not taken to say that no label applies."
        )
        sample = pending[:: 1 + (len(pending) - 1) // _MOST_PENDING]
        return subset(corpus, np.flatnonzero(is_judged)), subset(corpus, sample)

    def _fit_formula(self, plan: Plan, training: TrainingSet) -> Mapping[str, float]:
        if self.run_features:
            raise MltcError(f"Learning from --run-feature takes {FOLDS} different labelled texts.")
        log.info(
            f"Training takes {FOLDS} different labelled texts, so this model ranks by a fixed "
            "formula, from the labels' names. Its scores are not probabilities."
        )
        extractor = Extractor.fit(formula_plan(plan), training)
        self._extractor = extractor.without_texts(self.keep_titles)
        self._scorer = Formula.of(extractor)
        self._awaits_labels = True
        self._threshold = self._fixed_threshold()
        return {}

    def _fixed_threshold(self) -> Threshold:
        """The user's, unless it would have to learn."""
        if self.threshold not in ("auto", "cutoff"):
            chosen = registry.create("threshold", self.threshold, self.settings)
            if not chosen.learns:
                return chosen
        return registry.create("threshold", "cutoff", self.settings, value=_CUTOFF, at_least=1)

    def _choose_threshold(
        self, thresholds: list[Threshold], ranking: Run, gold: Run, scorer: Blended
    ) -> tuple[Threshold, Run]:
        """The best one, fitted, and its sets for documents that it had not seen."""
        if scorer.blend == Blend():  # nothing was learned, so no threshold can be
            threshold = self._fixed_threshold()
            return threshold, threshold.apply(ranking)
        halves = np.arange(0, len(gold), 2), np.arange(1, len(gold), 2)

        def decide(threshold: Threshold) -> Run:
            decided = []
            for seen, unseen in (halves, halves[::-1]):
                threshold.fit(ranking.take(seen), gold.take(seen))
                decided.append(threshold.apply(ranking.take(unseen)))
            return Run.concatenate(decided)

        decisions = [decide(threshold) for threshold in thresholds]
        best = int(np.argmax([evaluate(run, gold, ["F1"])["F1"] for run in decisions]))
        thresholds[best].fit(ranking, gold)
        log.info("Label sets are chosen by the threshold '%s'.", thresholds[best].name)
        return thresholds[best], decisions[best]

    def _thresholds(self, corpus: Corpus) -> list[Threshold]:
        """Those to choose from. A cutoff may give no label only if some documents have none."""
        names = ["cutoff", "f1"] if self.threshold == "auto" else [self.threshold]
        floors = [1] if all(document.labels for document in corpus) else [1, 0]
        return [
            registry.create("threshold", name, self.settings, **defaults)
            for name in names
            for defaults in ([{"at_least": n} for n in floors] if name == "cutoff" else [{}])
        ]


def _train(ranker: Ranker, held: HeldOut) -> tuple[FeatureTable, np.ndarray, Run]:
    """Returns some documents' rows, their scores by a ranker that never saw them, and gold."""
    count = len(held.documents)
    true_labels = max(1, sum(len(document.labels) for document in held.documents))
    wanted = min(_SCORED, max(1, _SCORED_LABELS * count // true_labels))
    # The last documents are scored, because the first ones bring the rows of new labels.
    folds = [count - 1 - fold for fold in fold_positions(count, FOLDS, wanted)]
    scores = []
    for fold in folds:
        ranker.train(held.rows_without(fold))
        scores.append(ranker.score(held.rows_of(fold)))
    if len(folds) > 1:
        ranker.train(held.table)
    scored = np.concatenate(folds)
    gold = Run.from_documents(held.documents[document] for document in scored)
    return held.rows_of(scored), np.concatenate(scores), gold


def _blend(table: FeatureTable, scores: np.ndarray, formula: Formula) -> Blend:
    is_true = table.grades > 0
    if formula.columns:
        return Blend.fit(scores, formula.log_odds(table), is_true)
    slope, bias = fit_platt(scores, is_true)
    return Blend(slope, 0.0, bias)


def _warn_of_little_evidence(held: Corpus, training: TrainingSet) -> None:
    if training.popularity.max() == 1:
        cause = "no two documents share a label"
    elif len(held) < _FEWEST_SCORED:
        cause = f"only {len(held)} different documents could be held out"
    else:
        return
    log.warning(f"There is too little to score on: {cause}. Scores and probabilities are rough.")
