"""The first paper's pipeline (Azarbonyad et al. 2019) as one method."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.evidence.extraction.cross_fitting import splitter_for
from mltc_toolkit.evidence.extraction.extractor import EXTRACTION
from mltc_toolkit.model.methods.base import held_out_scores
from mltc_toolkit.model.methods.ranking import RankingMethod
from mltc_toolkit.runs.postprocess.propagation import Form, Propagation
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
        training = self._prepare(corpus, thesaurus)
        self._threshold = registry.create("threshold", self.threshold, self.settings)
        splitter = splitter_for(self._extractor, training)
        older, newer = splitter.cut(by_date(corpus), PROFILES_SHARE)
        in_both = np.intersect1d(*(training.assigned[rows].indices for rows in (older, newer)))
        needs_copies = not len(in_both) and len(splitter.distinct) < len(corpus)
        if needs_copies:
            log.warning("Labels recur only in copies of a text, so there is nothing to score on.")
            splitter = Splitter(np.arange(len(corpus)))
            _, newer = splitter.cut(by_date(corpus), PROFILES_SHARE)
        self._extractor.fit(training.hiding(newer))
        self._count_cooccurrence()
        documents = [corpus[row] for row in newer.tolist()]
        table, gold = self._extractor.tabulate(documents), Run.from_documents(documents)
        is_scored = splitter.places(newer) % _SCORED_ONE_IN == _SCORED_ONE_IN - 1
        taught, scored = np.flatnonzero(~is_scored), np.flatnonzero(is_scored)
        self._ranker.train(table.take(taught))
        self._threshold.fit(self.rank(table.take(taught)), gold.take(taught))
        scores = {}
        if len(scored) and not needs_copies:
            ranking = self.rank(table.take(scored))
            scores = held_out_scores(ranking, self._threshold.apply(ranking), gold.take(scored))
        # The ranker is trained, so its documents can now describe the labels too.
        self._extractor.refit(training)
        self._finish()
        return scores

    def rank(self, table: FeatureTable) -> Run:
        return self._propagation.apply(table.to_run(self._ranker.score(table)), self._cooccurrence)

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._count_cooccurrence()

    def _finish(self) -> None:
        super()._finish()
        self._count_cooccurrence()

    def _count_cooccurrence(self) -> None:
        training = self._extractor.training
        used = np.flatnonzero(training.popularity)
        label_ids = [training.thesaurus.ids[label] for label in used.tolist()]
        self._cooccurrence = Cooccurrence.from_matrix(label_ids, training.assigned[:, used])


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
        options = {key: {**own, **settings.options.get(key, {})} for key, own in papers.items()}
        method.settings = replace(settings, options={**settings.options, **options})
        return method
