"""Writes an xlsx workbook in which text stays text."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

#: Excel's limit, less the header. Further rows go on to another sheet.
_ROWS_PER_SHEET = 1_048_575
_SAMPLE_ROWS = 100
_NARROWEST = 10
_WIDEST = 60


def write_workbook(
    stream: BinaryIO, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    workbook = Workbook(write_only=True)
    rows = iter(rows)
    sample = list(islice(rows, min(_SAMPLE_ROWS, _ROWS_PER_SHEET)))
    while sample or not workbook.sheetnames:
        sheet = workbook.create_sheet(title)
        _lay_out(sheet, header, sample)
        for row in chain(sample, islice(rows, _ROWS_PER_SHEET - len(sample))):
            sheet.append([_cell(sheet, value) for value in row])
        sample = list(islice(rows, min(_SAMPLE_ROWS, _ROWS_PER_SHEET)))
    workbook.save(stream)


def _lay_out(sheet: Any, header: Sequence[str], sample: list[Sequence[object]]) -> None:
    """A bold header that stays in view, and columns as wide as the first rows need."""
    sheet.freeze_panes = "A2"
    for number, column in enumerate(zip(header, *sample, strict=True), 1):
        longest = max(len(cell) for cell in column if isinstance(cell, str))
        width = min(max(longest + 2, _NARROWEST), _WIDEST)
        sheet.column_dimensions[get_column_letter(number)].width = width
    headings = [WriteOnlyCell(sheet, name) for name in header]
    for heading in headings:
        heading.font = Font(bold=True)
    sheet.append(headings)


def _cell(sheet: Any, value: object) -> object:
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value) or None)
    cell.data_type = "s"  # openpyxl would take `=1+1` for a formula, and `#N/A` for an error
    return cell
