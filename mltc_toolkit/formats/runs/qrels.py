"""Gold labels as qrels."""

import re
from itertools import islice, product

from mltc_toolkit.core.run import Run
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.escaping import unescape_id
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.tables import delimited_rows, first_lines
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


def _header(file: InputFile) -> tuple[str, list[int]] | None:
    """The delimiter, and the columns of the document, the label and the grade."""
    line = file.head.lstrip("\n ").partition("\n")[0][:200]
    for delimiter, usual in product("\t,; ", _HEADERS):
        names = list(map(fold, line.split(delimiter)))
        found = [[at for at, name in enumerate(names) if name in own.split()] for own in usual]
        if all(found) and sum(name not in _IGNORED_COLUMNS for name in names) == len(usual):
            return delimiter, [positions[0] for positions in found]
    return None


def _most(pattern: re.Pattern[str], file: InputFile) -> bool:
    matches = [
        bool(pattern.fullmatch(line)) for line in first_lines(file) if line.strip()[0] != "#"
    ]
    return bool(matches) and matches[0] and 2 * sum(matches) > len(matches)


def _read_three_columns(file: InputFile) -> Run:
    delimiter, columns = _header(file) or ("\t" if "\t" in file.head else " ", [])
    grades: dict[str, dict[str, float]] = {}
    for line, row in islice(delimited_rows(file, delimiter), bool(columns), None):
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
    return Run.from_dict(grades)
