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
from mltc_toolkit.evidence.extraction.cross_fitting import splitter_for
from mltc_toolkit.evidence.extraction.extractor import EXTRACTION, Extractor
from mltc_toolkit.evidence.names.score import WEIGHTS
from mltc_toolkit.learners.rankers.base import Ranker
from mltc_toolkit.learners.solvers.logistic import fit_platt
from mltc_toolkit.model.methods.base import held_out_scores
from mltc_toolkit.model.methods.blend import Blend
from mltc_toolkit.model.methods.held_out import FOLDS, HeldOut
from mltc_toolkit.model.methods.ranking import RankingMethod
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.postprocess.base import Threshold
from mltc_toolkit.training.set import Change, TrainingSet
from mltc_toolkit.training.shards import records_of, subset
from mltc_toolkit.training.splitting import Splitter, fold_positions

#: Documents, or true labels, that are enough to calibrate, choose a threshold and report scores.
_SCORED, _SCORED_LABELS = 1200, 6000
#: Scores on fewer documents than these are mostly chance.
_FEWEST_SCORED = 50
#: More unlabelled documents than these add nothing to what is known of how common a name is.
_MOST_PENDING = 20_000
_HEURISTIC = "heuristic:all"
_HEURISTIC_RETRIEVERS = "unused-names", "names", "name-ngrams", "neighbours-text"
#: The heuristic's log-odds for a label that nothing speaks for, and its score worth assigning.
_NO_EVIDENCE, _CUTOFF = WEIGHTS["constant"], 0.15


class _Untrained(Ranker):
    """Has no opinion, which leaves the ranking to the heuristic."""

    def score(self, table: FeatureTable) -> np.ndarray:
        return np.zeros(len(table.values))

    def contributions(self, values: np.ndarray) -> np.ndarray:
        return np.zeros(values.shape)

    def dumps(self) -> str:
        return ""

    def loads(self, text: str) -> None:
        pass


@dataclass
class Stack(RankingMethod):
    """Neighbours, classifiers, embeddings and names, weighed by trees and a small network."""

    name = "stack"
    uses = (*EXTRACTION, "ranker/gbdt", "ranker", "threshold")
    fewest_labelled = 0
    normalization = "none"
    usual_candidates = 56
    #: None before `fit`, and False if there were too few documents to train the ranker.
    _is_trained = None
    #: Whether `fit` took documents without labels to await theirs. Updates then do so too.
    _had_pending = False

    features: str = "strong,-popularity"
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
        return self._is_trained is not False

    def sets_aside(self, records: Corpus, thesaurus: Thesaurus) -> bool:
        if self.unlabelled != "auto":
            return self.unlabelled == "pending"
        if self._is_trained is not None:  # in an update
            return self._had_pending or not self._is_trained
        labels = [record.labels for record in records if record.labels]
        # Without a thesaurus, the concepts are the documents' labels, which are their own names.
        has_names = len(thesaurus) > len(set().union(*labels)) or thesaurus.names != thesaurus.ids
        return len(labels) < FOLDS or (has_names and 2 * len(labels) < len(records))

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        self._is_trained = None
        corpus, pending = self._split(corpus, thesaurus)
        self._had_pending = bool(pending)
        training = self._prepare(corpus, thesaurus)
        thresholds = self._thresholds(records_of(corpus))
        has_labels = np.diff(training.assigned.indptr) > 0
        splitter = splitter_for(self._extractor, training) if has_labels.sum() >= FOLDS else None
        if splitter is None or has_labels[splitter.distinct].sum() < FOLDS:
            self._fit_heuristic(training, pending)
            return {}
        self._is_trained = True
        self._extractor.components.observe(pending, training)
        table, scores, gold = self._train_ranker(training, splitter)
        self._extractor.refit(training)
        self._finish()
        return self._calibrate(table, scores, gold, thresholds)

    def rank(self, table: FeatureTable) -> Run:
        return self._probabilities(table, self._ranker.score(table))

    def update(self, added: Corpus, removed: Sequence[str], thesaurus: Thesaurus) -> None:
        added, pending = self._split(added, thesaurus)
        super().update(added, removed, thesaurus)
        training = self._extractor.training
        if pending:
            self._extractor.components.observe(pending, training)
            unchanged = Change(np.arange(len(training)), [])
            self._extractor = self._extractor.updated(training, unchanged)
        if not self._is_trained and len(training) >= FOLDS:
            log.info(
                f"The model still ranks by a fixed formula. Run fit on its {len(training):,} "
                "labelled documents to train it and to get probabilities."
            )

    def save(self) -> State:
        return super().save() | {
            "is_trained": self._is_trained,
            "had_pending": self._had_pending,
            "blend": self._blend.save(),
        }

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        self._is_trained, self._had_pending = state["is_trained"], state["had_pending"]
        self._blend = Blend.load(state["blend"])
        super().load(state, thesaurus)

    def _create_ranker(self) -> Ranker:
        return _Untrained() if self._is_trained is False else super()._create_ranker()

    def _contributions(self, values: np.ndarray) -> np.ndarray | None:
        contributions, names = super()._contributions(values), self._extractor.column_names
        if contributions is None or _HEURISTIC not in names:
            return contributions
        column, contributions = names.index(_HEURISTIC), self._blend.ranker * contributions
        contributions[:, column] += self._blend.heuristic * (values[:, column] - _NO_EVIDENCE)
        return contributions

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

    def _fit_heuristic(self, training: TrainingSet, pending: Corpus) -> None:
        if self.run_features:
            raise MltcError(f"Learning from --run-feature takes {FOLDS} different labelled texts.")
        log.info(
            f"Training takes {FOLDS} different labelled texts, so this model ranks by a fixed "
            "formula, from the labels' names. Its scores are not probabilities."
        )
        self._is_trained, self._ranker, self._blend = False, _Untrained(), Blend()
        self._extractor = Extractor(
            ["heuristic"],
            self.settings,
            retrievers=_HEURISTIC_RETRIEVERS,
            candidates=self._extractor.candidates,
            normalization=self.normalization,
        )
        self._extractor.components.observe(pending, training)
        self._extractor.fit(training)
        self._finish()
        self._threshold = self._fixed_threshold()

    def _fixed_threshold(self) -> Threshold:
        """The user's, unless it would have to learn."""
        if self.threshold not in ("auto", "cutoff"):
            chosen = registry.create("threshold", self.threshold, self.settings)
            if not chosen.learns:
                return chosen
        return registry.create("threshold", "cutoff", self.settings, value=_CUTOFF, at_least=1)

    def _train_ranker(
        self, training: TrainingSet, splitter: Splitter
    ) -> tuple[FeatureTable, np.ndarray, Run]:
        """Returns some documents' rows, their scores by a ranker that never saw them, and gold."""
        held = HeldOut.of(self._extractor, training, splitter, self.held_out)
        _warn_of_little_evidence(held.documents, training)
        count, scores = len(held.documents), []
        true_labels = max(1, sum(len(document.labels) for document in held.documents))
        wanted = min(_SCORED, max(1, _SCORED_LABELS * count // true_labels))
        # The last documents are scored, because the first ones bring the rows of new labels.
        folds = [count - 1 - fold for fold in fold_positions(count, FOLDS, wanted)]
        for fold in folds:
            self._ranker.train(held.rows_without(fold))
            scores.append(self._ranker.score(held.rows_of(fold)))
        if len(folds) > 1:
            self._ranker.train(held.table)
        scored = np.concatenate(folds)
        gold = Run.from_documents(held.documents[document] for document in scored)
        return held.rows_of(scored), np.concatenate(scores), gold

    def _calibrate(
        self, table: FeatureTable, scores: np.ndarray, gold: Run, thresholds: list[Threshold]
    ) -> dict[str, float]:
        """Fit the probabilities and the threshold, and score them on documents they did not see."""
        is_true = table.grades > 0
        if _HEURISTIC in table.feature_names:
            self._blend = Blend.fit(scores, _heuristic(table), is_true)
        else:
            slope, bias = fit_platt(scores, is_true)
            self._blend = Blend(slope, 0.0, bias)
        ranking = self._probabilities(table, scores)
        halves = np.arange(0, len(gold), 2), np.arange(1, len(gold), 2)

        def decide(threshold: Threshold) -> Run:
            decided = []
            for seen, unseen in (halves, halves[::-1]):
                threshold.fit(ranking.take(seen), gold.take(seen))
                decided.append(threshold.apply(ranking.take(unseen)))
            return Run.concatenate(decided)

        decisions = [decide(threshold) for threshold in thresholds]
        best = int(np.argmax([evaluate(run, gold, ["F1"])["F1"] for run in decisions]))
        self._threshold = thresholds[best]
        self._threshold.fit(ranking, gold)
        if self._blend == Blend():  # nothing was learned, so no threshold can be
            self._threshold = self._fixed_threshold()
            decisions[best] = self._threshold.apply(ranking)
        log.info("Label sets are chosen by the threshold '%s'.", self._threshold.name)
        return held_out_scores(ranking, decisions[best], gold)

    def _probabilities(self, table: FeatureTable, scores: np.ndarray) -> Run:
        return table.to_run(self._blend.probabilities(scores, _heuristic(table)))

    def _thresholds(self, corpus: Corpus) -> list[Threshold]:
        """Those to choose from. A cutoff may give no label only if some documents have none."""
        names = ["cutoff", "f1"] if self.threshold == "auto" else [self.threshold]
        floors = [1] if all(document.labels for document in corpus) else [1, 0]
        return [
            registry.create("threshold", name, self.settings, **defaults)
            for name in names
            for defaults in ([{"at_least": n} for n in floors] if name == "cutoff" else [{}])
        ]


def _heuristic(table: FeatureTable) -> np.ndarray:
    if _HEURISTIC not in table.feature_names:
        return np.zeros(len(table.values))
    return table.values[:, table.feature_names.index(_HEURISTIC)].astype(float)


def _warn_of_little_evidence(held: Corpus, training: TrainingSet) -> None:
    if training.popularity.max() == 1:
        cause = "no two documents share a label"
    elif len(held) < _FEWEST_SCORED:
        cause = f"only {len(held)} different documents could be held out"
    else:
        return
    log.warning(f"There is too little to score on: {cause}. Scores and probabilities are rough.")
