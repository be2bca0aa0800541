"""How RankLib's rankers train, and how each family of their models scores."""

import dataclasses
import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.formats.features.ranklib_models import body_of, parse_ensembles, title_of
from mltc_toolkit.learners.rankers.base import Ranker, padded
from mltc_toolkit.learners.rankers.linear import LinearRanker, weighted_sums

_METRIC = re.compile(r"MAP|(NDCG|DCG|P|RR|BEST|ERR)@[1-9]\d{0,8}", re.IGNORECASE)


def option(default: float, field: str, least: float | None = None) -> Any:
    """An option that sets a static field of RankLib's. Without `least` it must be above 0."""
    return dataclasses.field(default=default, metadata={"field": field, "least": least})


@dataclass
class RankLib(Ranker):
    """Trains in Java, and scores there too unless a subclass knows the model's form."""

    #: RankLib's -ranker number, and the first line of its model.
    number: ClassVar[int]
    title: ClassVar[str]
    #: The measure to optimise. None is NDCG over the whole list.
    metric: str | None = "NDCG@10"

    def __post_init__(self) -> None:
        valid = self.metric is None or bool(_METRIC.fullmatch(self.metric))
        self.check("metric", valid, "MAP, NDCG@k, DCG@k, P@k, RR@k, BEST@k or ERR@k")
        for field in self._java_fields():
            value = getattr(self, field.name)
            least = field.metadata["least"]
            if least is None:
                self.check(field.name, value > 0, "above 0")
            else:
                self.check(field.name, value >= least, f"at least {least}")

    def _java_fields(self) -> list[dataclasses.Field[Any]]:
        return [field for field in dataclasses.fields(self) if field.metadata]

    @classmethod
    def missing(cls) -> str | None:
        from mltc_toolkit.learners.java.installation import ranklib_missing

        return ranklib_missing()

    @classmethod
    def recognises(cls, text: str) -> bool:
        return title_of(text) == cls.title.lower()

    def train(self, table: FeatureTable, validation: FeatureTable | None = None) -> None:
        from mltc_toolkit.learners.java.ranklib import train_model

        metric = self.metric or f"NDCG@{table.sizes.max()}"
        flags = ["-ranker", self.number, "-metric2t", metric.upper()]
        flags += ["-thread", self.settings.cores]
        fields = {each.metadata["field"]: getattr(self, each.name) for each in self._java_fields()}
        table = self._unsorted(table)
        if validation is not None:
            validation = self._unsorted(validation)
        text = train_model(flags, fields, table, validation)
        try:
            self.loads(text)
        except ValueError as error:
            raise MltcError(f"RankLib learned nothing of use from these rows: {error}.") from error

    def _unsorted(self, table: FeatureTable) -> FeatureTable:
        """RankLib breaks ties by row order: with the best rows first, a constant looks perfect."""
        documents = table.rows
        grade_rises = np.diff(table.grades) > 0
        is_same_document = np.diff(documents) == 0
        if (grade_rises & is_same_document).any():
            return table
        log.info(
            "The rows are sorted by grade, which would mislead RankLib. It gets them shuffled."
        )
        random_keys = np.random.default_rng(self.settings.seed).random(len(documents))
        rows = np.lexsort((random_keys, documents))
        return replace(
            table, labels=table.labels[rows], grades=table.grades[rows], values=table.values[rows]
        )

    def score(self, table: FeatureTable) -> np.ndarray:
        from mltc_toolkit.learners.java.ranklib import score_rows

        return score_rows(self.model, table) if len(table.values) else np.empty(0)

    def dumps(self) -> str:
        return self.model

    def loads(self, text: str) -> None:
        if "NaN" in body_of(text):
            raise ValueError("the model holds NaN")
        self.model: str = text


class RankLibLinear(LinearRanker, RankLib):
    """Scores without Java."""

    def train(self, table: FeatureTable, validation: FeatureTable | None = None) -> None:
        super().train(table, validation)
        # RankLib's model ends at the last feature that it uses.
        unused = table.values.shape[1] - len(self.coefficients)
        self.coefficients = np.pad(self.coefficients, (0, unused))


class RankLibRegression(RankLibLinear):
    """The Lemur Project's builds fit the intercept in the last feature's place, and misplace it.

    So RankLib gets one more feature, which is 0. That suits the builds without the fault too.
    """

    def train(self, table: FeatureTable, validation: FeatureTable | None = None) -> None:
        values = np.pad(table.values, ((0, 0), (0, 1)))
        names = [*table.feature_names, "spare"]
        super().train(replace(table, values=values, feature_names=names))
        self.coefficients = self.coefficients[:-1]
        residuals = np.maximum(table.grades, 0) - weighted_sums(table.values, self.coefficients)
        self.intercept = float(residuals.mean())


class RankLibNetwork(RankLib):
    """Scores in Java."""

    def loads(self, text: str) -> None:
        """RankLib would silently give random weights to the neurons that a file lacks."""
        super().loads(text)
        features, layers, *rest = filter(str.strip, body_of(text).split("\n"))
        layer_sizes = rest[: int(layers)]
        neurons = rest[int(layers) :]
        inputs = len(features.split()) + 1  # with the bias
        if len(neurons) != inputs + sum(map(int, layer_sizes)):
            raise ValueError("some of its neurons are missing")


class RankLibTrees(RankLib):
    """Scores without Java."""

    def loads(self, text: str) -> None:
        super().loads(text)
        self._ensembles = parse_ensembles(text)

    def score(self, table: FeatureTable) -> np.ndarray:
        from mltc_toolkit.learners.rankers.kernels import ensemble_scores

        width = max(ensemble.columns.max() for ensemble in self._ensembles) + 1
        values = np.ascontiguousarray(padded(table.values, width), np.float32)
        total = np.zeros(len(values))
        for ensemble in self._ensembles:
            total += ensemble_scores(values, *ensemble)
        return total / len(self._ensembles)
