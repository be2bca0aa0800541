"""The representation plugin kind: what text stands for a document, and for a label."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

from scipy import sparse

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.lemmas import lemma_languages, lemmatized

if TYPE_CHECKING:
    from mltc_toolkit.training.set import TrainingSet


class Representation(Component):
    """Subclass `DocumentRepresentation` or `LabelRepresentation`."""


class DocumentRepresentation(Representation):
    #: Whether it is a few words, for which scorers smooth less.
    short: ClassVar[bool] = False

    def text(self, document: Document) -> str:
        raise NotImplementedError


class LabelRepresentation(Representation):
    def texts(self, thesaurus: Thesaurus) -> Iterable[str]:
        """One text for each concept."""
        raise NotImplementedError

    def counts(self, profiles: "TrainingSet") -> TermCounts:
        """A row for each concept. Override this, not `texts`, to build on labelled documents."""
        return TermCounts().extended(profiles.tokenizer(self.texts(profiles.thesaurus)))


class Title(DocumentRepresentation):
    """The document's title."""

    name = "title"
    short = True

    def text(self, document: Document) -> str:
        return document.title


class Text(DocumentRepresentation):
    """The document's title and text."""

    name = "text"

    def text(self, document: Document) -> str:
        return document.full_text


class Heading(DocumentRepresentation):
    """The document's title or, if it has none, the start of its text."""

    name = "heading"
    short = True

    def text(self, document: Document) -> str:
        if document.title:
            return document.title
        start = _start(document.text.lstrip(), 400)
        line_end = start.find("\n", 30)
        return start if line_end < 0 else start[:line_end]


class Opening(DocumentRepresentation):
    """The first 1,500 characters of the document's title and text."""

    name = "opening"

    def text(self, document: Document) -> str:
        return _start(document.full_text, 1500)


class Lemmas(DocumentRepresentation):
    """The dictionary forms of the words of the document's title and text."""

    name = "lemmas"

    def text(self, document: Document) -> str:
        return lemmatized(document.full_text, lemma_languages(self.settings))


def _start(text: str, length: int) -> str:
    """At most `length` characters, ending with a whole word if the script has spaces."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", length - 30, length + 1)
    return text[: length if space < 0 else space]


class _OfDocuments(LabelRepresentation):
    summed: ClassVar[str]

    def counts(self, profiles: "TrainingSet") -> TermCounts:
        field = profiles.field(self.summed)
        return TermCounts(field.vocabulary, sparse.csr_array(profiles.by_label @ field.counts))


class LabelTitle(_OfDocuments):
    """The titles of the label's documents."""

    name = "label-title"
    summed = "title"


class LabelText(_OfDocuments):
    """The titles and texts of the label's documents."""

    name = "label-text"
    summed = "text"


class Name(LabelRepresentation):
    """The label's preferred name."""

    name = "name"

    def texts(self, thesaurus: Thesaurus) -> Iterable[str]:
        return thesaurus.names


class Ancestors(LabelRepresentation):
    """The names of all the concepts above the label."""

    name = "ancestors"

    def counts(self, profiles: "TrainingSet") -> TermCounts:
        names = Name().counts(profiles)
        above = profiles.thesaurus.ancestors @ names.counts
        return TermCounts(names.vocabulary, sparse.csr_array(above))


class Synonyms(LabelRepresentation):
    """The label's other names."""

    name = "synonyms"

    def texts(self, thesaurus: Thesaurus) -> Iterable[str]:
        return thesaurus.synonym_lines
