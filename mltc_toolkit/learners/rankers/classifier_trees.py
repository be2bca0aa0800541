"""Boosted trees that classify each row, so that a score is the log-odds of relevance."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.learners.rankers.base import padded
from mltc_toolkit.learners.rankers.lambdamart import BoostedTrees
from mltc_toolkit.learners.rankers.library import import_lightgbm

if TYPE_CHECKING:
    import lightgbm

    from mltc_toolkit.learners.rankers.forest import Forest

#: From this many rows on, the negatives are subsampled. A pilot model trains on about as many.
_PILOT_ROWS = 50_000
_PILOT_TREES = 10
#: A negative is always kept from these odds of relevance on, and otherwise in proportion to them.
_HARD_NEGATIVE_ODDS = 0.05
_LEAST_SAMPLING_RATE = 0.05
#: It grows so many trees, and one more for each so many relevant rows.
_FEWEST_TREES = 90
_RELEVANT_ROWS_PER_TREE = 100


class Sample(NamedTuple):
    """Rows that stand for a whole table, each for as many as its weight."""

    values: np.ndarray
    relevant: np.ndarray
    weights: np.ndarray

    def dataset(self) -> "lightgbm.Dataset":
        return import_lightgbm().Dataset(self.values, self.relevant, weight=self.weights)


@dataclass
class ClassifierTrees(BoostedTrees):
    """Boosted trees that estimate each label's log-odds, on LightGBM."""

    name = "gbdt"
    #: At most this many: few examples get fewer, which overfit less.
    trees: int = 300
    #: The shrinkage of each tree.
    learning_rate: float = 0.08

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("leaves", self.leaves <= 32, "at most 32")

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {
            "objective": "binary",
            "extra_trees": True,
            "max_bin": 63,
            "bin_construct_sample_cnt": 20_000,
            "feature_fraction": 0.4,
            "lambda_l2": 10,
            "use_missing": False,
            # On the few rows that are kept, more threads gain little and stall on a busy machine.
            "num_threads": 1,
        }

    def rounds(self, table: FeatureTable) -> int:
        relevant_rows = int((table.grades > 0).sum())
        return min(self.trees, _FEWEST_TREES + relevant_rows // _RELEVANT_ROWS_PER_TREE)

    def dataset(self, table: FeatureTable) -> "lightgbm.Dataset":
        return self.sample(table).dataset()

    def sample(self, table: FeatureTable) -> Sample:
        """Local case-control sampling: a few easy negatives, weighted up, stand for them all."""
        lightgbm = import_lightgbm()
        relevant = table.grades > 0
        if len(relevant) < _PILOT_ROWS:
            return Sample(table.values, relevant, np.ones(len(relevant)))
        pilot_rows = slice(None, None, len(relevant) // _PILOT_ROWS)
        pilot = lightgbm.train(
            self.parameters() | {"learning_rate": 0.5, "max_delta_step": 2},
            lightgbm.Dataset(table.values[pilot_rows], relevant[pilot_rows]),
            _PILOT_TREES,
        )
        log_odds = self._compile(pilot.model_to_string()).scores(table.values)
        negative_rates = np.clip(np.exp(log_odds) / _HARD_NEGATIVE_ODDS, _LEAST_SAMPLING_RATE, 1)
        rates = np.where(relevant, 1, negative_rates)
        kept = np.random.default_rng(self.settings.seed).random(len(rates)) < rates
        return Sample(table.values[kept], relevant[kept], 1 / rates[kept])

    def loads(self, text: str) -> None:
        super().loads(text)
        try:
            self._forest = self._compile(text)
        except (KeyError, IndexError, OverflowError, RecursionError) as error:
            raise ValueError("its trees are damaged") from error

    def score(self, table: FeatureTable) -> np.ndarray:
        return self._forest.scores(padded(table.values, self._forest.feature_count))

    def contributions(self, values: np.ndarray) -> np.ndarray:
        return self._forest.contributions(values)

    @staticmethod
    def _compile(model: str) -> "Forest":
        from mltc_toolkit.learners.rankers.forest import Forest

        return Forest(model)
