"""Gold labels as qrels."""

import re
from itertools import islice
from typing import NamedTuple

from mltc_toolkit.core.run import Run
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.escaping import unescape_id
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.tables import delimited_rows, first_lines, sample_rows
from mltc_toolkit.formats.files.unicode import clean
from mltc_toolkit.formats.records.fields import fold

_GRADE = r"[-+]?\d{1,9}(?:\.0)?"
#: A line of Annif's has one tab, before its subjects.
_TREC = re.compile(r"\s*[^\s{]\S*\s+Q?[\d.]+(?: +\S+ +|\s*\t\s*\S+\s+)[-+]?\d+\s*")
_THREE_COLUMNS = re.compile(rf"[^\t]+\t[^\t]+\t{_GRADE}\s*|\s*[^\s{{]+ +\S+ +{_GRADE}\s*")
#: Names for the document, the label and the grade: as in retrieval, and as in indexing.
_HEADERS = (
    ("queryid qid", "corpusid docid docno pid", "score rel relevance label grade"),
    ("id document documentid docid", "label labelid", "rel relevance grade"),
)
_IGNORED_COLUMNS = ("", "iteration", "iter", "q0")
#: The header is among this many first rows.
_TITLE_ROWS = 6


class QrelsSource(Source):
    """TREC qrels, or a table of three columns such as BEIR's: gold labels without text."""

    name = "qrels"
    kinds = ("text",)
    suffixes = (".qrels", ".qrel")

    def recognises(self, file: InputFile) -> bool:
        return file.suffix in self.suffixes or bool(_header(file)) or _most(_TREC, file)

    def judgements(self, file: InputFile) -> Run:
        from mltc_toolkit.formats.runs.trec import read_qrels

        return _read_three_columns(file) if has_three_columns(file) else read_qrels(file)


def has_three_columns(file: InputFile) -> bool:
    """Without a header they could be a vocabulary too, so ask only for gold labels."""
    return bool(_header(file)) or _most(_THREE_COLUMNS, file)


class _Header(NamedTuple):
    delimiter: str
    #: The number of rows up to and with the header.
    rows: int
    #: The columns of the document, the label and the grade.
    columns: list[int]


def _header(file: InputFile) -> _Header | None:
    for delimiter in "\t,; ":
        for number, row in enumerate(sample_rows(file, delimiter, _TITLE_ROWS), 1):
            if len(row) <= 3 + len(_IGNORED_COLUMNS) and (columns := _named_columns(row)):
                return _Header(delimiter, number, columns)
    return None


def _named_columns(row: list[str]) -> list[int] | None:
    names = [fold(cell[:100]) for cell in row]
    if sum(name not in _IGNORED_COLUMNS for name in names) != 3:
        return None
    for header in _HEADERS:
        columns = [at for usual in header for at, name in enumerate(names) if name in usual.split()]
        if len(set(columns)) == 3 and all(set(names) & set(usual.split()) for usual in header):
            return columns
    return None


def _most(pattern: re.Pattern[str], file: InputFile) -> bool:
    matches = [
        bool(pattern.fullmatch(line)) for line in first_lines(file) if line.strip()[0] != "#"
    ]
    return bool(matches) and matches[0] and 2 * sum(matches) > len(matches)


def _read_three_columns(file: InputFile) -> Run:
    headless = _Header("\t" if "\t" in file.head else " ", 0, [])
    delimiter, skipped, columns = _header(file) or headless
    grades: dict[str, dict[str, float]] = {}
    for line, row in islice(delimited_rows(file, delimiter), skipped, None):
        row = [row[at] for at in columns if at < len(row)] if columns else row
        cells = [clean(unescape_id(cell.strip())) for cell in row if cell.strip()]
        if not columns and cells[0].startswith("#"):
            continue
        if len(cells) != 3 or not re.fullmatch(_GRADE, cells[2]):
            raise file.error(line, "expected a document, a label and a whole number as the grade")
        document, label, grade = cells
        if grades.setdefault(document, {}).setdefault(label, float(grade)) != float(grade):
            cause = f"document '{document}' already has the label '{label}', with another grade"
            raise file.error(line, cause, "Keep one of the two lines")
    if not grades:
        raise file.error(None, "expected gold labels, but it has none")
    return Run.from_dict(grades)
