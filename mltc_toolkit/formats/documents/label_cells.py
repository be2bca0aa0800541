"""Splits a cell that holds several labels."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable

from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.files.opening import InputFile

#: A URI, with or without angle brackets.
URI = r"(?:<[^<>\s]+>|[a-zA-Z][\w+.-]*://[^<>\s]+|urn:[^<>\s]+)"

_BRACKETED = re.compile(r"<([^<>\s]+)>")
_SPACED_IDS = re.compile(rf"{URI}(?:\s+{URI})*|\d+(?:\s+\d+)*")
_CLEAR_SEPARATORS = re.compile(r"[;|\n]")
_REMEDY = "--option input.label-separator="


def unbracketed(label: str) -> str:
    found = _BRACKETED.fullmatch(label)
    return found[1] if found else label


def split_list(cell: str) -> list[str]:
    """The parts of a cell where it is clearly divided. A comma may belong to a name."""
    items = _list_items(cell)
    return _CLEAR_SEPARATORS.split(cell) if items is None else items


class LabelSplitter:
    """Splits one file's cells. A comma separates only in a file with no clearer separator."""

    def __init__(
        self, file: InputFile, thesaurus: Thesaurus | None, upcoming: Callable[[], Iterable[str]]
    ) -> None:
        self._file, self._thesaurus, self._upcoming = file, thesaurus, upcoming
        #: Whether the file has `;`, `|` or line breaks between labels. None until it matters.
        self._has_clear_separator: bool | None = None
        self._split_at_commas = False

    def split(self, line: int, cell: str) -> list[str]:
        labels = (label.strip() for label in self._parts(cell, line))
        return [unbracketed(label) for label in labels if label]

    def _parts(self, cell: str, line: int) -> list[str]:
        if separator := self._file.options.label_separator:
            return [cell] if separator == "none" else cell.split(separator.strip(" ") or None)
        if self._knows(cell):
            return [cell]
        if (items := _list_items(cell)) is not None:
            return items
        if _CLEAR_SEPARATORS.search(cell):
            if self._split_at_commas:
                cause = f"'{cell}' is not separated by commas, as the labels before it were"
                raise self._file.error(line, cause, f"Name the separator with {_REMEDY}';'")
            self._has_clear_separator = True
            return _CLEAR_SEPARATORS.split(cell)
        if "," in cell and not self._is_clearly_separated(cell):
            self._split_at_commas = True
            return self._between_commas(cell)
        words = cell.split()
        if len(words) < 2 or _SPACED_IDS.fullmatch(cell):
            return words
        if not self._has_clear_separator and all(map(self._knows, words)):
            return words
        return self._one_name(cell)

    def _is_clearly_separated(self, cell: str) -> bool:
        if not self._has_clear_separator and not self._split_at_commas:
            self._has_clear_separator = any(map(_CLEAR_SEPARATORS.search, self._upcoming()))
            if not self._has_clear_separator and self._thesaurus is None:
                self._warn(f"'{cell}' is split at its commas", "none if it is one label")
        return bool(self._has_clear_separator)

    def _one_name(self, cell: str) -> list[str]:
        if self._has_clear_separator is None and self._thesaurus is None:
            others = " ".join(self._upcoming())
            self._has_clear_separator = bool(_CLEAR_SEPARATORS.search(others))
            if not (self._has_clear_separator or self._split_at_commas or "," in others):
                self._warn(f"'{cell}' is read as one label", "space if it is several")
        return [cell]

    def _between_commas(self, cell: str) -> list[str]:
        """A name that the thesaurus has keeps its own commas."""
        parts, labels, start = cell.split(","), [], 0
        while start < len(parts):
            ends = range(min(start + 5, len(parts)), start + 1, -1)
            known = (end for end in ends if self._knows(",".join(parts[start:end]).strip()))
            end = next(known, start + 1)
            labels.append(",".join(parts[start:end]))
            start = end
        return labels

    def _knows(self, label: str) -> bool:
        return self._thesaurus is not None and self._thesaurus.find(label) is not None

    def _warn(self, reading: str, alternative: str) -> None:
        log.warning("%s: %s. Set %s%s.", self._file.name, reading, _REMEDY, alternative)


def _list_items(cell: str) -> list[str] | None:
    """The members of `['a', 'b']`, which is how pandas saves a list."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            # NumPy leaves out the commas, and Python would join such strings into one.
            items = ast.literal_eval(re.sub(r"(?<=['\"\d])\s+(?=['\"])", ",", cell))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        inside = cell[1:-1].strip()
        return inside.split() if _SPACED_IDS.fullmatch(inside) else None
    is_flat = isinstance(items, list) and all(isinstance(item, str | int) for item in items)
    return [str(item) for item in items] if is_flat else None
