"""Writes CSV that a spreadsheet opens without running any of it."""

import csv
from collections.abc import Iterable
from typing import TextIO

_FORMULA_SIGNS = ("=", "+", "-", "@")


class _Writer:
    def __init__(self, stream: TextIO) -> None:
        self._writer = csv.writer(stream)

    def writerow(self, cells: Iterable[object]) -> None:
        self._writer.writerow([_as_text(cell) if isinstance(cell, str) else cell for cell in cells])


def csv_writer(stream: TextIO) -> _Writer:
    """Like `csv.writer`, but text that would start a formula gets an apostrophe in front.

    Pass numbers as numbers, and they stay numbers.
    """
    return _Writer(stream)


def _as_text(cell: str) -> str:
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_SIGNS)
    return f"'{cell}" if risky else cell
