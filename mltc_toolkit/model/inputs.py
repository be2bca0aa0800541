"""What Python callers may pass as documents, labels and a thesaurus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from itertools import count, pairwise, zip_longest
from os import PathLike
from os.path import exists
from pathlib import Path
from typing import Any, cast

import numpy as np
from scipy import sparse

from mltc_toolkit.core.corpus import Corpus, Document, Numbered
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.progress import progress, tracked
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.formats import holds_concepts, is_data_frame, read_thesaurus
from mltc_toolkit.model.methods.base import Method
from mltc_toolkit.model.targets import IndicatorRows, is_missing, is_scalar, label_id
from mltc_toolkit.training.repeats import without_repeats
from mltc_toolkit.training.shards import ShardedCorpus

#: Texts, `Document`s, rows of a feature matrix, or what `needs_reader`.
Texts = Any
#: A list of ids for each document, one class for each, or an indicator matrix.
Labels = Any
Concepts = Thesaurus | str | PathLike[str] | Iterable[str | Concept]

_INDICATORS = "Labels are lists of ids. Pass rows of zeros and ones as one matrix, of equal rows."
_INDICATOR_VALUES = frozenset({"0", "1", "-1", "False", "True"})
_ENDED = object()


def needs_reader(documents: Texts) -> bool:
    """Whether they are a file, a list of `Path`s, a DataFrame or a Hugging Face `Dataset`."""
    if isinstance(documents, str) and not exists(documents):  # noqa: PTH110 (any text is allowed)
        raise MltcError(
            f"There is no file {documents[:60]!r}. "
            "Pass a list of texts or documents, even for a single one."
        )
    if isinstance(documents, list | tuple):
        return bool(documents) and all(isinstance(each, PathLike) for each in documents)
    return is_data_frame(documents) or isinstance(documents, str | PathLike)


def paths_of(documents: Texts) -> list[Path]:
    """The files and folders that the documents are in, if they are given that way."""
    if is_data_frame(documents) or not needs_reader(documents):
        return []
    return list(map(Path, documents if isinstance(documents, list | tuple) else [documents]))


def file_name(thesaurus: Concepts | None) -> str | None:
    return Path(thesaurus).name if isinstance(thesaurus, str | PathLike) else None


def as_documents(texts: Texts, labels: Labels | None = None) -> Iterator[Document]:
    """The arguments are checked at once, and each document when its turn comes."""
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise MltcError("Pass a list of texts or documents, even for a single one.")
    if getattr(texts, "ndim", 1) != 1:
        texts = _feature_rows(texts)
    if labels is None:
        return map(_document, count(1), texts)
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise MltcError("There must be one list of labels for each text.")
    return _labelled(texts, labels)


def as_corpus(texts: Texts, labels: Labels | None = None, last_number: int = 0) -> list[Document]:
    """Documents with distinct ids. In an update, those without one follow `last_number`."""
    corpus = list(as_documents(texts, labels))
    if last_number:
        with_ids = (document for document in corpus if not isinstance(document.id, Numbered))
        numbers = count(max(last_number, highest_number(with_ids)) + 1)
        corpus = [
            replace(d, id=Numbered(next(numbers))) if isinstance(d.id, Numbered) else d
            for d in corpus
        ]
    return list(without_repeats(corpus))


def as_shards(texts: Texts, labels: Labels | None = None) -> ShardedCorpus:
    """`as_corpus` for `fit`, which reads its documents once and keeps their texts on disk."""
    documents = as_documents(texts, labels)
    corpus = ShardedCorpus.read(tracked(documents, "Reading documents", known_count(texts)))
    return cast(ShardedCorpus, without_repeats(corpus))


def known_count(texts: Texts) -> int | None:
    """The number of documents, if it can be told without reading them."""
    return len(texts) if isinstance(texts, Sized) and getattr(texts, "ndim", 1) == 1 else None


def highest_number(corpus: Iterable[Document]) -> int:
    return max((int(d.id) for d in corpus if d.id.isdecimal() and len(d.id) < 19), default=0)


def as_thesaurus(given: Concepts, settings: Settings) -> Thesaurus:
    if isinstance(given, str | PathLike) or holds_concepts(given):
        with progress("Reading the thesaurus"):
            return read_thesaurus(given, settings)
    if not isinstance(given, Iterable):
        raise MltcError("A thesaurus is a file's name, or a list of names or of Concepts.")
    if not isinstance(given, Thesaurus):
        concepts = (c if isinstance(c, Concept) else Concept(id=str(c)) for c in given)
        given = Thesaurus.from_concepts(concepts)
    if not len(given):
        raise MltcError("The thesaurus has no concepts.")
    if (repeated := _repeated(given.uris)) is not None:
        raise MltcError(f"Two concepts have the id '{repeated}'.")
    return given


def check_has_text(documents: Corpus, method: Method) -> None:
    if not method.takes_features and any(d.features is not None for d in documents):
        able = [
            name for name, other in registry.components("method").items() if other.takes_features
        ]
        raise MltcError(
            f"The method '{method.name}' needs text, and these documents are ready-made features. "
            f"These methods take them: {', '.join(able)}."
        )


def _labelled(texts: Texts, labels: Labels) -> Iterator[Document]:
    is_matrix = isinstance(labels, IndicatorRows)
    if getattr(labels, "ndim", 1) == 2:  # iterating a DataFrame would give its columns' names
        labels = np.asarray(labels, object)
    for number, (text, given) in enumerate(zip_longest(texts, labels, fillvalue=_ENDED), 1):
        if text is _ENDED or given is _ENDED:
            raise MltcError("There must be one list of labels for each text.")
        ids = _label_ids([given] if is_scalar(given) else given)
        yield replace(_document(number, text), labels=ids, none_applies=is_matrix and not ids)


def _document(number: int, given: object) -> Document:
    """Rows of a table bring numbers for ids, date objects, and None for an empty cell."""
    if isinstance(given, str):
        return Document(id=Numbered(number), text=given)
    if not isinstance(given, Document):
        raise MltcError(f"Document {number} is a {type(given).__name__}, not a text or a Document.")
    if _is_in_order(given):
        return given
    title = given.title or ""
    text = given.text or ""
    if not (isinstance(title, str) and isinstance(text, str)):
        raise MltcError(f"The title or text of document {given.id or number} is not a string.")
    identifier = given.id if isinstance(given.id, str | None) else str(given.id)
    return replace(
        given,
        id=identifier or Numbered(number),
        title=title,
        text=text,
        labels=_label_ids(given.labels),
        date=str(given.date or ""),
        language=given.language or "",
        metadata={
            key: _metadata_value(value)
            for key, value in (given.metadata or {}).items()
            if value is not None
        },
        rejected=_label_ids(given.rejected or ()),
    )


def _is_in_order(document: Document) -> bool:
    """Whether it has the types that it should, as nearly all that come from files have."""
    labels = document.labels
    texts = document.id, document.title, document.text, document.date, document.language
    return (
        type(labels) is tuple
        and type(document.metadata) is dict
        and {*map(type, (*texts, *labels, *document.metadata.values()))} == {str}
        and bool(document.id)
        and document.rejected == ()
        and len({"", *labels}) > len(labels)
        and _INDICATOR_VALUES.isdisjoint(labels)
    )


def _metadata_value(value: object) -> str | tuple[str, ...]:
    return tuple(map(str, value)) if isinstance(value, list | tuple | set) else str(value)


def _label_ids(labels: Any) -> tuple[str, ...]:
    if is_scalar(labels):
        raise MltcError(f"Each text takes a list of labels: write [{labels!r}], not {labels!r}.")
    given = [label_id(label) for label in labels if not is_missing(label)]
    if len(given) > 2 and set(given) <= _INDICATOR_VALUES:
        raise MltcError(_INDICATORS)
    return tuple(dict.fromkeys(given))


def _feature_rows(matrix: Any) -> Iterator[Document]:
    """What a vectorizer earlier in a pipeline has made. Features are named by their columns."""
    if matrix.ndim != 2 or not np.issubdtype(matrix.dtype, np.number):
        raise MltcError("Pass one text or Document for each document, not a table of them.")
    rows = sparse.csr_array(matrix, dtype=float)
    names = list(map(str, rows.indices.tolist()))
    values = rows.data.tolist()
    return (
        Document(features=dict(zip(names[start:end], values[start:end], strict=True)))
        for start, end in pairwise(rows.indptr.tolist())
    )


def _repeated(ids: Iterable[str]) -> str | None:
    return next((one for one, times in Counter(ids).items() if times > 1), None)
