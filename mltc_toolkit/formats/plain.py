"""Plain text: a document, a document on each line, or a list of labels."""

import re
from collections.abc import Iterator

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.cells import unbracketed

#: How some files of records start that no source reads. They must not pass for plain text.
_UNREAD_FORMATS = {
    "MarcEdit's text; compile it to .mrc": r"=(LDR|000)  ",
    "Aleph's sequential format; export MARCXML": r"\d{9} (FMT|LDR) ",
    "PICA; export MARC 21": r"00\d[A-Z@] [$\x1fƒ]",
    "RIS": r"TY  - [A-Z]+\n",
    "MEDLINE's text": r"PMID- \d",
    "BibTeX": r"(%.*+\s*+)*+@[a-zA-Z]+\{[^,\s]*,\s*\w+\s*=",
    "OBO; take its OWL version": r"format-version: 1",
    "MeSH's ASCII; take its N-Triples": r"\*NEWRECORD\n",
    "a TREC run": r"\S+[ \t]+Q0[ \t]+\S+[ \t]+\d+[ \t]+[-\d]",
    "XML": r"<(\w{4,})>\s*<\w(?s:.*)</",
}


def unread_format(file: InputFile) -> str | None:
    start = file.head.lstrip()
    return next((name for name, own in _UNREAD_FORMATS.items() if re.match(own, start)), None)


class TextSource(Source):
    """A plain text file as one document, or as a list with one label on each line."""

    name = "text"
    kinds = ("text",)
    suffixes = (".txt", ".text")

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
            yield Document(id="", text=line.strip())
