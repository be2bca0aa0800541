"""The training documents' terms: all that a model keeps of their texts."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import stacked
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, batched
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import progress
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import Joining, TermCounts
from mltc_toolkit.text.tokenizer import Tokenizer

#: Gives each of some documents a row, from that document alone. It must pickle.
Annotator = Callable[[AnalysedDocuments], sparse.csr_array]
_DOCUMENTS_AT_ONCE = 512


class Field(NamedTuple):
    """A document representation whose terms are counted."""

    representation: str
    #: Whether pairs of adjacent terms count as terms too.
    bigrams: bool = False
    #: Whether `fit` keeps the terms of only one document, which are most of the bigrams.
    singletons: bool = True


TEXT = Field("text")


def texts_are_gone() -> MltcError:
    return MltcError(
        "A feature asks for the training documents, which a model does not keep. Run fit again, "
        "or give the feature `save`, `load` and `update` methods."
    )


@dataclass(frozen=True)
class _Scan:
    """The work on one batch of documents, which are split into terms only once."""

    tokenizer: Tokenizer
    fields: Collection[Field]
    annotators: Collection[Annotator]

    def __call__(self, documents: Corpus) -> tuple[list[TermCounts], list[sparse.csr_array]]:
        analysed = AnalysedDocuments(documents, self.tokenizer)
        counts = [
            TermCounts.of(analysed.tokens(field.representation), field.bigrams).compact()
            for field in self.fields
        ]
        return counts, [annotate(analysed) for annotate in self.annotators]


class TermIndex:
    """A row for each document, which all views of a training set share.

    It has the texts of its last rows: all of them in `fit`, the added ones in `update`, and none
    in a loaded model. What is declared to `scan` costs one pass over them together; anything else
    is made on first use, in a pass of its own.
    """

    def __init__(self, tokenizer: Tokenizer, documents: Corpus, earlier_rows: int = 0) -> None:
        self.tokenizer, self.documents, self._earlier_rows = tokenizer, documents, earlier_rows
        self._fields: dict[Field, TermCounts] = {}
        self._annotations: dict[Hashable, sparse.csr_array] = {}

    def __len__(self) -> int:
        return self._earlier_rows + len(self.documents)

    @property
    def has_all_texts(self) -> bool:
        return not self._earlier_rows

    def scan(self, fields: Iterable[Field], annotators: Mapping[Hashable, Annotator]) -> None:
        """Count the fields and run the annotators that are not there yet."""
        new = [field for field in dict.fromkeys(fields) if field not in self._fields]
        if new and not self.has_all_texts:
            raise texts_are_gone()
        unknown = {key: own for key, own in annotators.items() if key not in self._annotations}
        if new or unknown:
            self._scan({field: TermCounts(bigrams=field.bigrams) for field in new}, unknown)
        for field in new:
            if not field.singletons:
                self._fields[field] = self._fields[field].shared_terms()

    def field(self, field: Field) -> TermCounts:
        if field not in self._fields:
            self.scan([field], {})
        return self._fields[field]

    def annotation(self, key: Hashable, annotator: Annotator) -> sparse.csr_array:
        """A row for each document whose text is here."""
        self.scan([], {key: annotator})
        return self._annotations[key]

    def updated(self, kept: np.ndarray, added: Corpus) -> Self:
        """The same fields, for the rows at `kept` and then the added documents."""
        new, keeps_all = type(self)(self.tokenizer, added, len(kept)), len(kept) == len(self)
        new._fields = {
            field: counts if keeps_all else counts.take(kept)
            for field, counts in self._fields.items()
        }
        if added:
            new._scan(dict(new._fields), {})
        return new

    def release_texts(self) -> None:
        self._earlier_rows, self.documents, self._annotations = len(self), [], {}

    def __getstate__(self) -> dict[str, Any]:
        """Workers get the counts, not the texts."""
        return vars(self) | {"documents": [], "_earlier_rows": len(self), "_annotations": {}}

    def save(self) -> list[State]:
        return [
            {"representation": field.representation, "singletons": field.singletons, **own.save()}
            for field, own in self._fields.items()
        ]

    @classmethod
    def load(cls, states: list[State], tokenizer: Tokenizer, rows: int) -> Self:
        loaded = cls(tokenizer, [], rows)
        for state in states:
            field = Field(state["representation"], state["bigrams"], state["singletons"])
            loaded._fields[field] = TermCounts.load(state)
        return loaded

    def _scan(
        self, earlier: Mapping[Field, TermCounts], annotators: Mapping[Hashable, Annotator]
    ) -> None:
        task = _Scan(self.tokenizer, list(earlier), list(annotators.values()))
        joinings = [Joining(counts) for counts in earlier.values()]
        blocks: list[list[sparse.csr_array]] = [[] for _ in annotators]
        # The empty batch gives each annotation its width, should there be no documents.
        batches = chain([[]], batched(self.documents, _DOCUMENTS_AT_ONCE))
        with progress("Counting terms", len(self.documents)) as advance:
            for counts, annotations in map_batches(task, batches, self.tokenizer.settings):
                for joining, part in zip(joinings, counts, strict=True):
                    joining.add(part)
                for own, block in zip(blocks, annotations, strict=True):
                    own.append(block)
                advance((counts[0].counts if counts else annotations[0]).shape[0])
        for field in earlier:
            self._fields[field] = joinings.pop(0).finish()
        for key, own in zip(annotators, blocks, strict=True):
            self._annotations[key] = stacked(own, own[0].shape[1])
