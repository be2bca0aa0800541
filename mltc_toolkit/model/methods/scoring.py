"""How `stack` scores a document's rows: by a fixed formula, or by a ranker blended with that."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mltc_toolkit.core.algebra.odds import sigmoid
from mltc_toolkit.core.component import State
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.evidence.extraction.sets import RETRIEVER_SETS
from mltc_toolkit.evidence.names.score import WEIGHTS
from mltc_toolkit.learners.rankers.base import Ranker
from mltc_toolkit.model.methods.blend import Blend


def formula_plan(plan: Plan) -> Plan:
    """The part of a plan that works without labelled documents, with the names' evidence added."""
    chosen = replace(plan, retrievers=[*RETRIEVER_SETS["strong"], *plan.retrievers]).components()
    features = {name: each for name, each in chosen.features.items() if each.log_odds_column}
    return replace(
        plan,
        features=["heuristic", *(each for name, each in features.items() if name != "heuristic")],
        retrievers=[each for each in chosen.retrievers.values() if not each.needs_labels],
    )


@dataclass(frozen=True)
class Formula:
    """The sum of the features' `log_odds_column`s. It needs no labelled document."""

    columns: list[int]
    #: What each column holds for a label that nothing speaks for.
    baselines: list[float]

    @classmethod
    def of(cls, extractor: Extractor) -> Self:
        features = (extractor.components.features[name] for name in extractor.columns)
        summed = [feature for feature in features if feature.log_odds_column]
        names = [f"{feature.name}:{feature.log_odds_column}" for feature in summed]
        baselines = [WEIGHTS["constant"] if name == "heuristic:all" else 0.0 for name in names]
        return cls(list(map(extractor.column_names.index, names)), baselines)

    def log_odds(self, table: FeatureTable) -> np.ndarray:
        return table.values[:, self.columns].sum(axis=1, dtype=float)

    def scores(self, table: FeatureTable) -> np.ndarray:
        return sigmoid(self.log_odds(table))

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """What each column adds to each row's log-odds."""
        contributions = np.zeros(values.shape)
        contributions[:, self.columns] = values[:, self.columns] - self.baselines
        return contributions

    def save(self) -> State:
        return {"ranker": None}


@dataclass(frozen=True)
class Blended:
    """Probabilities from a trained ranker's scores and the formula's."""

    ranker: Ranker
    formula: Formula
    blend: Blend

    def scores(self, table: FeatureTable) -> np.ndarray:
        return self.calibrated(table, self.ranker.score(table))

    def calibrated(self, table: FeatureTable, ranker_scores: np.ndarray) -> np.ndarray:
        return self.blend.probabilities(ranker_scores, self.formula.log_odds(table))

    def contributions(self, values: np.ndarray) -> np.ndarray | None:
        by_ranker = self.ranker.contributions(values)
        if by_ranker is None:
            return None
        by_formula = self.formula.contributions(values)[:, : by_ranker.shape[1]]
        return self.blend.ranker * by_ranker + self.blend.heuristic * by_formula

    def save(self) -> State:
        return {"ranker": self.ranker.dumps(), "blend": self.blend.save()}
