"""The source plugin kind."""

from collections.abc import Iterator
from typing import ClassVar

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.formats.files.opening import InputFile, Kind


class Source(Component):
    """Reads one file format. A source overrides the methods for what its format can hold."""

    #: The extensions that suggest this format, in lower case.
    suffixes: ClassVar[tuple[str, ...]] = ()
    #: The kinds of file that it is asked about: "text", "xml" and "binary". See `InputFile.kind`.
    kinds: ClassVar[tuple[Kind, ...]] = ("text", "xml", "binary")
    #: Whether HTML in its documents' titles and texts is markup, to be taken out.
    may_have_markup: ClassVar[bool] = True
    #: The labels, when they are known before the documents are read.
    thesaurus: Thesaurus | None = None
    #: Whether the documents are read as gold labels, so that they need no text.
    labels_only: bool = False
    #: Takes the faults that need not stop the reading, for one counted summary.
    problems: Problems = Problems(strict=True)

    def recognises(self, file: InputFile) -> bool:
        """Whether the file is in this format. Override it to look at `file.head`."""
        return file.suffix in self.suffixes

    def documents(self, file: InputFile) -> Iterator[Document]:
        """The file's documents. One with an empty id gets its number."""
        raise NotImplementedError

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        """The file's labels. One without a `label` gets it from its `names` in each language."""
        raise NotImplementedError

    def judgements(self, file: InputFile) -> Run:
        """Gold labels without text, for evaluation and for counting co-occurrence."""
        raise NotImplementedError
