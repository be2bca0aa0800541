"""Tables of label pairs with counts: `LABEL LABEL COUNT` on each line."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from mltc_toolkit.core.thesaurus import last_segment
from mltc_toolkit.formats.escaping import unescape_id
from mltc_toolkit.formats.files import tables
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.unicode import clean_name
from mltc_toolkit.formats.records.cells import MISSING
from mltc_toolkit.formats.runs.trec import number_in

_COUNT_HEADINGS = {"count", "counts", "frequency", "n", "weight"}
#: These belong to documents or to qrels, which may have three columns too.
_OTHER_HEADINGS = {"id", "text", "title", "labels", "query-id", "score", "relevance", "grade"}
_SAMPLE_ROWS = 10_000
_TITLE_ROWS = 5


@dataclass(frozen=True)
class PairTable:
    file: InputFile
    delimiter: str
    #: The rows before the first pair, and the columns of the two labels and of the count.
    skipped: int = 0
    columns: tuple[int, ...] = (0, 1, 2)

    @classmethod
    def recognised(cls, file: InputFile, labels: Collection[str]) -> Self | None:
        """By a header that names a count, or by a first column that mostly holds labels."""
        if file.options.format or file.is_folder or file.is_pipe:
            return None
        for delimiter in file.options.delimiter or f"{tables.DELIMITERS} ":
            rows = [_cells(r, delimiter) for r in tables.sample_rows(file, delimiter, _SAMPLE_ROWS)]
            headings = [cell.lower() for cell in rows[0]] if rows else []
            if len(headings) > 1 and _OTHER_HEADINGS.intersection(headings):
                return None
            for number, row in enumerate(rows[:_TITLE_ROWS]):
                if columns := _named_columns(row):
                    return cls(file, delimiter, number + 1, columns)
            if _starts_with_labels(rows, labels):
                is_named = len(headings) == 3 and rows[0][2] not in MISSING | {"inf"}
                has_header = is_named and not any(map(str.isdigit, headings[2]))
                return cls(file, delimiter, int(has_header))
        return None

    def read(self) -> dict[tuple[str, str], float]:
        """Each pair's count, under its two ids in ascending order. A pair may stand both ways."""
        counts: dict[tuple[str, str], float] = {}
        remedy = "Write two labels and the number of documents that have both"
        for number, (line, row) in enumerate(tables.delimited_rows(self.file, self.delimiter)):
            cells = _cells(row, self.delimiter)
            if number < self.skipped or row[0].startswith("#"):
                continue
            values = [cells[at] for at in self.columns if at < len(cells) and cells[at]]
            if len(values) != 3 or (not self.skipped and len(cells) > 3):
                raise self.file.error(line, f"has {sum(map(bool, cells))} values", remedy)
            first, second = sorted(values[:2])
            count = number_in(values[2])
            if not (count >= 0 and count.is_integer()):
                cause = f"the count '{values[2]}' is not a whole number from 0"
                raise self.file.error(line, cause, remedy)
            if (earlier := counts.setdefault((first, second), count)) != count:
                cause = f"'{first}' and '{second}' already have the count {earlier:g}"
                raise self.file.error(line, cause, "A pair has one count, in either order")
        return counts


def _cells(row: list[str], delimiter: str) -> list[str]:
    cells = [clean_name(unescape_id(cell.strip())) for cell in row if cell or delimiter != " "]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _named_columns(header: list[str]) -> tuple[int, ...] | None:
    """The first two named columns are the labels. An index or remarks may stand beside them."""
    counts = [at for at, name in enumerate(header) if name.lower() in _COUNT_HEADINGS]
    others = [at for at, name in enumerate(header) if name and at not in counts]
    return (*others[:2], counts[0]) if len(counts) == 1 and len(others) in (2, 3) else None


def _starts_with_labels(rows: list[list[str]], labels: Collection[str]) -> bool:
    pairs = [row for row in rows if len(row) == 3 and math.isfinite(number_in(row[2]))]
    known = set(map(last_segment, (*labels, *(row[1] for row in pairs))))
    labelled = sum(last_segment(row[0]) in known for row in pairs)
    return bool(pairs) and 2 * len(pairs) >= len(rows) and 2 * labelled >= len(pairs)
