"""The first paper's pipeline (Azarbonyad et al. 2019) as one method."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mltc_toolkit.core.component import State
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.corpus import Corpus, oldest_first, split_profiles
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.features.extractor import EXTRACTION
from mltc_toolkit.methods.base import held_out_scores
from mltc_toolkit.methods.ranking import RankingMethod
from mltc_toolkit.postprocess.propagation import Form, Propagation
from mltc_toolkit.registry import registry
from mltc_toolkit.text.profiles import Profiles


@dataclass
class Ltr(RankingMethod):
    """The first paper's pipeline: 28 features, AdaRank, propagation and the dynamic threshold."""

    name = "ltr"
    uses = (*EXTRACTION, "ranker", "threshold")
    scaling = "minmax"
    usual_candidates = 100

    features: str = "paper"
    ranker: str = "adarank"
    threshold: str = "dynamic"
    #: Propagation's settings. 0 iterations switch it off.
    alpha: float = 0.7
    iterations: int = 2
    depth: int | Literal["all"] = 10
    form: Form = "normalized"

    def __post_init__(self) -> None:
        super().__post_init__()
        depth = None if self.depth == "all" else self.depth
        self._propagation = Propagation(
            alpha=self.alpha, iterations=self.iterations, depth=depth, form=self.form
        )

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        self._prepare(self._candidates_for(corpus))
        self._threshold = registry.create("threshold", self.threshold, self.settings)
        older, newer = split_profiles(oldest_first(corpus))
        profiles = Profiles(older, thesaurus, self.settings)
        self._extractor.fit(profiles)
        self._count_cooccurrence()
        table, gold = self._extractor.tabulate(newer), Run.from_documents(newer)
        is_scored = np.arange(len(newer)) % 6 == 5
        taught, scored = np.flatnonzero(~is_scored), np.flatnonzero(is_scored)
        self._ranker.train(table.take(taught))
        self._threshold.fit(self.rank(table.take(taught)), gold.take(taught))
        scores = {}
        if len(scored):
            ranking = self.rank(table.take(scored))
            scores = held_out_scores(ranking, self._threshold.apply(ranking), gold.take(scored))
        # The ranker is trained, so its documents can now describe the labels too.
        profiles = profiles.updated(newer, (), thesaurus)
        self._extractor.update(profiles)
        self._finish(profiles)
        return scores

    def rank(self, table: FeatureTable) -> Run:
        return self._propagation.apply(table.to_run(self._ranker.score(table)), self._cooccurrence)

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._count_cooccurrence()

    def _finish(self, profiles: Profiles) -> None:
        super()._finish(profiles)
        self._count_cooccurrence()

    def _count_cooccurrence(self) -> None:
        profiles = self._extractor.profiles
        used = np.flatnonzero(profiles.popularity)
        label_ids = [profiles.thesaurus.ids[label] for label in used.tolist()]
        self._cooccurrence = Cooccurrence.from_matrix(label_ids, profiles.assigned[:, used])


@dataclass
class LeanLtr(Ltr):
    """The first paper's pipeline on its lean four features."""

    name = "ltr-lean"
    features: str = "lean"
