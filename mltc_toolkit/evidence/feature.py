"""The feature plugin kind."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.evidence.resource import Learner
from mltc_toolkit.training.batch import Batch


class Feature(Learner):
    """Evidence about (document, label) pairs. Only `score` is required."""

    #: The names of its columns, if it has several. They appear as `name:column`.
    columns: ClassVar[tuple[str, ...]] = ()
    #: Whether it means nothing until some document has a label.
    needs_labels: ClassVar[bool] = True
    #: The features whose values it takes from `batch.values`.
    reads: ClassVar[tuple[str, ...]] = ()
    #: Those features themselves, by name. They are fitted before this one.
    inputs: Mapping[str, Any]

    def score(self, batch: Batch) -> ArrayLike:
        """A finite value for each pair in `batch.rows` and `batch.labels`, or a row of them.

        Batches run on several threads at once, and a document's values must not depend on the
        other documents in its batch.
        """
        raise NotImplementedError

    def propose(self, batch: Batch) -> sparse.csr_array | np.ndarray | None:
        """Documents by labels: how much each label deserves to be a candidate, from 0 to about 1.

        The features' proposals are added up, and count as one more retriever.
        """
        return None

    def explain(self, batch: Batch, label: int) -> Explanation:
        """The words and documents that speak for a label, in a batch of one document."""
        return Explanation()

    @property
    def column_names(self) -> list[str]:
        return [f"{self.name}:{column}" for column in self.columns] or [self.name]

    def by_column(self, values: Mapping[str, ArrayLike]) -> np.ndarray:
        """What `score` returns, from each column's values by its name."""
        return np.array([values[column] for column in self.columns], np.float32).T
