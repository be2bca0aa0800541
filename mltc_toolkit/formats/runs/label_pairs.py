"""Tables of label pairs with counts: `LABEL LABEL COUNT` on each line."""

import math
from collections.abc import Collection

from mltc_toolkit.files import tables
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.escaping import unescape_id
from mltc_toolkit.formats.runs.trec import number_in

_COUNT_HEADINGS = {"count", "counts", "frequency", "n", "weight"}
_SAMPLE_ROWS = 10_000


def pair_delimiter(file: InputFile, labels: Collection[str]) -> str | None:
    """What separates the cells, if the file holds pairs of labels, such as these.

    Qrels may have three columns too. So it takes a header that ends in a name for counts, or no
    header and a first column that mostly holds labels.
    """
    if file.options.format or not file.path.is_file():
        return None
    for delimiter in file.options.delimiter or f"{tables.DELIMITERS} ":
        rows = [_cells(row) for row in tables.sample_rows(file, delimiter, _SAMPLE_ROWS)]
        rows = [row for row in rows if len(row) == 3]
        if any(map(_is_header, rows[:1])):
            return delimiter
        if rows and math.isfinite(number_in(rows[0][2])):
            known = {*labels, *(row[1] for row in rows)}
            if 2 * sum(row[0] in known for row in rows) >= len(rows):
                return delimiter
    return None


def read_label_pairs(file: InputFile, delimiter: str) -> dict[tuple[str, str], float]:
    """Each pair's count, under its two ids in ascending order. A pair may stand both ways."""
    counts: dict[tuple[str, str], float] = {}
    remedy = "Write two labels and the number of documents that have both"
    for line, row in tables.delimited_rows(file, delimiter):
        cells = _cells(row)
        if cells[0].startswith("#") or (not counts and _is_header(cells)):
            continue
        if len(cells) != 3:
            raise file.error(line, f"has {len(cells)} values, not 3", remedy)
        first, second, count = min(cells[:2]), max(cells[:2]), number_in(cells[2])
        if not (count >= 0 and count.is_integer()):
            raise file.error(line, f"the count '{cells[2]}' is not a whole number from 0", remedy)
        if (earlier := counts.setdefault((first, second), count)) != count:
            cause = f"'{first}' and '{second}' already have the count {earlier:g}"
            raise file.error(line, cause, "A pair has one count, in either order")
    return counts


def _cells(row: list[str]) -> list[str]:
    return [unescape_id(cell.strip()) for cell in row if cell.strip()]


def _is_header(cells: list[str]) -> bool:
    return cells[-1].lower() in _COUNT_HEADINGS
