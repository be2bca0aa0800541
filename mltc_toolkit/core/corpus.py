"""Documents."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, repeat
from operator import attrgetter
from typing import TypeVar

T = TypeVar("T")


class Numbered(str):
    """The id of a document that came without one: its place in the input, which names no other."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    id: str = ""
    title: str = ""
    text: str = ""
    labels: tuple[str, ...] = ()
    #: ISO 8601, as exact as it is known: "2004", "2004-05" or "2004-05-01". Empty if unknown.
    date: str = ""
    #: Ready-made features by name, for a corpus that has no text. Absent ones are zero.
    features: Mapping[str, float] | None = None
    #: An ISO 639 code. Empty if unknown.
    language: str = ""
    #: Further fields of the record, such as its type, authors or journal.
    metadata: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict, hash=False)
    #: Labels that a person turned down.
    rejected: tuple[str, ...] = ()
    #: True if a person found that no label applies. Else no labels means "not labelled yet".
    none_applies: bool = False
    #: True if its review was left unfinished, so that more labels than its own may apply.
    unfinished: bool = False
    #: From a MARC record: each label with its field there, as `Concept.marc_field` spells that.
    marc_fields: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)

    @property
    def full_text(self) -> str:
        return f"{self.title}\n{self.text}" if self.title else self.text


#: Documents held in memory. Commands that stream take any iterable of documents instead.
Corpus = Sequence[Document]


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def with_fields(documents: Corpus, **columns: Iterable[object]) -> list[Document]:
    """`dataclasses.replace` for each document, a field at a time, which is four times as fast."""
    documents = list(documents)
    copies = list(map(object.__new__, repeat(Document, len(documents))))
    for name in Document.__slots__:
        values = columns[name] if name in columns else map(attrgetter(name), documents)
        deque(map(getattr(Document, name).__set__, copies, values), maxlen=0)
    return copies


def without_gold(documents: Corpus) -> Corpus:
    """What a method or a feature may see of the documents that it labels."""
    if not any(document.labels or document.rejected for document in documents):
        return documents
    return with_fields(documents, labels=repeat(()), rejected=repeat(()))
