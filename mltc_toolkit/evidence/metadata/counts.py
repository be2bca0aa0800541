"""Which labels go with each value of the documents' metadata."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.evidence.resource import Resource
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.tokenizer import hashes
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.shards import records_of


@dataclass
class MetadataCounts(Resource):
    """Counts the labels of each type, author, journal or other value of the named fields."""

    name = "metadata"

    #: Keys of the documents' `metadata`, separated by commas. `fit --metadata` sets it.
    keys: str = ""

    @property
    def named(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, self.keys.split(",")))))

    def fit(self, training: TrainingSet) -> None:
        records = records_of(training.documents)
        #: For each key, training rows by values.
        self._values = {key: TermCounts.of(_values_of(records, key)) for key in self.named}
        corpus = records_of(training.texts.documents)  # a fold may lack what the others have
        for key in self.named:
            if records and not any(key in record.metadata for record in corpus):
                others = ", ".join(sorted({name for record in corpus for name in record.metadata}))
                raise MltcError(f"No document has the metadata '{key}', only: {others or 'none'}.")
        self._count(training)

    def update(self, training: TrainingSet) -> None:
        self._values = {
            key: values.take(training.kept).extended(_values_of(training.added.documents, key))
            for key, values in self._values.items()
        }
        self._count(training)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        if self.named:
            super().summarise(training, summary)

    def save(self) -> State:
        return {key: values.save() for key, values in self._values.items()}

    def load(self, state: State, training: TrainingSet) -> None:
        self._values = {key: TermCounts.load(state[key]) for key in self.named}
        self._count(training)

    def values(self, batch: Batch, key: str) -> sparse.csr_array:
        """Documents by the key's known values: 1 where a document has the value."""
        return batch.shared(
            (MetadataCounts, self.name, key),
            lambda: self._values[key].count(_values_of(batch.documents, key)).sign(),
        )

    def _count(self, training: TrainingSet) -> None:
        #: For each key and value, its number of documents, and the share of them with each label.
        self.documents: dict[str, np.ndarray] = {}
        self.shares: dict[str, sparse.csr_array] = {}
        for key, values in self._values.items():
            by_value = sparse.csr_array(values.counts.T > 0, dtype="f4")
            self.documents[key] = documents = np.diff(by_value.indptr)
            together = by_value @ training.assigned
            totals = np.repeat(documents + 1, np.diff(together.indptr))  # one document is no proof
            self.shares[key] = with_values(together, (together.data / totals).astype(np.float32))


def _values_of(documents: Corpus, key: str) -> Tokens:
    """Each value is one term, whatever its case and spacing."""
    found: list[Sequence[str]] = []
    for document in documents:
        value = document.metadata.get(key, ())
        values = [value] if isinstance(value, str) else value
        found.append([" ".join(each.casefold().split()) for each in values if each.strip()])
    terms = hashes(value for values in found for value in values)
    return Tokens(terms, offsets_of(list(map(len, found))))
