"""The default method: boosted trees over neighbours, classifiers, names and their support."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evaluation import evaluate
from mltc_toolkit.extraction.extractor import EXTRACTION
from mltc_toolkit.methods.base import held_out_scores
from mltc_toolkit.methods.held_out import FOLDS, HeldOut
from mltc_toolkit.methods.ranking import RankingMethod
from mltc_toolkit.parallel.background import in_background
from mltc_toolkit.postprocess.base import Threshold
from mltc_toolkit.registry import registry
from mltc_toolkit.solvers.logistic import fit_platt, sigmoid
from mltc_toolkit.training.shards import records_of
from mltc_toolkit.training.splitting import fold_positions

#: Documents that are enough to calibrate, to choose a threshold and to report scores.
_SCORED = 1200


@dataclass
class Stack(RankingMethod):
    """Neighbours, linear classifiers and name matches, weighed by boosted trees."""

    name = "stack"
    uses = (*EXTRACTION, "ranker/gbdt", "ranker", "threshold")
    probabilities = True
    normalization = "none"
    usual_candidates = 56

    features: str = "strong"
    retrievers: str = field(default="strong", kw_only=True)
    ranker: str = "gbdt"
    #: `auto` takes whichever of `f1` and `cutoff` does better on held-out documents.
    threshold: str = "auto"
    #: How many documents train the ranker, each with features that have not seen it.
    held_out: int = 7000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("held_out", self.held_out >= 10, "at least 10")

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        training = self._prepare(corpus, thesaurus)
        thresholds = self._thresholds(records_of(corpus))
        held = HeldOut.of(self._extractor, training, self.held_out)
        # The trees grow on one core while the resources take in the held-out documents.
        with in_background(lambda: self._train_ranker(held), self.settings) as trained:
            self._extractor.refit(training)
            scored, log_odds = trained()
        self._finish()
        gold = Run.from_documents(held.documents[document] for document in scored)
        return self._calibrate(held.table.take(scored), log_odds, gold, thresholds)

    def rank(self, table: FeatureTable) -> Run:
        return self._probabilities(table, self._ranker.score(table))

    def save(self) -> State:
        return super().save() | {"calibration": self._calibration}

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._calibration = state["calibration"]

    def _train_ranker(self, held: HeldOut) -> tuple[np.ndarray, np.ndarray]:
        """Returns some documents, and their rows' scores from a ranker that did not see them."""
        folds, log_odds = fold_positions(len(held.table), FOLDS, _SCORED), []
        for fold in folds:
            self._ranker.train(held.rows_without(fold))
            log_odds.append(self._ranker.score(held.table.take(fold)))
        if len(folds) > 1:
            self._ranker.train(held.rows_without(np.empty(0, np.int64)))
        return np.concatenate(folds), np.concatenate(log_odds)

    def _calibrate(
        self, table: FeatureTable, log_odds: np.ndarray, gold: Run, thresholds: list[Threshold]
    ) -> dict[str, float]:
        """Fit the probabilities and the threshold, and score them on documents they did not see."""
        self._calibration = fit_platt(log_odds, table.grades > 0)
        ranking = self._probabilities(table, log_odds)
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
        log.info("Label sets are chosen by the threshold '%s'.", self._threshold.name)
        return held_out_scores(ranking, decisions[best], gold)

    def _probabilities(self, table: FeatureTable, log_odds: np.ndarray) -> Run:
        slope, bias = self._calibration
        return table.to_run(sigmoid(slope * log_odds + bias))

    def _thresholds(self, corpus: Corpus) -> list[Threshold]:
        """Those to choose from. A cutoff may give no label only if some documents have none."""
        names = ["cutoff", "f1"] if self.threshold == "auto" else [self.threshold]
        floors = [1] if all(document.labels for document in corpus) else [1, 0]
        return [
            registry.create("threshold", name, self.settings, **defaults)
            for name in names
            for defaults in ([{"at_least": n} for n in floors] if name == "cutoff" else [{}])
        ]
