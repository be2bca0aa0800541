"""The feature plugin kind."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.evidence.resource import Learner
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet


class Feature(Learner):
    """Evidence about (document, label) pairs. Only `score` is required."""

    #: The names of its columns, if it has several. They appear as `name:column`.
    columns: ClassVar[tuple[str, ...]] = ()
    #: The features whose values it takes from `batch.values`.
    reads: ClassVar[tuple[str, ...]] = ()
    #: A column of log-odds that hold without training. They join `stack`'s fixed formula, which
    #: is the whole model where no document is labelled.
    log_odds_column: ClassVar[str | None] = None

    def score(self, batch: Batch) -> ArrayLike:
        """A finite value for each pair in `batch.rows` and `batch.labels`, or a row of them.

        Batches run on several threads at once, and a document's values must not depend on the
        other documents in its batch.
        """
        raise NotImplementedError

    def suits(self, training: TrainingSet) -> bool:
        """Whether the corpus gives it anything to go on. The set `auto` asks that before `fit`."""
        return True

    def explain(self, batch: Batch, label: int) -> Explanation:
        """The words and documents that speak for a label, in a batch of one document."""
        return Explanation()

    @property
    def column_names(self) -> list[str]:
        return [f"{self.name}:{column}" for column in self.columns] or [self.name]

    def by_column(self, values: Mapping[str, ArrayLike]) -> np.ndarray:
        """What `score` returns, from each column's values by its name."""
        return np.array([values[column] for column in self.columns], np.float32).T
