"""Annif's two TSV formats, which have no header. Its CSV and JSON are ordinary tables and JSON."""

import re
from collections.abc import Iterator

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.files.tables import unquoted
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.label_cells import URI, unbracketed
from mltc_toolkit.formats.records.tables import has_header

_SUBJECTS = rf'"? *(?:(?:{URI}|\d+)[ ,;|]*)++"?'
_DOCUMENT = re.compile(rf"[^\t]*\t{_SUBJECTS}\s*")
_CONCEPT = re.compile(rf' *"?(?:{URI}|[^\s,;]*\d[^\s,;]*)"? *\t(?!{URI})[^\t]*(?:\t[^\t]*)?\s*')


class AnnifCorpusSource(Source):
    """Annif's TSV corpus: on each line a text, a tab, and subject URIs."""

    name = "annif-corpus"

    def recognises(self, file: InputFile) -> bool:
        # A line with no subjects proves nothing, but a header or prose proves it wrong.
        lines = [line for line in _first_lines(file) if line.partition("\t")[2].strip()]
        if not lines or not _DOCUMENT.fullmatch(lines[0]) or has_header(file):
            return False
        return file.suffix == ".tsv" or (
            _tabs_prevail(file) and bool(re.search(rf"\t{URI}", lines[0]))
        )

    def documents(self, file: InputFile) -> Iterator[Document]:
        for number, line in file.lines():
            text, tab, subjects = line.partition("\t")
            if not tab or "\t" in subjects.strip():
                kind = (
                    "lines with several tabs" if tab else "lines without a tab, so without labels"
                )
                self.problems.add(kind, f"{file.name}, line {number}")
            if "\t" in subjects.strip() and not re.match(URI, subjects.strip()):
                text, _, subjects = line.rstrip().rpartition("\t")
            if subjects.startswith('"') or '""' in text[1:-1]:  # saved by a spreadsheet
                text = unquoted(text)
            labels = re.findall(r"<[^<>\s]+>|[^\s,;|<\"][^\s;|<\"]*(?<!,)", subjects)
            yield Document(id="", text=text.strip(), labels=tuple(map(unbracketed, labels)))


class AnnifVocabularySource(Source):
    """Annif's TSV vocabulary: on each line an id, a tab, a name, and perhaps a notation."""

    name = "annif-vocabulary"

    def recognises(self, file: InputFile) -> bool:
        lines = [line for line in _first_lines(file) if "\t" in line.strip()]
        if not lines or not _CONCEPT.fullmatch(lines[0]) or has_header(file):
            return False
        return file.suffix == ".tsv" or (_tabs_prevail(file) and bool(re.match(URI, lines[0])))

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        for number, line in file.lines():
            cells = [unquoted(cell.strip()) for cell in line.rstrip().split("\t")]
            if not cells[0] or len(cells) > 3:
                raise file.error(number, "expected an id, a name and perhaps a notation")
            if len(cells) == 1:  # Annif also takes a space after the URI
                cells = cells[0].split(None, 1) if re.match(URI, cells[0]) else []
            if not cells:
                self.problems.add("skipped lines without a tab", f"{file.name}, line {number}")
                continue
            identifier, name, notation = [*cells, "", ""][:3]
            yield Concept(id=unbracketed(identifier), label=name, notation=notation)


def _first_lines(file: InputFile) -> list[str]:
    return [line for line in file.head.split("\n", 50)[:50] if line.strip()]


def _tabs_prevail(file: InputFile) -> bool:
    lines = _first_lines(file)
    return 2 * sum("\t" in line for line in lines) >= len(lines)
