"""Annif's TSV corpus, which has no header. Its CSV and JSON are ordinary tables and JSON."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.tables import delimited_rows, first_lines, tabs_prevail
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
        rows = delimited_rows(file, "\t")
        start = list(islice(rows, 50))
        titles = _title_rows([cells for _, cells in start])
        for line, _ in start[:titles]:
            self.problems.note("titles above the documents, left out", f"{file.name}, line {line}")
        for line, cells in chain(start[titles:], rows):
            text, subjects = self._text_and_subjects(cells, file, line)
            yield Document(
                text=text.strip(), labels=tuple(map(unbracketed, _LABEL.findall(subjects)))
            )

    def _text_and_subjects(self, cells: list[str], file: InputFile, line: int) -> tuple[str, str]:
        if len(cells) == 1:
            self.problems.add("lines without a tab, so without labels", f"{file.name}, line {line}")
        others = [cell.strip() for cell in cells[1:] if cell.strip()]
        if len(others) > 1:
            self.problems.add("lines with several tabs", f"{file.name}, line {line}")
            if not re.match(URI, others[0]):  # the text has a tab in it
                return "\t".join([cells[0], *others[:-1]]), others[-1]
        return cells[0], " ".join(others)


def _title_rows(rows: list[list[str]]) -> int:
    """A few rows without subjects are a title if all the rows under them have some."""
    labelled = [any(map(str.strip, cells[1:])) for cells in rows[:-1]]
    count = labelled.index(True) if any(labelled) else 0
    return count if count <= 3 and all(labelled[count:]) else 0
