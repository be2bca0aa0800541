"""The Extreme Classification Repository's format: `LABEL,LABEL FEATURE:VALUE ...`."""

import math
import re
import sys
from collections.abc import Iterator, Sequence

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile

_HEADER = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]+(\d{1,18})[ \t]*(?:\n|\Z)")
_WITHOUT_HEADER = (0, sys.maxsize, sys.maxsize)
_ROW = re.compile(r"\s*(?:\d+(?:,\d+)*[ \t]+)?\d+:[-+.\deE]+(?:[ \t]+\d+:|[ \t]*\n|\Z)")


class XcSource(Source):
    """The Extreme Classification Repository's sparse text format: ready-made features."""

    name = "xc"
    kinds = ("text",)

    def recognises(self, file: InputFile) -> bool:
        if header := _HEADER.match(file.head):
            return bool(re.search(r"^[\d,]*[ \t]*\d+:", file.head[header.end() :], re.M))
        lines = file.head.split("\n", 3)[:3]
        return len(lines) == 3 and all(_ROW.match(line) for line in lines if line.strip())

    def documents(self, file: InputFile) -> Iterator[Document]:
        header = _HEADER.match(file.head)
        rows, width, labels = map(int, header.groups()) if header else _WITHOUT_HEADER
        names = self._label_names(labels)
        count = 0
        header_line = header[0].rstrip().count("\n") + 1 if header else 0
        for number, line in file.lines(blank=True):
            # Where the header counts on it, a blank line is a row with nothing in it.
            if number <= header_line or not (line.strip() or count < rows):
                continue
            count += 1
            try:
                assigned, features = _parse(line, labels, width)
            except ValueError as error:
                raise file.error(number, str(error)) from None
            yield Document(
                labels=tuple(names[label] if names else str(label) for label in assigned),
                features=features,
            )
        if header and count != rows:
            cause = f"the first line promises {rows} rows, but there are {count}"
            raise file.error(None, cause, "Correct that line, or remove it")

    def _label_names(self, count: int) -> Sequence[str]:
        """A list with a name for every label names them by position, from 0."""
        known = self.thesaurus
        if known is None or len(known) != count:
            return ()
        return () if all(str(label) in known.index for label in range(count)) else known.ids


def _parse(line: str, label_count: int, width: int) -> tuple[list[int], dict[str, float]]:
    tokens = line.replace(", ", ",").split()
    try:
        first = tokens.pop(0) if tokens and ":" not in tokens[0] else ""
        labels = [int(label) for label in first.split(",") if label]
        pairs = (token.split(":") for token in tokens)
        values = {int(index): float(value) for index, value in pairs}
    except ValueError:
        raise ValueError("expected LABEL,LABEL FEATURE:VALUE ..., all of them numbers") from None
    if len(values) != len(tokens):
        raise ValueError("a feature is given twice")
    if not all(map(math.isfinite, values.values())):
        raise ValueError("every value must be a finite number")
    for kind, indexes, limit in (("label", labels, label_count), ("feature", values, width)):
        if indexes and not 0 <= min(indexes) <= max(indexes) < limit:
            raise ValueError(f"a {kind} is negative, or beyond the count in the first line")
    return labels, {sys.intern(str(index)): value for index, value in values.items() if value}
