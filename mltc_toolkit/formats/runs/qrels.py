"""Gold labels as qrels."""

import re
from itertools import islice

from mltc_toolkit.core.run import Run
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.files.tables import delimited_rows, first_lines
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.escaping import unescape_id

_GRADE = r"[-+]?\d{1,9}(?:\.0)?"
#: A line of Annif's has one tab, before its subjects.
_TREC = re.compile(r"\s*[^\s{]\S*\s+Q?[\d.]+(?: +\S+ +|\s*\t\s*\S+\s+)[-+]?\d+\s*")
_THREE_COLUMNS = re.compile(rf"[^\t]+\t[^\t]+\t{_GRADE}\s*|\s*[^\s{{]+ +\S+ +{_GRADE}\s*")
_BEIR = re.compile(
    r'\s*"?(?:query[-_ ]?id|qid)"? *([\t,; ]) *"?(?:(?:corpus|doc)[-_ ]?id|docno|pid)"? *\1'
    r' *"?(?:score|rel|relevance|label|grade)"?[\t,; ]*\n',
    re.I,
)


class QrelsSource(Source):
    """TREC qrels, or BEIR's of three columns: gold labels without text."""

    name = "qrels"
    kinds = ("text",)
    suffixes = (".qrels", ".qrel")

    def recognises(self, file: InputFile) -> bool:
        return file.suffix in self.suffixes or bool(_BEIR.match(file.head)) or _most(_TREC, file)

    def judgements(self, file: InputFile) -> Run:
        from mltc_toolkit.formats.runs.trec import read_qrels

        return _read_three_columns(file) if has_three_columns(file) else read_qrels(file)


def has_three_columns(file: InputFile) -> bool:
    """Without BEIR's header they could be a vocabulary too, so ask only for gold labels."""
    return bool(_BEIR.match(file.head)) or _most(_THREE_COLUMNS, file)


def _most(pattern: re.Pattern[str], file: InputFile) -> bool:
    matches = [
        bool(pattern.fullmatch(line)) for line in first_lines(file) if line.strip()[0] != "#"
    ]
    return bool(matches) and matches[0] and 2 * sum(matches) >= len(matches)


def _read_three_columns(file: InputFile) -> Run:
    header = _BEIR.match(file.head)
    delimiter = header[1] if header else "\t" if "\t" in file.head else " "
    grades: dict[str, dict[str, float]] = {}
    for line, row in islice(delimited_rows(file, delimiter), bool(header), None):
        cells = [unescape_id(cell.strip()) for cell in row if cell.strip()]
        if cells[0].startswith("#") and not header:
            continue
        if len(cells) != 3 or not re.fullmatch(_GRADE, cells[2]):
            raise file.error(line, "expected a document, a label and a whole number as the grade")
        document, label, grade = cells
        if grades.setdefault(document, {}).setdefault(label, float(grade)) != float(grade):
            cause = f"document '{document}' already has the label '{label}', with another grade"
            raise file.error(line, cause, "Keep one of the two lines")
    return Run.from_dict(grades)
