"""Annif's TSV corpus, which has no header. Its CSV and JSON are ordinary tables and JSON."""

import re
from collections.abc import Iterator
from itertools import islice

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.tables import first_lines, tabs_prevail, unquoted
from mltc_toolkit.formats.records.cells import ANY_URI, URI, unbracketed
from mltc_toolkit.formats.records.tables import has_header

_SUBJECTS = rf'"? *(?:(?:{ANY_URI}|\d+)[ ,;|]*)++"?'
_DOCUMENT = re.compile(rf"[^\t]*\t{_SUBJECTS}\s*")
_LABEL = re.compile(r"<[^<>\s]+>|[^\s,;|<\"][^\s;|<\"]*(?<!,)")


class AnnifCorpusSource(Source):
    """Annif's TSV corpus: on each line a text, a tab, and subject URIs."""

    name = "annif-corpus"
    kinds = ("text",)

    def recognises(self, file: InputFile) -> bool:
        # A line with no subjects proves nothing, but a header or prose proves it wrong.
        lines = [line for line in first_lines(file) if line.partition("\t")[2].strip()]
        if not lines or not _DOCUMENT.fullmatch(lines[0]) or has_header(file):
            return False
        return file.suffix == ".tsv" or (
            tabs_prevail(file) and bool(re.search(rf"\t{ANY_URI}", lines[0]))
        )

    def documents(self, file: InputFile) -> Iterator[Document]:
        lines = file.lines()
        for number, _ in islice(lines, _title_lines(file)):
            self.problems.note(
                "titles above the documents, left out", f"{file.name}, line {number}"
            )
        for number, line in lines:
            text, tab, subjects = line.partition("\t")
            if not tab:
                where = f"{file.name}, line {number}"
                self.problems.add("lines without a tab, so without labels", where)
            elif "\t" in subjects.strip():
                self.problems.add("lines with several tabs", f"{file.name}, line {number}")
                if not re.match(URI, subjects.strip()):  # the text has a tab in it
                    text, _, subjects = line.rstrip().rpartition("\t")
            if subjects.startswith('"') or '""' in text[1:-1]:  # saved by a spreadsheet
                text = unquoted(text)
            labels = _LABEL.findall(subjects)
            yield Document(text=text.strip(), labels=tuple(map(unbracketed, labels)))


def _title_lines(file: InputFile) -> int:
    """A few lines without subjects are a title if all the lines under them have some."""
    labelled = [bool(line.partition("\t")[2].strip()) for line in first_lines(file)[:-1]]
    count = labelled.index(True) if any(labelled) else 0
    return count if count <= 3 and all(labelled[count:]) else 0
