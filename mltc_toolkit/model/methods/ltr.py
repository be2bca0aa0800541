"""The first paper's pipeline (Azarbonyad et al. 2019) as one method."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import EXTRACTION
from mltc_toolkit.model.methods.base import held_out_scores
from mltc_toolkit.model.methods.ranking import RankingMethod
from mltc_toolkit.runs.postprocess.decision import Decision, Task
from mltc_toolkit.runs.postprocess.propagation import Form, Propagation
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.splitting import PROFILES_SHARE, Splitter, by_date

#: One in this many of the ranker's documents is kept from it, to report scores on.
_SCORED_ONE_IN = 6


@dataclass
class Ltr(RankingMethod):
    """The first paper's pipeline: 28 features, AdaRank, propagation and the dynamic threshold."""

    name = "ltr"
    uses = (*EXTRACTION, "ranker", "threshold")
    normalization = "minmax"
    usual_candidates = 100

    features: str = "paper"
    ranker: str = "adarank"
    #: What chooses the label sets. It has options of its own.
    threshold: str = "dynamic"
    #: In propagation, the weight of a label's own score.
    alpha: float = 0.7
    #: How often propagation passes scores on. 0 switches it off.
    iterations: int = 2
    #: How many of each document's best labels pass their score on.
    depth: int | Literal["all"] = 10
    #: How the co-occurrence counts are divided.
    form: Form = "normalized"

    def __post_init__(self) -> None:
        super().__post_init__()
        depth = None if self.depth == "all" else self.depth
        self._propagation = Propagation(
            alpha=self.alpha, iterations=self.iterations, depth=depth, form=self.form
        )

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        training = TrainingSet.of(corpus, thesaurus, self.settings)
        plan = self._plan(training, self.features.split(","), self.retrievers)
        self._ranker = self._new_ranker()
        task = Task.of(np.diff(training.assigned.indptr))
        threshold = task.threshold(self.threshold, self.settings, probabilities=False)

        # The older documents describe the labels, and the newer ones train the ranker.
        splitter = plan.splitter(training)
        older, newer = splitter.cut(by_date(corpus), PROFILES_SHARE)
        in_both = np.intersect1d(training.assigned[older].indices, training.assigned[newer].indices)
        needs_copies = not len(in_both) and len(splitter.distinct) < len(corpus)
        if needs_copies:
            log.warning("Labels recur only in copies of a text, so there is nothing to score on.")
            splitter = Splitter(np.arange(len(corpus)))
            _, newer = splitter.cut(by_date(corpus), PROFILES_SHARE)
        extractor = Extractor.fit(plan, training.without(newer))
        cooccurrence = _cooccurrence(extractor.training)
        documents = [corpus[row] for row in newer.tolist()]
        table = extractor.tabulate(documents)
        gold = Run.from_documents(documents)

        is_scored = splitter.places(newer) % _SCORED_ONE_IN == _SCORED_ONE_IN - 1
        train = np.flatnonzero(~is_scored)
        test = np.flatnonzero(is_scored)
        self._ranker.train(table.take(train))
        seen = self._propagated(table.take(train), cooccurrence)
        self._decision = Decision.fit(threshold, task, seen, gold.take(train), probabilities=False)
        scores = {}
        if len(test) and not needs_copies:
            ranking = self._propagated(table.take(test), cooccurrence)
            scores = held_out_scores(ranking, self._decision.apply(ranking), gold.take(test))

        # The ranker is trained, so its documents can now describe the labels too.
        self._extractor = extractor.refitted(training).without_texts(self.keep_titles)
        return scores

    def rank(self, table: FeatureTable) -> Run:
        return self._propagated(table, _cooccurrence(self._extractor.training))

    def save(self) -> State:
        return super().save() | {"ranker": self._ranker.dumps()}

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._ranker = self._new_ranker()
        self._ranker.loads(state["ranker"])

    def _contributions(self, values: np.ndarray) -> np.ndarray | None:
        return self._ranker.contributions(values)

    def _propagated(self, table: FeatureTable, cooccurrence: Cooccurrence) -> Run:
        return self._propagation.apply(table.to_run(self._ranker.score(table)), cooccurrence)


def _cooccurrence(training: TrainingSet) -> Cooccurrence:
    def count() -> Cooccurrence:
        used = np.flatnonzero(training.popularity)
        label_ids = [training.thesaurus.ids[label] for label in used.tolist()]
        return Cooccurrence.from_matrix(label_ids, training.assigned[:, used])

    return training.shared(Cooccurrence, count)


@dataclass
class LeanLtr(Ltr):
    """The first paper's pipeline on its lean four features."""

    name = "ltr-lean"
    features: str = "lean"


@dataclass
class PaperLtr(Ltr):
    """The first paper's literal settings, which do worse than `ltr`'s: to replicate it."""

    name = "ltr-paper"
    candidates: int | Literal["auto", "all"] = field(default="all", kw_only=True)
    depth: int | Literal["all"] = "all"
    form: Form = "row"

    @classmethod
    def create(cls, settings: Settings, alias: str = "", /, **defaults: Any) -> Self:
        """The paper also sets two other components' options. The user's still win."""
        method = super().create(settings, alias, **defaults)
        papers = {"shared/analysis": {"analyzer": "porter"}}
        if method.threshold == "dynamic":
            papers["threshold/dynamic"] = {"intercept": "least-squares"}
        options = {
            key: {**values, **settings.options.get(key, {})} for key, values in papers.items()
        }
        method.settings = replace(settings, options={**settings.options, **options})
        return method
