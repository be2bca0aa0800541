"""The options that every reader shares."""

from dataclasses import dataclass
from typing import Literal

from mltc_toolkit.core.component import Component

_CHARACTER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "newline": "\n", "\\n": "\n"}


@dataclass
class InputOptions(Component):
    """How input files are read. What is not set is worked out from each file."""

    name = "input"
    #: The source that reads documents and gold labels.
    format: str | None = None
    #: The source that reads the thesaurus.
    thesaurus_format: str | None = None
    #: The encoding of files that are not Unicode, such as `cp1250`.
    encoding: str | None = None
    #: The character between a table's cells, or `tab`.
    delimiter: str | None = None
    #: The text between the labels in one cell, or `space`, `newline` or `none`.
    label_separator: str | None = None
    #: Whether 01/02/2024 starts with the day or the month.
    date_order: Literal["dmy", "mdy"] | None = None
    #: The name of the sheet to read from a workbook.
    sheet: str | None = None
    #: The longest line or record, in millions of characters.
    max_record: int = 64
    #: How many times its own size a compressed file, or an XML entity, may unpack to.
    max_expansion: int = 300

    def __post_init__(self) -> None:
        self.delimiter = _CHARACTER_NAMES.get(self.delimiter or "", self.delimiter)
        self.label_separator = _CHARACTER_NAMES.get(
            self.label_separator or "", self.label_separator
        )
        delimiter = self.delimiter or ","
        self.check("delimiter", len(delimiter) == 1 and delimiter not in '"\r\n', "one character")
        self.check("encoding", _is_encoding(self.encoding or "utf-8"), "a name such as cp1250")
        self.check("max_record", 1 <= self.max_record <= 2000, "from 1 to 2000")
        self.check("max_expansion", self.max_expansion >= 1, "1 or more")

    @property
    def record_limit(self) -> int:
        return self.max_record * 1_000_000


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True
