"""A corpus whose texts lie on disk, so that `fit` never holds them all."""

import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, repeat
from typing import Any, Self, overload

import numpy as np

from mltc_toolkit.core.algebra.groups import offsets_of
from mltc_toolkit.core.corpus import Corpus, Document, batched, with_fields
from mltc_toolkit.core.errors import MltcError

_DOCUMENTS_IN_SHARD = 1024
_NO_METADATA: dict[str, str] = {}


class _Shards:
    """Texts in a nameless temporary file, which goes with the process however that ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="mltc-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._reading = threading.Lock()
        self._offsets: list[np.ndarray] = []
        #: Each text's number of characters.
        self.lengths = array("q")

    def append(self, texts: list[str]) -> None:
        self.lengths.extend(map(len, texts))
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        self._offsets.append(self._file.tell() + offsets_of(list(map(len, encoded))))
        self._file.writelines(encoded)
        self._file.flush()

    def read(self, shard: int, first: int = 0, stop: int = _DOCUMENTS_IN_SHARD) -> list[str]:
        offsets = self._offsets[shard][first : stop + 1]
        with self._reading:
            self._file.seek(offsets[0])
            content = memoryview(self._file.read(offsets[-1] - offsets[0]))
        spans = pairwise((offsets - offsets[0]).tolist())
        return [str(content[start:end], errors="surrogatepass") for start, end in spans]


@dataclass(frozen=True, eq=False)
class ShardedCorpus(Sequence[Document]):
    """A `Corpus` that fetches a document's text when the document is asked for."""

    #: The documents without their texts.
    records: Sequence[Document]
    _shards: _Shards
    #: Where each one's text is among all those of the shards, in rising order.
    _places: Sequence[int]

    @classmethod
    def read(cls, documents: Iterable[Document]) -> Self:
        records: list[Document] = []
        known: dict[str, str] = {}
        try:
            shards = _Shards()
            for batch in batched(documents, _DOCUMENTS_IN_SHARD):
                shards.append([document.text for document in batch])
                records += _records(batch, known)
        except OSError as error:
            raise MltcError(
                f"The texts cannot be written to a temporary file: {error.strerror or error}. "
                "Set TMPDIR to a folder with room for them."
            ) from error
        return cls(records, shards, range(len(records)))

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[Document]:
        placed = zip(self._places, self.records, strict=True)
        for shard, pairs in groupby(placed, lambda pair: pair[0] // _DOCUMENTS_IN_SHARD):
            texts = self._shards.read(shard)
            places, records = zip(*pairs, strict=True)
            yield from with_fields(records, text=(texts[at % _DOCUMENTS_IN_SHARD] for at in places))

    @overload
    def __getitem__(self, index: int) -> Document: ...

    @overload
    def __getitem__(self, index: slice) -> list[Document]: ...

    def __getitem__(self, index: int | slice) -> Document | list[Document]:
        rows = range(len(self))[index]
        if isinstance(rows, range):
            return [self[row] for row in rows]
        shard, row = divmod(self._places[rows], _DOCUMENTS_IN_SHARD)
        (text,) = self._shards.read(shard, row, row + 1)
        return replace(self.records[rows], text=text)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def _records(documents: Corpus, known: dict[str, str]) -> list[Document]:
    """Without their texts, and with one copy of what many documents have."""
    shared = known.setdefault
    return with_fields(
        documents,
        text=repeat(""),
        labels=(tuple(map(shared, each.labels, each.labels)) for each in documents),
        date=(shared(each.date, each.date) for each in documents),
        metadata=(each.metadata or _NO_METADATA for each in documents),
    )


def records_of(corpus: Corpus) -> Corpus:
    """The documents, for work that needs none of their texts."""
    return corpus.records if isinstance(corpus, ShardedCorpus) else corpus


def lengths_of(corpus: Corpus) -> np.ndarray:
    """The characters in each document's title and text. No text is fetched from the disk."""
    records = records_of(corpus)
    lengths = np.array([len(record.title) + len(record.text) for record in records], np.int64)
    if isinstance(corpus, ShardedCorpus):
        lengths += np.array(corpus._shards.lengths, np.int64)[np.array(corpus._places, np.int64)]
    return lengths


def subset(corpus: Corpus, rows: np.ndarray) -> Corpus:
    """The documents at some rising positions. Texts that are on disk stay there."""
    records = [records_of(corpus)[row] for row in rows.tolist()]
    if not isinstance(corpus, ShardedCorpus):
        return records
    return ShardedCorpus(records, corpus._shards, [corpus._places[row] for row in rows.tolist()])
