"""What Python callers may pass as documents, labels and a thesaurus."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, zip_longest
from os import PathLike

import numpy as np
from scipy import sparse

from mltc_toolkit.core.corpus import Corpus, Document, Numbered
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.errors import MltcError
from mltc_toolkit.formats import read_thesaurus
from mltc_toolkit.methods.base import Method
from mltc_toolkit.registry import registry

Texts = Iterable[str | Document]
Labels = Iterable[Iterable[str]]
Concepts = Thesaurus | str | PathLike[str] | Iterable[str | Concept]

_INDICATORS = (
    "Labels are lists of ids, not rows of zeros and ones. "
    "MultiLabelBinarizer's inverse_transform makes them."
)
_ENDED = object()


def as_documents(texts: Texts, labels: Labels | None = None) -> Iterator[Document]:
    """The arguments are checked at once, and each document when its turn comes."""
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise MltcError("Pass a list of texts or documents, even for a single one.")
    if getattr(texts, "ndim", 1) != 1:
        raise MltcError("Pass one text or Document for each document, not a table or a matrix.")
    if labels is None:
        return map(_document, count(1), texts)
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise MltcError("There must be one list of labels for each text.")
    if _is_indicator_matrix(labels):
        raise MltcError(_INDICATORS)
    return _labelled(texts, labels)


def as_corpus(texts: Texts, labels: Labels | None = None, last_number: int = 0) -> list[Document]:
    """Documents with distinct ids. In an update, those without one follow `last_number`."""
    corpus = list(as_documents(texts, labels))
    if last_number:
        own = (document for document in corpus if not isinstance(document.id, Numbered))
        numbers = count(max(last_number, highest_number(own)) + 1)
        corpus = [
            replace(d, id=Numbered(next(numbers))) if isinstance(d.id, Numbered) else d
            for d in corpus
        ]
    if (repeated := _repeated(document.id for document in corpus)) is not None:
        raise MltcError(f"Two documents have the id '{repeated}'.")
    return corpus


def highest_number(corpus: Iterable[Document]) -> int:
    return max((int(d.id) for d in corpus if d.id.isdecimal() and len(d.id) < 19), default=0)


def as_thesaurus(given: Concepts, settings: Settings) -> Thesaurus:
    if isinstance(given, str | PathLike):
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


def check_kind(documents: Corpus, method: Method) -> None:
    if not method.takes_features and any(d.features is not None for d in documents):
        able = [
            name for name, other in registry.components("method").items() if other.takes_features
        ]
        raise MltcError(
            f"The method '{method.name}' needs text, and these documents are ready-made features. "
            f"These methods take them: {', '.join(able)}."
        )


def _labelled(texts: Texts, labels: Labels) -> Iterator[Document]:
    for number, (text, own) in enumerate(zip_longest(texts, labels, fillvalue=_ENDED), 1):
        if text is _ENDED or own is _ENDED:
            raise MltcError("There must be one list of labels for each text.")
        yield replace(_document(number, text), labels=_label_ids(own))


def _document(number: int, given: object) -> Document:
    """Rows of a table bring numbers for ids, date objects, and None for an empty cell."""
    if isinstance(given, str):
        return Document(id=Numbered(number), text=given)
    if not isinstance(given, Document):
        raise MltcError(f"Document {number} is a {type(given).__name__}, not a text or a Document.")
    title, text = given.title or "", given.text or ""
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
        metadata=given.metadata or {},
        rejected=_label_ids(given.rejected or ()),
    )


def _label_ids(labels: object) -> tuple[str, ...]:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise MltcError(f"Each text takes a list of labels: write [{labels!r}], not {labels!r}.")
    given = [str(label) for label in labels]
    if len(given) > 2 and set(given) <= {"0", "1", "0.0", "1.0", "False", "True"}:
        raise MltcError(_INDICATORS)
    return tuple(dict.fromkeys(given))


def _is_indicator_matrix(labels: object) -> bool:
    if sparse.issparse(labels):
        return True
    shape: tuple[int, ...] = getattr(labels, "shape", ())
    return len(shape) == 2 and shape[1] > 1 and bool(np.isin(np.asarray(labels), (0, 1)).all())


def _repeated(ids: Iterable[str]) -> str | None:
    return next((one for one, times in Counter(ids).items() if times > 1), None)
