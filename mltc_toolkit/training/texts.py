"""The texts that are at hand while a model learns, and what one pass over them finds."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from scipy import sparse

from mltc_toolkit.core.algebra.matrices import Stacking
from mltc_toolkit.core.corpus import Corpus, batched
from mltc_toolkit.core.parallel import map_batches
from mltc_toolkit.core.progress import progress
from mltc_toolkit.text.analysed import AnalysedDocuments, Memo
from mltc_toolkit.text.counts import Joining, TermCounts
from mltc_toolkit.text.tokenizer import Tokenizer
from mltc_toolkit.training.shards import lengths_of

#: Gives each of some documents a row, from that document alone. It must pickle and hash.
Annotator = Callable[[AnalysedDocuments], sparse.csr_array]
#: A pass takes batches of about this many characters, within these numbers of documents.
_CHARACTERS_AT_ONCE = 1_000_000
_FEWEST_AT_ONCE = 512
_MOST_AT_ONCE = 8192


class Field(NamedTuple):
    """A document representation whose terms are counted."""

    representation: str
    #: Whether pairs of adjacent terms count as terms too.
    bigrams: bool = False
    #: Whether `fit` keeps the terms of only one document, which are most of the bigrams.
    singletons: bool = True


TEXT = Field("text")


class Texts(Memo):
    """Documents, with their term counts and annotations. All folds of a corpus share one.

    Each result is computed once. What `scan` is given costs one pass over the texts together;
    anything else costs a pass of its own when it is first asked for.
    """

    def __init__(self, documents: Corpus, tokenizer: Tokenizer) -> None:
        self.documents = documents
        self.tokenizer = tokenizer
        self.counts: dict[Field, TermCounts] = {}
        self._annotations: dict[Annotator, sparse.csr_array] = {}

    def __len__(self) -> int:
        return len(self.documents)

    @cached_property
    def characters(self) -> int:
        return int(lengths_of(self.documents).sum())

    @property
    def batch_size(self) -> int:
        size = _CHARACTERS_AT_ONCE * len(self) // max(1, self.characters)
        return min(max(size, _FEWEST_AT_ONCE), _MOST_AT_ONCE)

    def field(self, field: Field) -> TermCounts:
        self.scan(fields=[field])
        return self.counts[field]

    def annotation(self, annotator: Annotator) -> sparse.csr_array:
        self.scan(annotators=[annotator])
        return self._annotations[annotator]

    def scan(self, fields: Iterable[Field] = (), annotators: Iterable[Annotator] = ()) -> None:
        """Count the fields and run the annotators that are not there yet."""
        joinings = {
            field: Joining(TermCounts(bigrams=field.bigrams))
            for field in fields
            if field not in self.counts
        }
        blocks = {each: Stacking() for each in annotators if each not in self._annotations}
        if not joinings and not blocks:
            return
        task = _Scan(self.tokenizer, list(joinings), list(blocks))
        # The empty batch gives each annotation its width, should there be no documents.
        batches = chain([[]], batched(self.documents, self.batch_size))
        with progress("Counting terms", len(self)) as advance:
            for size, counts, annotations in map_batches(task, batches, self.tokenizer.settings):
                for field, part in zip(joinings, counts, strict=True):
                    joinings[field].add(part)
                for annotator, block in zip(blocks, annotations, strict=True):
                    blocks[annotator].add(block)
                advance(size)
        for field in task.fields:
            joined = joinings.pop(field).finish()
            self.counts[field] = joined if field.singletons else joined.shared_terms()
        for annotator, block in zip(blocks, annotations, strict=True):
            self._annotations[annotator] = blocks[annotator].finish(block.shape[1])


@dataclass(frozen=True)
class _Scan:
    """The work on one batch of documents, which are split into terms only once."""

    tokenizer: Tokenizer
    fields: Collection[Field]
    annotators: Collection[Annotator]

    def __call__(self, documents: Corpus) -> tuple[int, list[TermCounts], list[sparse.csr_array]]:
        analysed = AnalysedDocuments(documents, self.tokenizer)
        counts = [
            TermCounts.of(analysed.tokens(field.representation), field.bigrams).compact()
            for field in self.fields
        ]
        annotations = [annotate(analysed) for annotate in self.annotators]
        return len(documents), counts, annotations
