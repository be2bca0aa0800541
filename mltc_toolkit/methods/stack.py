"""The default method: boosted trees over neighbours, classifiers, names and their support."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.errors import MltcError
from mltc_toolkit.evaluation import evaluate
from mltc_toolkit.features.extractor import EXTRACTION
from mltc_toolkit.methods.base import held_out_scores
from mltc_toolkit.methods.ranking import RankingMethod
from mltc_toolkit.methods.rehearsal import rehearse_new_labels
from mltc_toolkit.postprocess.base import Threshold
from mltc_toolkit.registry import registry
from mltc_toolkit.solvers.logistic import fit_platt, sigmoid
from mltc_toolkit.text.profiles import Profiles
from mltc_toolkit.text.tokenizer import hashes

#: Folds are at most a fifth of the documents, so that what learns from the rest is nearly final.
_FOLDS = 5
#: Documents that are enough to calibrate, to choose a threshold and to report scores.
_SCORED = 1200
#: Documents that teach the ranker about labels without documents.
_REHEARSED = 400


@dataclass(frozen=True)
class HeldOut:
    documents: Corpus
    table: FeatureTable
    #: More rows, for the documents at `rehearsed`, in which labels play new ones.
    rehearsal: FeatureTable
    rehearsed: np.ndarray

    def rows_without(self, documents: np.ndarray) -> FeatureTable:
        others = np.delete(np.arange(len(self.table)), documents)
        more = np.isin(self.rehearsed, others) & (np.diff(self.rehearsal.offsets) > 0)
        parts = [self.rehearsal.take(np.flatnonzero(more)), self.table.take(others)]
        return FeatureTable.concatenate(parts)


@dataclass
class Stack(RankingMethod):
    """Neighbours, linear classifiers and name matches, weighed by boosted trees."""

    name = "stack"
    uses = (*EXTRACTION, "ranker/gbdt", "ranker", "threshold")
    probabilities = True
    scaling = "none"
    usual_candidates = 56

    features: str = "strong"
    ranker: str = "gbdt"
    #: `auto` takes whichever of `f1` and `cutoff` does better on held-out documents.
    threshold: str = "auto"
    #: How many documents train the ranker, each with features that have not seen it.
    held_out: int = 7000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("held_out", self.held_out >= 10, "at least 10")

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        self._prepare(self._candidates_for(corpus))
        thresholds = self._thresholds(corpus)
        profiles = Profiles(corpus, thesaurus, self.settings)
        held = self.cross_fit(profiles)
        # The trees grow on one core while the features learn from all the documents.
        with ThreadPoolExecutor(1) as aside:
            training = aside.submit(self._train_ranker, held)
            if self.settings.cores == 1:
                training.result()
            self._extractor.fit(profiles)
        self._finish(profiles)
        scored, odds = training.result()
        gold = Run.from_documents(held.documents[document] for document in scored)
        return self._calibrate(held.table.take(scored), odds, gold, thresholds)

    def cross_fit(self, profiles: Profiles) -> HeldOut:
        """Documents in random order, with features from profiles that leave their fold out."""
        random = np.random.default_rng(self.settings.seed)
        # A copy of a held-out text would give its labels away, so copies leave together.
        texts = hashes(document.full_text for document in profiles.documents)
        distinct = np.sort(np.unique(texts, return_index=True)[1])
        if len(distinct) < _FOLDS:
            raise MltcError(f"Fitting takes {_FOLDS} different texts; there are {len(distinct)}.")
        order, folds = random.permutation(distinct), _folds(len(distinct), self.held_out)
        held = [profiles.documents[row] for row in order[: folds[-1][-1] + 1]]
        tables, rehearsals = [], []
        rehearsed: list[int] = []
        for fold in folds:
            self._extractor.fit(profiles.take(np.flatnonzero(~np.isin(texts, texts[order[fold]]))))
            worn = [_worn(held[at], at) for at in fold]
            tables.append(self._extractor.tabulate(worn))
            if (more := _REHEARSED - len(rehearsed)) > 0:
                rehearsals.append(rehearse_new_labels(self._extractor, worn[-more:], random))
                rehearsed += fold[-more:].tolist()
        table, rehearsal = map(FeatureTable.concatenate, (tables, rehearsals))
        return HeldOut(held, table, rehearsal, np.array(rehearsed))

    def rank(self, table: FeatureTable) -> Run:
        return self._probabilities(table, self._ranker.score(table))

    def save(self) -> State:
        return super().save() | {"calibration": self._calibration}

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._calibration = state["calibration"]

    def _train_ranker(self, held: HeldOut) -> tuple[np.ndarray, np.ndarray]:
        """Returns some documents, and their rows' scores from a ranker that did not see them."""
        folds, odds = _folds(len(held.table), _SCORED), []
        for fold in folds:
            self._ranker.train(held.rows_without(fold))
            odds.append(self._ranker.score(held.table.take(fold)))
        if len(folds) > 1:
            self._ranker.train(held.rows_without(folds[0][:0]))
        return np.concatenate(folds), np.concatenate(odds)

    def _calibrate(
        self, table: FeatureTable, odds: np.ndarray, gold: Run, thresholds: list[Threshold]
    ) -> dict[str, float]:
        """Fit the probabilities and the threshold, and score them on documents they did not see."""
        self._calibration = fit_platt(odds, table.grades > 0)
        ranking = self._probabilities(table, odds)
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

    def _probabilities(self, table: FeatureTable, odds: np.ndarray) -> Run:
        slope, bias = self._calibration
        return table.to_run(sigmoid(slope * odds + bias))

    def _thresholds(self, corpus: Corpus) -> list[Threshold]:
        """Those to choose from. A cutoff may give no label only if some documents have none."""
        names = ["cutoff", "f1"] if self.threshold == "auto" else [self.threshold]
        floors = [1] if all(document.labels for document in corpus) else [1, 0]
        return [
            registry.create("threshold", name, self.settings, **defaults)
            for name in names
            for defaults in ([{"at_least": n} for n in floors] if name == "cutoff" else [{}])
        ]


def _folds(count: int, wanted: int) -> list[np.ndarray]:
    """Disjoint runs of positions below `count`, which hold about `wanted` together."""
    number = min(_FOLDS, count, max(1, round(wanted * _FOLDS / count)))
    return np.array_split(np.arange(min(wanted, math.ceil(count * number / _FOLDS), count)), number)


def _worn(document: Document, number: int) -> Document:
    """Pasted text has no date and often no title, so the ranker sees a few such documents."""
    if number % 20 == 0 and document.text:
        return replace(document, title="", date="")
    return replace(document, date="") if number % 20 == 10 else document
