"""Documents whose candidate labels are being scored."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.algebra.products import pick
from mltc_toolkit.core.corpus import Corpus, without_gold
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.text.analysed import AnalysedDocuments, Memo
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.texts import Field

if TYPE_CHECKING:
    from mltc_toolkit.evidence.feature import Feature


class Batch(AnalysedDocuments):
    """Pair i is `documents[rows[i]]` with the concept at `labels[i]` in `training.thesaurus`.

    Document j's pairs are `offsets[j]:offsets[j + 1]`. While retrievers search, there are none.
    """

    def __init__(
        self, documents: Corpus, training: TrainingSet, features: Mapping[str, "Feature"]
    ) -> None:
        super().__init__(without_gold(documents), training.tokenizer)
        #: The labelled documents, under both of their names.
        self.training = self.profiles = training
        self.features = features
        self.set_pairs(np.zeros(len(documents) + 1, np.int64), np.empty(0, np.int64))

    def set_pairs(self, offsets: np.ndarray, labels: np.ndarray) -> None:
        self.offsets = offsets.astype(np.int64)
        self.labels = labels.astype(np.int64)
        self.rows = group_of(self.offsets)
        #: `shared`, for what depends on the pairs.
        self.shared_by_pairs = Memo().shared

    def values(self, feature: str) -> np.ndarray:
        """A feature's unscaled values: a row for each pair, and a column for each of its own."""
        return self.shared_by_pairs((Batch, feature), lambda: self._score(self.features[feature]))

    def column(self, feature: str, column: str) -> np.ndarray:
        """One of the columns of `values`, by its name."""
        return self.values(feature)[:, self.features[feature].columns.index(column)]

    def vectors(self, representation: str | Field, bigrams: bool = False) -> sparse.csr_array:
        """The documents' TF-IDF vectors, over the terms of `training.field`."""
        field = representation
        if isinstance(field, str):
            field = Field(field, bigrams)
        counts = self.training.field(field)
        return self.shared(
            (Field, field), lambda: counts.weigh(self.counts(field.representation, counts))
        )

    def pick(self, matrix: sparse.csr_array | np.ndarray) -> np.ndarray:
        """The pairs' cells of a matrix of documents by labels."""
        if isinstance(matrix, np.ndarray):
            return matrix[self.rows, self.labels]
        return pick(matrix, self.rows, self.labels)

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        """The pairs' values as a matrix of documents by labels."""
        return csr(self.offsets, self.labels, values, len(self.training.thesaurus))

    def _score(self, feature: "Feature") -> np.ndarray:
        values = np.asarray(feature.score(self), np.float32)
        shape = (len(self.labels), len(feature.column_names))
        if values.shape != shape and (*values.shape, 1) != shape:
            raise MltcError(
                f"The feature '{feature.name}' gave values of shape {values.shape} for "
                f"{shape[0]} pairs and {shape[1]} columns."
            )
        values = values.reshape(shape)
        if not np.isfinite(values).all():
            document = self.documents[self.rows[np.isfinite(values).all(axis=1).argmin()]]
            raise MltcError(
                f"The feature '{feature.name}' gave NaN or infinity for document {document.id}."
            )
        return values
