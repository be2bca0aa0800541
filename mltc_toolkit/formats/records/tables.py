"""Documents and concepts in a table with a header: CSV, TSV or xlsx."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice, pairwise

from mltc_toolkit.core.progress import Problems, log
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.documents.mapping import RecordSource
from mltc_toolkit.formats.files import tables
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.streams import CHUNK
from mltc_toolkit.formats.records.fields import CONCEPT_FIELDS, DOCUMENT_FIELDS, Columns
from mltc_toolkit.formats.records.records import Record, listing
from mltc_toolkit.formats.thesauri.mapping import concepts_from
from mltc_toolkit.formats.unread import unread_format

#: The header may stand this many rows down, under a title.
_HEADER_SEARCH = 20
#: The names of these fields are common in cells too.
_WEAK_EVIDENCE = {"language", "rejected", "status", "active", "schemes", "collections", "types"}
_WEAK_EVIDENCE |= {"definition", "unfinished"}
_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|sum(me|ma)?|count|(ins)?gesamt|totaa?le?|yhteensä)"
    r"( (rows|concepts|terms|labels|documents|records))?:?",
    re.I,
)


class TableSource(RecordSource):
    """CSV, TSV or xlsx with a header row, of documents or of concepts; Annif's CSV too."""

    name = "table"
    kinds = ("text", "binary")
    suffixes = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm")

    def recognises(self, file: InputFile) -> bool:
        if file.kind == "binary":
            return tables.is_workbook(file) or file.suffix in self.suffixes
        if file.suffix in self.suffixes:
            return True
        if unread_format(file):
            return False
        if has_header(file):
            return True
        return file.suffix != ".txt" and any(_is_grid(file, d) for d in tables.DELIMITERS)

    def records(self, file: InputFile) -> Iterator[Record]:
        records = _records(_rows(file, DOCUMENT_FIELDS), file, DOCUMENT_FIELDS, self.problems)
        return map(_with_metadata, records)

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        rows = _rows(file, CONCEPT_FIELDS)
        start = list(islice(rows, _HEADER_SEARCH))
        rows = chain(start, rows)
        one_column = not any(any(row[1:]) for _, row in start)
        if start and one_column and not _known(file, CONCEPT_FIELDS, start[0][1]):
            rows = chain([(0, ["label"])], rows)  # one column without a header: a flat list
        return concepts_from(_records(rows, file, CONCEPT_FIELDS, self.problems), file, self)


def has_header(file: InputFile) -> bool:
    """Whether one of the first rows names two known columns, and the next is as wide."""
    return any(
        len(row) == len(following) > 1 and _known(file, fields, row) >= 2
        for delimiter in tables.declared_delimiter(file) or tables.DELIMITERS
        if delimiter in file.head
        for row, following in pairwise(tables.sample_rows(file, delimiter, 6))
        for fields in (DOCUMENT_FIELDS, CONCEPT_FIELDS)
    )


def is_totals(row: list[str]) -> bool:
    """Whether the row has a word such as "Total", and then nothing but numbers."""
    first, *others = [cell.strip() for cell in row if cell.strip()] or [""]
    if not (others or (len(row) > 1 and first.rstrip(":").lower() in ("total", "grand total"))):
        return False
    return bool(_TOTAL.fullmatch(first)) and all(
        re.fullmatch(r"[-\d.,'%\s]+|=SUM.*", cell) for cell in others
    )


def _is_grid(file: InputFile, delimiter: str) -> bool:
    """Whether the first rows are equally wide, under what could be a header rather than prose."""
    rows = tables.sample_rows(file, delimiter, _HEADER_SEARCH)
    if len(file.first_bytes) == CHUNK:
        del rows[-1:]  # it may be cut short
    if len(rows) < 2 or len(rows[0]) < 2 or len(set(map(len, rows))) > 1:
        return False
    return not any(cell[:1] == " " or cell[-1:] == "." or len(cell.split()) > 5 for cell in rows[0])


def _known(file: InputFile, fields: Mapping[str, str], row: list[str]) -> int:
    """How many fields the row would name if it were the header."""
    names = [cell if len(cell) < 100 else "" for cell in row]
    return len(Columns.create(file.settings).locate(fields, names).keys() - _WEAK_EVIDENCE)


def _rows(file: InputFile, fields: Mapping[str, str]) -> tables.Rows:
    if tables.is_workbook(file):
        return _workbook_rows(file, fields)
    if file.kind == "binary":
        raise file.error(None, "not a text file or an xlsx workbook", "Save it as CSV or xlsx")

    def merit(delimiter: str) -> tuple[int, bool]:
        rows = tables.sample_rows(file, delimiter, _HEADER_SEARCH)
        known = max((_known(file, fields, row) for row in rows), default=0)
        return known, _is_grid(file, delimiter)

    usual = "\t" if file.suffix in (".tsv", ".tab") else ","
    delimiter = tables.declared_delimiter(file) or max(usual + tables.DELIMITERS, key=merit)
    return tables.delimited_rows(file, delimiter)


def ranked_sheets(file: InputFile, fields: Mapping[str, str]) -> list[str]:
    """The sheets that have rows, those that name the most fields first."""
    merits = {}
    for name, rows in tables.sheets(file):
        if known := [_known(file, fields, row) for _, row in islice(rows, _HEADER_SEARCH)]:
            merits[name] = max(known)
    return sorted(merits, key=lambda name: -merits[name])


def _workbook_rows(file: InputFile, fields: Mapping[str, str]) -> tables.Rows:
    ranked = ranked_sheets(file, fields)
    if len(ranked) > 1:
        message = "%s: reading the sheet '%s', not %s. Choose with --option input.sheet=NAME."
        log.warning(message, file.name, ranked[0], listing(ranked[1:]))
    for name, rows in tables.sheets(file):
        if name in ranked[:1]:
            yield from rows


def _with_metadata(record: Record) -> Record:
    """A column `metadata` may hold a JSON object, as the key of that name does in JSON."""
    if "metadata" in record.header:
        fields = dict(zip(record.header, record.values, strict=True))
        with suppress(ValueError, RecursionError):
            metadata = json.loads(fields["metadata"] or "{}", parse_int=str, parse_float=str)
            return Record.of(record.line, fields | {"metadata": metadata})
    return record


def _records(
    rows: tables.Rows, file: InputFile, fields: Mapping[str, str], problems: Problems
) -> Iterator[Record]:
    start = list(islice(rows, _HEADER_SEARCH))
    if not start:
        return
    at = _header_position([row for _, row in start], file, fields)
    header = tuple(cell.strip() for cell in start[at][1])
    width = max(position for position, name in enumerate(header, 1) if name)
    for (line, row), following in pairwise(chain(start[at + 1 :], rows, [(0, [])])):
        if not following[1] and line > start[at][0] + 1 and is_totals(row):
            problems.note("rows of totals, left out", f"{file.name}, line {line}")
            break
        if any(cell.strip() for cell in row[len(header) :]):
            raise file.error(
                line,
                f"the row has {len(row)} cells, but the header has {len(header)}",
                "Put a cell in quotes if it holds the delimiter, or set --option input.delimiter",
            )
        if len(row) < width:
            problems.add("rows with too few cells", f"{file.name}, line {line}")
        if width == 1 or tuple(cell.strip() for cell in row) != header:  # files joined end to end
            yield Record(line, header, (row + [""] * (len(header) - len(row)))[: len(header)])


def _header_position(rows: list[list[str]], file: InputFile, fields: Mapping[str, str]) -> int:
    known = [_known(file, fields, row) for row in rows]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    # A title fills one cell. The first full row is the header at the latest.
    last = filled.index(max(filled)) if max(filled) > 1 else len(rows) - 1
    return max(range(last + 1), key=lambda at: (known[at], filled[at] > 1))
