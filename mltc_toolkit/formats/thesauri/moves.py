"""Reads a table of moves: which concept takes the place of which."""

import re

from mltc_toolkit.core.progress import log
from mltc_toolkit.formats.files import tables
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.unicode import clean_name
from mltc_toolkit.formats.records.cells import unbracketed

_OLD = re.compile(r"(old|from)([ _](id|uri|concept))?", re.I)
_NEW = re.compile(r"(new|to)([ _](id|uri|concept))?", re.I)
#: The rows of a table of changes whose `new` is one concept, or may be filled in with one.
_MOVES = ("proposed", "replaced", "removed", "split")
#: How many rows may stand above the header.
_HEADER_SEARCH = 10


def read_moves(file: InputFile) -> dict[str, str]:
    """From two columns, the old concept and the new one, or from what `update --changes` wrote."""
    rows = [(line, [unbracketed(clean_name(cell)) for cell in row]) for line, row in _rows(file)]
    headers = [list(map(_column, row)) for _, row in rows[:_HEADER_SEARCH]]
    start = next((at for at, row in enumerate(headers, 1) if {"old", "new"} <= set(row)), 0)
    header = headers[start - 1] if start else ["old", "new"]
    moves: dict[str, str] = {}
    for line, row in rows[start:]:
        cells = dict(zip(header, row, strict=False))
        old = cells.get("old")
        new = cells.get("new")
        if "change" in cells and (cells["change"] not in _MOVES or not new or "; " in new):
            continue
        if not (old and new) or any(row[len(header) :]):
            remedy = "Write the old concept and the new one, or name those columns old and new"
            raise file.error(line, "this is not a move", remedy)
        if moves.setdefault(old, new) != new:
            raise file.error(line, f"'{old}' already moves to '{moves[old]}'", "Keep one of them")
    if not moves:
        log.warning("%s holds no moves.", file.name)
    return moves


def _column(cell: str) -> str:
    if _OLD.fullmatch(cell):
        return "old"
    return "new" if _NEW.fullmatch(cell) else cell.lower()


def _rows(file: InputFile) -> tables.Rows:
    if tables.is_workbook(file):
        return next((iter(list(rows)) for _, rows in tables.sheets(file)), iter(()))

    def full_rows(delimiter: str) -> int:
        return sum(len(row) > 1 for row in tables.sample_rows(file, delimiter, _HEADER_SEARCH))

    usual = max(tables.DELIMITERS, key=full_rows)
    delimiter = tables.declared_delimiter(file) or (usual if full_rows(usual) else " ")
    rows = tables.delimited_rows(file, delimiter)
    return ((line, list(filter(None, row))) for line, row in rows) if delimiter == " " else rows
