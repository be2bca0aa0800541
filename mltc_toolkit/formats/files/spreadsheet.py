"""CSV that a spreadsheet opens without running any of it."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

#: Text that a spreadsheet would run, also behind apostrophes, so that `unguarded` is exact.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@])")


class _Writer:
    def __init__(self, stream: TextIO) -> None:
        self._writer = csv.writer(stream)

    def writerow(self, cells: Iterable[object]) -> None:
        self._writer.writerow([_guarded(cell) if isinstance(cell, str) else cell for cell in cells])


def csv_writer(stream: TextIO) -> _Writer:
    """Like `csv.writer`, but text that would start a formula gets an apostrophe in front.

    Pass numbers as numbers, and they stay numbers.
    """
    return _Writer(stream)


def unguarded(cell: str) -> str:
    """A cell's text without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell
