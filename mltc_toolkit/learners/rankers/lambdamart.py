"""Gradient-boosted trees, on LightGBM."""

import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import progress
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.learners.rankers.base import Ranker, are_ids, padded
from mltc_toolkit.learners.rankers.library import import_lightgbm

if TYPE_CHECKING:
    import lightgbm

# OpenMP reads this when LightGBM is first imported. Left to spin, its threads make training many
# times slower as soon as another program wants a core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

#: LightGBM's limits.
_LONGEST_LIST = 10_000
_HIGHEST_GRADE = 30


@dataclass
class BoostedTrees(Ranker):
    """A subclass adds its objective to `parameters`. `model` is LightGBM's text."""

    #: The number of trees.
    trees: int = 300
    #: The most leaves of a tree.
    leaves: int = 31
    #: The shrinkage of each tree.
    learning_rate: float = 0.05
    #: The fewest rows in a leaf.
    min_leaf_rows: int = 20
    #: With validation rows, stop after this many trees that bring no gain.
    patience: int = 50

    def __post_init__(self) -> None:
        for option in ("trees", "min_leaf_rows", "patience"):
            self.check(option, getattr(self, option) >= 1, "at least 1")
        self.check("leaves", 2 <= self.leaves <= 131072, "from 2 to 131072")
        self.check("learning_rate", self.learning_rate > 0, "above 0")
        self.model = ""
        self._booster: lightgbm.Booster | None = None

    def parameters(self) -> dict[str, Any]:
        return {
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": self.min_leaf_rows,
            "seed": self.settings.seed,
            "num_threads": self.settings.cores,
            # Each thread sums whole columns, so the number of threads changes no sum.
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
        }

    def dataset(self, table: FeatureTable) -> "lightgbm.Dataset":
        """The rows as a classifier takes them: relevant or not."""
        return import_lightgbm().Dataset(table.values, table.grades > 0)

    def rounds(self, table: FeatureTable) -> int:
        return self.trees

    def train(self, table: FeatureTable, validation: FeatureTable | None = None) -> None:
        self.grow(self.dataset(table), self.rounds(table), validation)

    def grow(self, rows: "lightgbm.Dataset", rounds: int, validation: FeatureTable | None) -> None:
        lightgbm = import_lightgbm()
        held_out = [] if validation is None else [self.dataset(validation).set_reference(rows)]
        with progress("Growing trees", rounds) as advance:
            callbacks: list[Any] = [lambda state: advance(1)]
            if held_out:
                callbacks.append(lightgbm.early_stopping(self.patience, verbose=False))
            booster = lightgbm.train(self.parameters(), rows, rounds, held_out, callbacks=callbacks)
        # Without the number of threads, the text is the same for any --jobs.
        self.loads(re.sub(r"\[num_threads: \d+\]\n", "", booster.model_to_string()))

    def score(self, table: FeatureTable) -> np.ndarray:
        values = table.values
        width = self._loaded().num_feature()
        if values.shape[1] < width and are_ids(table.feature_names):
            first_is_unused = "\nfeature_infos=none " in self.model
            if table.feature_names[0] == "1" and first_is_unused:
                raise MltcError(
                    f"The LightGBM model takes {width} features and never saw the first of them. "
                    "LightGBM counts from 0, so if it was trained on a file that counts from 1, "
                    "add --option letor.first-feature=0. If the rows merely lack their last "
                    f"features, add {width}:0 to one of them."
                )
            values = padded(values, width)
        return self._predict(values)

    def dumps(self) -> str:
        return self.model

    def loads(self, text: str) -> None:
        if not text.startswith("tree\n") or "\nend of trees" not in text:
            raise ValueError("it is not a whole LightGBM model")
        self.model = text
        self._booster = None

    def weights(self) -> np.ndarray:
        """Each feature's share of the gain of all splits."""
        gains = self._loaded().feature_importance("gain")
        return gains / (gains.sum() or 1)

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """SHAP values, without their last column, which is the expected score."""
        return self._predict(values, contributions=True)[:, :-1]

    def _loaded(self) -> "lightgbm.Booster":
        lightgbm = import_lightgbm()
        if self._booster is None:
            # Given the sizes, LightGBM parses the trees in threads, where a fault aborts Python.
            text = re.sub(r"tree_sizes=.*\n", "", self.model, count=1)
            try:
                self._booster = lightgbm.Booster(model_str=text)
            except (lightgbm.basic.LightGBMError, ValueError) as error:
                raise MltcError(f"LightGBM cannot read the model: {error}") from error
        return self._booster

    def _predict(self, values: np.ndarray, contributions: bool = False) -> np.ndarray:
        booster = self._loaded()
        width = booster.num_feature()
        if values.shape[1] != width or booster.num_model_per_iteration() > 1:
            raise MltcError(
                f"The LightGBM model must give one score from {values.shape[1]} features, but "
                f"gives {booster.num_model_per_iteration()} from {width}."
            )
        if not len(values):
            return np.empty((0, width + 1) if contributions else 0)
        threads = self.settings.cores
        return np.asarray(booster.predict(values, num_threads=threads, pred_contrib=contributions))


@dataclass
class LambdaMart(BoostedTrees):
    """Boosted trees that optimise NDCG, on LightGBM."""

    name = "lambdamart"
    #: The places of each list that the training and the validation look at.
    depth: int = 30

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check("depth", self.depth >= 1, "at least 1")

    @classmethod
    def recognises(cls, text: str) -> bool:
        return text.startswith("tree\n")

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {
            "objective": "lambdarank",
            "lambdarank_truncation_level": self.depth,
            "eval_at": [self.depth],
        }

    def dataset(self, table: FeatureTable) -> "lightgbm.Dataset":
        sizes = table.sizes
        grades = np.maximum(table.grades, 0)
        if sizes.max() > _LONGEST_LIST:
            raise MltcError(
                f"LightGBM takes at most {_LONGEST_LIST:,} rows for a document, and "
                f"'{table.document_ids[int(sizes.argmax())]}' has {sizes.max():,}. "
                "Use fewer candidates."
            )
        invalid = grades[(grades % 1 != 0) | (grades > _HIGHEST_GRADE)]
        if len(invalid):
            raise MltcError(
                f"LambdaMART takes whole grades up to {_HIGHEST_GRADE}, not {invalid[0]:g}. "
                "The rankers adarank and svmrank take any."
            )
        return import_lightgbm().Dataset(table.values, grades, group=sizes[sizes > 0])
