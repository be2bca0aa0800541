"""Splits a cell that holds several labels."""

import re
from collections.abc import Callable, Iterable, Sequence

from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.cells import (
    MISSING,
    SEPARATORS,
    SPACED_IDS,
    list_members,
    unbracketed,
)

_REMEDY = "--option input.label-separator="
BITS = frozenset({"0", "1", "-1", "0.0", "1.0", "0.", "1.", "true", "false", "True", "False"})
#: DSpace may add an authority's key and a confidence to a value.
_AUTHORITY = re.compile(r"::.*::-?\d+\s*$")


def is_binary(labels: Sequence[str]) -> bool:
    """Whether they could be a vector with a 0 or a 1 for each label."""
    return len(labels) > 1 and BITS.issuperset(labels)


class LabelSplitter:
    """Splits one file's cells. A comma separates only in a file with no clearer separator."""

    def __init__(
        self, file: InputFile, thesaurus: Thesaurus | None, upcoming: Callable[[], Iterable[str]]
    ) -> None:
        self._file = file
        self._thesaurus = thesaurus
        self._upcoming = upcoming
        #: Whether the file has `;`, `|` or line breaks between labels. None until it matters.
        self._has_clear_separator: bool | None = None
        self._split_at_commas = False

    def split(self, line: int, cell: str) -> list[str]:
        labels = (label.strip() for label in self._parts(cell, line))
        stated = (label for label in labels if label and not self._is_missing(label))
        return [label if label in MISSING else unbracketed(label) for label in stated]  # <NA>

    def split_dspace(self, line: int, cell: str) -> list[str]:
        """There `||` is the separator, so a comma never is."""
        self._has_clear_separator = True
        values = (_AUTHORITY.sub("", value).strip() for value in cell.split("||"))
        return [label for value in values for label in self.split(line, value)]

    def _is_missing(self, label: str) -> bool:
        if missing := label in MISSING and not self._knows(label):
            where = f"'{label}' in {self._file.name}"
            self._file.note("label cells that stand for no value", where)
        return missing

    def _parts(self, cell: str, line: int) -> list[str]:
        if self._is_missing(cell):
            return []
        if separator := self._file.options.label_separator:
            return [cell] if separator == "none" else cell.split(separator.strip(" ") or None)
        if self._knows(cell):
            return [cell]
        if (items := list_members(cell)) is not None:
            if "..." in cell.split() or "..." in items:
                cause = "the list of labels was cut short with '...' when it was saved"
                raise self._file.error(line, cause, "Save it again, as JSON or joined with ;")
            return items
        if SEPARATORS.search(cell):
            if self._split_at_commas:
                cause = f"'{cell}' is not separated by commas, as the labels before it were"
                raise self._file.error(line, cause, f"Name the separator with {_REMEDY}';'")
            self._has_clear_separator = True
            return SEPARATORS.split(cell)
        if "," in cell and not self._is_clearly_separated(cell):
            self._split_at_commas = True
            return self._between_commas(cell)
        words = cell.split()
        if len(words) < 2 or SPACED_IDS.fullmatch(cell):
            return words
        if not self._has_clear_separator and all(map(self._knows, words)):
            return words
        return self._one_name(cell)

    def _is_clearly_separated(self, cell: str) -> bool:
        if not self._has_clear_separator and not self._split_at_commas:
            self._has_clear_separator = any(map(SEPARATORS.search, self._upcoming()))
            if not self._has_clear_separator and self._thesaurus is None:
                self._warn(f"'{cell}' is split at its commas", "none if it is one label")
        return bool(self._has_clear_separator)

    def _one_name(self, cell: str) -> list[str]:
        if self._has_clear_separator is None and self._thesaurus is None:
            others = " ".join(self._upcoming())
            self._has_clear_separator = bool(SEPARATORS.search(others))
            if not (self._has_clear_separator or self._split_at_commas or "," in others):
                self._warn(f"'{cell}' is read as one label", "space if it is several")
        return [cell]

    def _between_commas(self, cell: str) -> list[str]:
        """A name that the thesaurus has keeps its own commas."""
        parts = cell.split(",")
        labels = []
        start = 0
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
