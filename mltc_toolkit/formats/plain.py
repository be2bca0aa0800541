"""Plain text: a document, a document on each line, or a list of labels."""

from collections.abc import Iterator

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.cells import unbracketed
from mltc_toolkit.formats.unread import unread_format


class TextSource(Source):
    """A plain text file as one document, or as a list with one label on each line."""

    name = "text"
    kinds = ("text",)
    suffixes = (".txt", ".text")
    may_have_markup = False

    def recognises(self, file: InputFile) -> bool:
        """It is asked last, and takes any text that is not in a format of its own."""
        return unread_format(file) is None

    def documents(self, file: InputFile) -> Iterator[Document]:
        if (text := file.read().strip()) or file.suffix in self.suffixes:
            yield Document(id=file.stem, text=text)

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        for _, line in file.lines():
            identifier, _, name = line.strip().partition("\t")
            yield Concept(id=unbracketed(identifier.strip()), label=name)


class LinesSource(Source):
    """Plain text with one document on each line. Choose it with `input.format=lines`."""

    name = "lines"
    kinds = ("text",)

    def documents(self, file: InputFile) -> Iterator[Document]:
        for _, line in file.lines():
            yield Document(text=line.strip())
