"""Labels each passage of a text with a model of short documents, and pools the results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, offsets_of, position_in_group
from mltc_toolkit.core.algebra.matrices import csr, stacked, with_values
from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.resource import R
from mltc_toolkit.text.passages import passages
from mltc_toolkit.training.batch import Batch

#: The n-th passage weighs n to this power: a text names its topics early.
_DECAY = -0.3
_PASSAGES_AT_ONCE = 1024


@dataclass(frozen=True)
class Reading:
    """A batch's passages. Document i has those from `offsets[i]` to `offsets[i + 1]`."""

    #: As the model was shown them.
    documents: Corpus
    passages: Corpus
    offsets: np.ndarray
    #: Passages by labels, and documents by labels: probabilities.
    by_passage: sparse.csr_array
    by_document: sparse.csr_array

    def weights(self) -> sparse.csr_array:
        """Documents by passages. Each row adds up to 1."""
        weights = (1.0 + position_in_group(self.offsets)) ** _DECAY
        rows = group_of(self.offsets)
        weights /= np.bincount(rows, weights)[rows]
        count = len(self.passages)
        return csr(self.offsets, np.arange(count), weights.astype(np.float32), count)

    def pooled(self, power: float) -> sparse.csr_array:
        """Documents by labels: a weighted mean of the passages' probabilities to some power."""
        return self.weights() @ with_values(self.by_passage, self.by_passage.data**power)


@dataclass(frozen=True, eq=False)
class PassageReader:
    #: The model of short documents: documents by labels, and its reasons.
    probabilities: Callable[[Corpus], sparse.csr_array]
    explain: Callable[[Document, Sequence[str]], list[Explanation]]
    #: What it has learned so far.
    extractor: Callable[[], Extractor]
    #: How well it ranks held-out documents.
    rp_at_5: float
    #: A passage has at least this many characters, as that model's documents usually do.
    length: int
    #: Titles that it must not be shown, since it has learned their labels.
    hidden_titles: frozenset[str] = frozenset()

    def read(self, batch: Batch) -> Reading:
        return batch.shared(PassageReader, lambda: self._read(batch))

    def popularity(self) -> np.ndarray:
        return self.extractor().training.popularity

    def resource(self, kind: type[R]) -> R | None:
        found = self.extractor().components.resources.get(kind.name)
        return found if isinstance(found, kind) else None

    def _read(self, batch: Batch) -> Reading:
        documents = [
            replace(document, title="") if document.title in self.hidden_titles else document
            for document in batch.documents
        ]
        cut = [
            [replace(document, title="", text=text) for text in self._passages(document)]
            for document in documents
        ]
        found = [passage for document in cut for passage in document]
        width = len(batch.training.thesaurus)
        return Reading(
            documents=documents,
            passages=found,
            offsets=offsets_of(list(map(len, cut))),
            by_passage=self._probabilities(found, width),
            by_document=self._probabilities(documents, width),
        )

    def _passages(self, document: Document) -> list[str]:
        title = [document.title] if document.title else []
        return [*title, *passages(document.text, self.length)]

    def _probabilities(self, documents: Corpus, width: int) -> sparse.csr_array:
        return stacked(map(self.probabilities, batched(documents, _PASSAGES_AT_ONCE)), width)
