"""Boosted trees that classify each row, so that a score is the log-odds of relevance."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.rankers.base import padded
from mltc_toolkit.rankers.lambdamart import BoostedTrees

if TYPE_CHECKING:
    import lightgbm

    from mltc_toolkit.rankers.forest import Forest

#: Trees that find the easy rows, and the odds of relevance from which a row is always kept.
_SCOUTS, _HARD = 10, 0.05


@dataclass
class ClassifierTrees(BoostedTrees):
    """Boosted trees that estimate each label's log-odds, on LightGBM."""

    name = "gbdt"
    #: At most this many: few examples get fewer, which overfit less.
    trees: int = 400
    learning_rate: float = 0.06

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("leaves", self.leaves <= 32, "at most 32")

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {
            "objective": "binary",
            "extra_trees": True,
            "max_bin": 63,
            "feature_fraction": 0.4,
            "lambda_l2": 10,
            "use_missing": False,
            # On the few rows that are kept, more threads gain little and stall on a busy machine.
            "num_threads": 1,
        }

    def rounds(self, table: FeatureTable) -> int:
        return min(self.trees, 120 + int((table.grades > 0).sum()) // 80)

    def dataset(self, table: FeatureTable) -> "lightgbm.Dataset":
        """Most rows are plainly wrong. A sample of those, weighted up, teaches as much."""
        import lightgbm

        relevant = table.grades > 0
        if len(relevant) < 50_000:
            return lightgbm.Dataset(table.values, relevant)
        some = slice(None, None, len(relevant) // 50_000)
        quick = self.parameters() | {"learning_rate": 0.5, "max_delta_step": 2}
        scouts = lightgbm.train(
            quick, lightgbm.Dataset(table.values[some], relevant[some]), _SCOUTS
        )
        odds = np.exp(self._compile(scouts.model_to_string()).scores(table.values))
        chance = np.where(relevant, 1, np.clip(odds / _HARD, 0.05, 1))
        kept = np.random.default_rng(self.settings.seed).random(len(chance)) < chance
        return lightgbm.Dataset(table.values[kept], relevant[kept], weight=1 / chance[kept])

    def loads(self, text: str) -> None:
        super().loads(text)
        try:
            self._forest = self._compile(text)
        except (KeyError, IndexError, OverflowError, RecursionError) as error:
            raise ValueError("its trees are damaged") from error

    def score(self, table: FeatureTable) -> np.ndarray:
        return self._forest.scores(padded(table.values, self._forest.paths.shape[2]))

    def contributions(self, values: np.ndarray) -> np.ndarray:
        return self._forest.contributions(values)

    @staticmethod
    def _compile(model: str) -> "Forest":
        from mltc_toolkit.rankers.forest import Forest

        return Forest(model)
