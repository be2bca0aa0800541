"""Reads a table of moves: which concept takes the place of which."""

from mltc_toolkit.files import tables
from mltc_toolkit.files.opening import InputFile

_HEADERS = (("old", "new"), ("from", "to"))
#: The rows of a table of changes whose `new` is one concept, or may be filled in with one.
_MOVES = ("proposed", "replaced", "removed", "split")


def read_moves(file: InputFile) -> dict[str, str]:
    """From two columns, the old concept and the new one, or from what `update --changes` wrote."""
    rows = [(line, [cell.strip().strip("<>") for cell in row]) for line, row in _rows(file)]
    header = [cell.lower() for cell in rows[0][1]] if rows else []
    named = next((pair for pair in _HEADERS if set(pair) <= set(header)), None)
    columns = named or _HEADERS[0]
    moves: dict[str, str] = {}
    for line, row in rows[1:] if named else rows:
        cells = dict(zip(header if named else columns, row, strict=False))
        old, new = (cells.get(column, "") for column in columns)
        if "change" in cells and (cells["change"] not in _MOVES or not new or "; " in new):
            continue
        if not (old and new) or (not named and any(row[2:])):
            remedy = "Write the old concept and the new one, or name those columns old and new"
            raise file.error(line, "this is not a move", remedy)
        if moves.setdefault(old, new) != new:
            raise file.error(line, f"'{old}' already moves to '{moves[old]}'", "Keep one of them")
    return moves


def _rows(file: InputFile) -> tables.Rows:
    if tables.is_workbook(file):
        return next((iter(list(rows)) for _, rows in tables.sheets(file)), iter(()))
    first_line = file.head.lstrip().partition("\n")[0]
    usual = next((mark for mark in "\t;,|" if mark in first_line), " ")
    return tables.delimited_rows(file, tables.declared_delimiter(file) or usual)
