"""What Python callers may pass as documents and labels."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest

from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.errors import MltcError
from mltc_toolkit.methods.base import Method
from mltc_toolkit.registry import registry

Texts = Iterable[str | Document]
Labels = Iterable[Iterable[str]]


def as_documents(texts: Texts, labels: Labels | None = None, first: int = 1) -> Iterator[Document]:
    """A text without an id gets its number, counted from `first`."""
    if isinstance(texts, str | Document):
        raise MltcError("Pass a list of texts or documents, even for a single one.")
    for number, (text, own) in enumerate(
        zip_longest(texts, () if labels is None else labels), first
    ):
        if labels is not None and (text is None or own is None):
            raise MltcError("There must be one list of labels for each text.")
        if not isinstance(text, str | Document):
            raise MltcError(f"A document is a text or a Document, not a {type(text).__name__}.")
        document = Document(id="", text=text) if isinstance(text, str) else text
        if own is not None:
            document = replace(document, labels=_label_ids(own))
        yield document if document.id else replace(document, id=str(number))


def _label_ids(labels: Iterable[str]) -> tuple[str, ...]:
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise MltcError(f"Each text takes a list of labels: write [{labels!r}], not {labels!r}.")
    given = [str(label) for label in labels]
    if len(given) > 2 and set(given) <= {"0", "1", "0.0", "1.0", "False", "True"}:
        raise MltcError("Labels are lists of ids, not rows of zeros and ones.")
    return tuple(dict.fromkeys(given))


def check_kind(documents: Corpus, method: Method) -> None:
    if not method.takes_features and any(d.features is not None for d in documents):
        able = [
            name for name, other in registry.components("method").items() if other.takes_features
        ]
        raise MltcError(
            f"The method '{method.name}' needs text, and these documents are ready-made features. "
            f"These methods take them: {', '.join(able)}."
        )
