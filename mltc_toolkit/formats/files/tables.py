"""Streams the rows of delimited text and of Excel workbooks."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from itertools import islice
from typing import Any

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.formats.files.containers import is_zip, open_zip
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.spreadsheet import unguarded

DELIMITERS = "\t,;|"
#: A row's line number and its cells. Rows with nothing in them are never given.
Rows = Iterator[tuple[int, list[str]]]

#: Excel's own way to name the delimiter, on the first line.
_DECLARED = re.compile(r'"?sep=([^"\n])"?$', re.M)
_QUOTING = 'Put the whole cell in quotes, and write each " inside it as ""'


def first_lines(file: InputFile) -> list[str]:
    """Some lines with content, to recognise a format by."""
    return [line for line in file.head.split("\n", 50)[:50] if line.strip()]


def tabs_prevail(file: InputFile) -> bool:
    lines = first_lines(file)
    return 2 * sum("\t" in line for line in lines) >= len(lines)


def declared_delimiter(file: InputFile) -> str | None:
    found = _DECLARED.match(file.head)
    return file.options.delimiter or (found[1] if found else None)


def sample_rows(file: InputFile, delimiter: str, count: int) -> list[list[str]]:
    """The first rows, as far as the file's head shows them."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        text = file.head.partition("\n")[2] if _DECLARED.match(file.head) else file.head
        reader = csv.reader(io.StringIO(text), delimiter=delimiter)
        rows.extend(islice(filter(_has_content, reader), count))
    return rows


def delimited_rows(file: InputFile, delimiter: str) -> Rows:
    line = 1
    size = 0
    spanned: list[str] = []

    def lines() -> Iterator[str]:
        nonlocal size
        for _, text in file.lines(blank=True):
            size += len(text) + 1
            if size > file.options.record_limit:
                raise file.too_long(line)
            spanned.append(text)
            yield f"{text}\n"

    csv.field_size_limit(max(csv.field_size_limit(), file.options.record_limit))
    # Tab-separated files are mostly written without quoting, and a text may start with a quote.
    literal = delimiter == "\t" and not _quotes_cells(file)
    reader = csv.reader(
        lines(),
        delimiter=delimiter,
        strict=True,
        skipinitialspace=delimiter != " ",
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
    )
    try:
        for row in reader:
            if _swallows_rows(spanned, row, delimiter):
                cause = f"a quotation mark joins {len(spanned)} lines that each look like a row"
                raise file.error(line, cause, _QUOTING)
            spanned.clear()
            if _has_content(row) and not (line == 1 and _DECLARED.match(file.head)):
                yield line, list(map(unguarded, map(unquoted, row) if literal else row))
            line = reader.line_num + 1
            size = 0
    except csv.Error:
        cause = "a cell opens with a quotation mark but does not end with one"
        raise file.error(line, cause, _QUOTING) from None


def is_workbook(file: InputFile) -> bool:
    if not is_zip(file):
        return False
    with open_zip(file) as archive:
        return "xl/workbook.xml" in archive.namelist()


def sheet_names(file: InputFile) -> list[str]:
    """The visible sheets, whichever of them the options name."""
    with _workbook(file) as book:
        return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]


def sheets(file: InputFile) -> Iterator[tuple[str, Rows]]:
    """The visible sheets, by name; or the one that the options name."""
    wanted = file.options.sheet
    with _workbook(file) as book:
        names = [sheet.title for sheet in book.worksheets]
        if wanted is not None and wanted not in names:
            raise file.error(None, f"it has no sheet '{wanted}', only: {', '.join(names)}")
        for sheet in book.worksheets:
            if sheet.title == wanted or (wanted is None and sheet.sheet_state == "visible"):
                yield sheet.title, _sheet_rows(sheet, file)


@contextmanager
def _workbook(file: InputFile) -> Iterator[Any]:
    from openpyxl import load_workbook

    with open_zip(file) as archive, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # styles that it does not know
        try:
            book = load_workbook(archive.fp, read_only=True, data_only=True, keep_links=False)
        except Exception as error:
            raise _damaged(file) from error
        yield book


def _sheet_rows(sheet: Any, file: InputFile) -> Rows:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the rows short
    width = 0
    try:
        for line, cells in enumerate(sheet.iter_rows(), 1):
            if _has_content(row := [_shown(cell) for cell in cells]):
                width = max(width, len(row))
                yield line, row + [""] * (width - len(row))
    except Exception as error:  # openpyxl has no error type of its own for a damaged file
        raise _damaged(file) from error


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date):
        return (value.date() if isinstance(value, datetime) else value).isoformat()
    if type(value) in (int, float) and re.fullmatch(r"0+|00+\.0+", cell.number_format):
        width = len(cell.number_format)
        decimals = len(cell.number_format.partition(".")[2])
        shown = f"{value:0{width}.{decimals}f}"
        if float(shown) == value:
            return shown  # an id such as 00042, or a notation such as 004.10
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else unguarded(str(value).replace("_x000D_", ""))


def _damaged(file: InputFile) -> InputError:
    return file.error(None, "the workbook is damaged", "Save it again, as xlsx or CSV")


def _has_content(row: list[str]) -> bool:
    is_fence = len(row) == 1 and row[0].startswith("```")  # of a table copied from Markdown
    return not is_fence and any(cell and not cell.isspace() for cell in row)


def _quotes_cells(file: InputFile) -> bool:
    """Whether the whole file makes sense with quoting. Of a pipe, only the start can be tried."""
    whole = not file.is_pipe
    lines = (line for _, line in file.lines(blank=True)) if whole else file.head.split("\n")
    width = max(map(len, sample_rows(file, "\t", 1)), default=0)
    tabs: list[int] = []

    def counted(line: str) -> str:
        tabs.append(line.count("\t"))
        return line

    try:
        for row in csv.reader(map(counted, lines), delimiter="\t", strict=True):
            # Two stray quotation marks would join lines that are each a whole row.
            are_rows = tabs[0] == tabs[-1] == width - 1 or (width > 2 and width - 1 in tabs[1:-1])
            if sum(tabs) >= len(row) > 0 and are_rows:
                return False
            width = max(width, len(row)) if width < 2 else width
            tabs.clear()
    except csv.Error as error:
        return not whole and "unexpected end" in str(error)
    return True


def _swallows_rows(lines: list[str], row: list[str], delimiter: str) -> bool:
    """Whether the lines of one row are each a whole row, with no prose's space after a comma."""
    if len(lines) < 2 or len(row) < 2 or len(lines) == len(row) == 2:  # too little to tell
        return False
    return all(
        line.count(delimiter) == len(row) - 1 and f"{delimiter} " not in line for line in lines
    )


def unquoted(cell: str) -> str:
    is_quoted = re.fullmatch(r'"(?:[^"]|"")*+"', cell)
    return cell[1:-1].replace('""', '"') if is_quoted else cell
