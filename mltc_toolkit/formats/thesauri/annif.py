"""Annif's TSV vocabulary, which has no header. Its CSV vocabulary is an ordinary table."""

import re
from collections.abc import Iterator

from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.tables import delimited_rows, first_lines, tabs_prevail
from mltc_toolkit.formats.records.cells import ANY_URI, URI, unbracketed
from mltc_toolkit.formats.records.tables import has_header, is_totals

_ID = rf"(?:{ANY_URI}|[^\s,;]*\d[^\s,;]*)"
_CONCEPT = re.compile(rf' *"?{_ID}"? *\t(?!{URI})[^\t]*(?:\t[^\t]*)?\s*')
_LABELLED_TEXT = re.compile(rf"(?!{ANY_URI})[^\t]*\t{ANY_URI}\s*")


class AnnifVocabularySource(Source):
    """Annif's TSV vocabulary: on each line an id, a tab, a name, and perhaps a notation."""

    name = "annif-vocabulary"
    kinds = ("text",)

    def recognises(self, file: InputFile) -> bool:
        first = next((line for line in first_lines(file) if "\t" in line.strip()), "")
        if not _CONCEPT.fullmatch(first) or _LABELLED_TEXT.fullmatch(first) or has_header(file):
            return False
        return file.suffix == ".tsv" or (tabs_prevail(file) and bool(re.match(URI, first)))

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        """A row without a name is deprecated, as in Annif."""
        for number, row in delimited_rows(file, "\t"):
            cells = [cell.strip() for cell in row]
            while not cells[-1]:
                cells.pop()
            where = f"{file.name}, line {number}"
            if is_totals(cells):
                self.problems.note("rows of totals, left out", where)
                continue
            if not cells[0] or len(cells) > 3:
                raise file.error(number, "expected an id, a name and perhaps a notation")
            if len(cells) == 1 and re.match(URI, cells[0]):  # Annif also takes a space after it
                cells = cells[0].split(None, 1)
            elif len(cells) == 1 and not (len(row) > 1 and re.fullmatch(_ID, cells[0])):
                self.problems.add("skipped lines without a tab", where)
                continue
            identifier, name, notation = [*cells, "", ""][:3]
            yield Concept(
                id=unbracketed(identifier), label=name, notation=notation, deprecated=not name
            )
