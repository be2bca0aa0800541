"""A record's labels: named in a list or a cell, or marked in a vector or in a column each."""

import math
from functools import partial
from typing import Any

from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.documents.label_cells import BITS, LabelSplitter, is_binary
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.cells import (
    LABEL_KEYS,
    MISSING,
    TRUTH,
    as_list,
    id_of,
    split_list,
    unbracketed,
)
from mltc_toolkit.formats.records.fields import NESTED, is_dspace, is_row_number
from mltc_toolkit.formats.records.records import Header, Record, Records, listing


class LabelReader:
    """Reads the labels of one file's records."""

    def __init__(self, records: Records, file: InputFile, thesaurus: Thesaurus | None) -> None:
        self._records = records
        self._file = file
        self._thesaurus = thesaurus
        self._splitter = LabelSplitter(file, thesaurus, partial(records.upcoming, "labels"))
        #: If not, it does no harm to read them from the wrong column.
        self.are_needed = True
        self._has_indicators = False
        #: The headers in which the column of labels has been chosen.
        self._headers: set[Header] = set()
        #: Whether lists of 0 and 1 are vectors. None until the first such list.
        self._has_vectors: bool | None = None
        #: Whether the column `rejected` names labels. None until a cell leaves that open.
        self._rejects_labels: bool | None = None

    def find_indicators(self, first: Record) -> None:
        """Take two or more columns of 0 and 1 as the labels that they are named after."""
        layout = self._records.layout(first.header)
        other_fields = ("id", "title", "text", "none_applies", "unfinished")
        used = {at for field in other_fields for at in layout.get(field, ())}
        stated = layout.get("labels", [])
        if self._thesaurus is not None and not self._records.is_named("labels"):
            # A label may itself be called "class" or "topic".
            stated = [at for at in stated if not self._may_be_label(first, at)]
        positions = stated or [
            at
            for at in range(len(first.header))
            if at not in used and self._may_be_label(first, at)
        ]
        if len(positions) < 2 or all(_truth(first.values[at]) is None for at in positions):
            return
        columns: dict[str, list[str]] = {first.header[at]: [] for at in positions}
        for record in (first, *self._records.ahead()):
            for name, value in zip(record.header, record.values, strict=True):
                if name in columns and not _is_missing(value):
                    columns[name].append(_mark(value))
        if stated:
            # Columns that list the labels `x` and `y` have two words for yes.
            marks = {mark for column in columns.values() for mark in column}
            is_one_way = len({mark for mark in marks if _truth(mark) and mark.isalpha()}) < 2
            names = list(columns) if is_one_way and marks and None not in map(_truth, marks) else []
        else:
            names = [name for name, marks in columns.items() if self._are_indicators(marks)]
        if len(names) > 1:
            self._records.assign("labels", names)
            self._has_indicators = True
            message = "%s: each of %d columns, from '%s' to '%s', is read as the marks of a label."
            log.info(message, self._file.name, len(names), names[0], names[-1])

    def _may_be_label(self, record: Record, at: int) -> bool:
        name = record.header[at]
        if self._thesaurus is not None:
            return self._thesaurus.find(name) is not None
        is_flag = isinstance(record.values[at], bool) or name.startswith(NESTED)
        return not is_flag and not is_row_number(name)

    def _are_indicators(self, marks: list[str]) -> bool:
        """Any other number makes a column one of counts. A few stray words are faults in it."""
        if self._thesaurus is not None:
            return not marks or any(_truth(mark) is not None for mark in marks)
        numbers = [number for number in map(_number, marks) if number is not None]
        bits = len(numbers) + marks.count("true") + marks.count("false")
        return 2 * bits > len(marks) and {0, 1}.issuperset(numbers)

    def choose_column(self, record: Record) -> None:
        """Of columns such as `tags` and `topic`, take the only one that has the wanted labels."""
        self._headers.add(record.header)
        groups = self._records.label_candidates(record.header)
        if len(groups) < 2:
            return
        records = [record, *self._records.ahead()]
        sampled = [(group, _some_labels(group, records)) for group in groups]
        rivals = [group for group, labels in sampled if self._are_wanted(labels)]
        if len(rivals) > 1 and self.are_needed:
            names = ["+".join(group) for group in rivals]
            cause = f"the labels could be in any of the columns {listing(names)}"
            remedy = f"Choose with --option columns.labels={names[0]}, or join them with +"
            raise self._file.error(None, cause, remedy)
        self._records.assign("labels", (rivals or groups)[0])

    def _are_wanted(self, labels: list[str]) -> bool:
        if self._thesaurus is None or not labels:
            return bool(labels)
        find = self._thesaurus.find
        # Commas or spaces may separate the labels of a cell.
        spellings = ([label, label.partition(",")[0], label.split()[0]] for label in labels)
        known = sum(any(find(unbracketed(one)) is not None for one in forms) for forms in spellings)
        return 2 * known >= len(labels)

    def of(self, record: Record) -> list[str]:
        if record.header not in self._headers:
            self.choose_column(record)
        if self._has_indicators:
            positions = self._records.layout(record.header).get("labels", ())
            return [record.header[at] for at in positions if self._is_marked(record, at)]
        labels = self._listed(record)
        if self._has_vectors is None and is_binary(labels):
            self._has_vectors = self._are_vectors(labels)
        if self._has_vectors and labels:
            return self._marked(labels, record.line)
        if self._thesaurus is None:
            return [self._records.whole("labels", label) for label in labels]
        return labels

    def rejected(self, record: Record) -> list[str]:
        """A column of this name may also say yes or no."""
        split = partial(self._splitter.split, record.line)
        items = self._records.items(record, "rejected", split, optional=True)
        values = self._records.values(record, "rejected")
        if len(values) != 1 or _mark(values[0]) not in TRUTH:
            return items
        # A label may be called `1` or `x`, but a column that says yes or no says nothing else.
        cells = self._records.upcoming("rejected")
        is_known = self._thesaurus is not None and self._thesaurus.find(str(values[0])) is not None
        if self._rejects_labels is None:
            self._rejects_labels = any(_truth(cell) is None for cell in cells)
        return items if is_known or self._rejects_labels else []

    def _listed(self, record: Record) -> list[str]:
        values = self._records.values(record, "labels")
        first: Any = values[0] if values else None
        if type(first) is list and first and type(first[0]) is bool:
            return list(map(_mark, first))
        is_by_name = type(first) is dict and first.keys().isdisjoint(LABEL_KEYS)
        if is_by_name and BITS.issuperset(map(_mark, first.values())):
            return [label for label, mark in first.items() if _truth(mark)]
        columns = self._records.layout(record.header).get("labels")
        in_dspace = columns and is_dspace(record.header[columns[0]])
        split = self._splitter.split_dspace if in_dspace else self._splitter.split
        return self._records.items(record, "labels", partial(split, record.line))

    def _is_marked(self, record: Record, at: int) -> bool:
        if (truth := _truth(value := record.values[at])) is None:
            cause = f"the column '{record.header[at]}' marks a label with 0 or 1, but has '{value}'"
            remedy = "Correct it, or name the labels' columns with --option columns.labels=A+B"
            raise self._file.error(record.line, cause, remedy)
        return truth

    def _are_vectors(self, first: list[str]) -> bool:
        """A list of the labels 0 and 1 names neither twice, and differs in length from others."""
        rows = {tuple(first), *map(tuple, map(self._listed, list(self._records.ahead())))} - {()}
        binary = list(filter(is_binary, rows))
        if any(len(set(row)) < len(row) for row in binary):
            return 2 * len(binary) > len(rows)  # the others are faulty vectors
        return len(binary) == len(rows) > 1

    def _marked(self, vector: list[str], line: int) -> list[str]:
        known = self._thesaurus
        if not is_binary(vector):
            raise self._file.error(line, "these labels are not 0s and 1s, as those before were")
        if known is None or len(known) != len(vector):
            having = "nothing names them" if known is None else f"the thesaurus has {len(known):,}"
            raise self._file.error(
                line,
                f"the labels are a vector of {len(vector):,} indicators, 0 or 1, but {having}",
                f"Pass a list of the {len(vector):,} labels, in their order, as --thesaurus",
            )
        return [label for label, bit in zip(known.ids, vector, strict=True) if _truth(bit)]


def _some_labels(columns: list[str], records: list[Record]) -> list[str]:
    """The first hundred labels in some columns, roughly split."""
    labels: list[str] = []
    for record in records:
        for column, value in zip(record.header, record.values, strict=True):
            if column in columns and value:
                items = split_list(value) if isinstance(value, str) else value
                labels += (str(id_of(item)) for item in as_list(items))
        if len(labels) >= 100:
            break
    return [label.strip() for label in labels if label.strip()]


def _mark(value: Any) -> str:
    return "" if value is None else str(value).strip().lower()


def _is_missing(value: Any) -> bool:
    return not _mark(value) or str(value).strip() in MISSING


def _number(mark: str) -> float | None:
    try:
        return number if math.isfinite(number := float(mark)) else None
    except ValueError:
        return None


def _truth(value: Any) -> bool | None:
    """What a cell of an indicator column says. None if it is no such cell."""
    if (truth := TRUTH.get(mark := _mark(value))) is not None or _is_missing(value):
        return bool(truth)
    return bool(number) if (number := _number(mark)) in (0, 1) else None
