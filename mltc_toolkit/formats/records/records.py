"""Records, which are a table's rows or JSON objects, and the fields that they hold."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from mltc_toolkit.core.progress import log
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.records.fields import Columns

#: How many records are read ahead to settle what one record leaves open.
LOOKAHEAD = 5000
#: Where a label that is a JSON object keeps its id, or else its name.
_LABEL_KEYS = ("uri", "id", "label", "name")


class Record(NamedTuple):
    line: int
    header: tuple[str, ...]
    values: Sequence[Any]

    @classmethod
    def of(cls, line: int, fields: Mapping[str, Any]) -> "Record":
        return cls(line, tuple(fields), list(fields.values()))


class Records:
    """Goes through a file's records, and gives their values by field."""

    def __init__(
        self, records: Iterable[Record], fields: Mapping[str, str], file: InputFile
    ) -> None:
        self._records, self._fields, self._file = iter(records), fields, file
        self._columns = Columns.create(file.settings)
        self._layouts: dict[tuple[str, ...], dict[str, list[int]]] = {}
        self._ahead: deque[Record] = deque()

    def __iter__(self) -> Iterator[Record]:
        count = 0
        while record := self._ahead.popleft() if self._ahead else next(self._records, None):
            count += 1
            if count == 2:  # not at the first, or a folder would give a note for each document
                self._note_unread(record)
            yield record

    def layout(self, record: Record) -> dict[str, list[int]]:
        """The positions of each field that the record has."""
        if (layout := self._layouts.get(record.header)) is None:
            if len(self._layouts) > LOOKAHEAD:
                self._layouts.clear()
            layout = self._columns.locate(self._fields, record.header)
            self._layouts[record.header] = layout
        return layout

    def values(self, record: Record, field: str) -> list[Any]:
        values, positions = record.values, self.layout(record).get(field, ())
        return [values[at] for at in positions if values[at] not in (None, "")]

    def text(self, record: Record, field: str, joint: str = "\n") -> str:
        """A list of paragraphs, or several columns, make one text."""
        positions = self.layout(record).get(field)
        if positions is None:
            return ""
        if len(positions) == 1 and isinstance(only := record.values[positions[0]], str):
            return only.strip()
        parts: list[Any] = []
        for value in self.values(record, field):
            parts += value if isinstance(value, list) else [value]
        try:
            return joint.join(parts).strip()
        except TypeError:
            name = record.header[positions[0]]
            raise self._file.error(record.line, f"'{name}' must be text") from None

    def items(self, record: Record, field: str, split: Callable[[str], list[str]]) -> list[str]:
        """The members of a list, or the parts of a cell."""
        found: list[str] = []
        for value in self.values(record, field):
            if isinstance(value, str):
                found += split(value.strip())
                continue
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, dict):
                    item = next((item[key] for key in _LABEL_KEYS if item.get(key)), item)
                if isinstance(item, str):
                    found.append(item)
                elif item is not None:
                    raise self._file.error(record.line, f"{field} must be a list of ids or names")
        return found

    def upcoming(self, field: str) -> Iterator[str]:
        for record in self._read_ahead():
            yield from (v.strip() for v in self.values(record, field) if isinstance(v, str))

    def require(self, first: Record, *needed: str) -> None:
        """Refuse a file that has none of `needed`, or lacks a column that an option names."""
        named = [(field,) for field in self._fields if getattr(self._columns, field, None)]
        for choice in [*named, needed]:
            if self.layout(first).keys() & choice or any(
                self.layout(record).keys() & choice for record in self._read_ahead()
            ):
                continue
            if choice == ("labels",):  # new documents have none yet
                log.warning("%s has no column '%s'.", self._file.name, self._columns.labels)
                continue
            given, option = getattr(self._columns, choice[0]), choice[0].replace("_", "-")
            wanted = f"named '{given}'" if given else f"for the {option.replace('-', ' ')}"
            raise self._file.error(
                first.line if first.line == 1 else None,
                f"found no column {wanted} among {_listing(first.header)}",
                f"Name it with --option columns.{option}=NAME",
            )

    def _read_ahead(self) -> Iterable[Record]:
        self._ahead.extend(islice(self._records, LOOKAHEAD - len(self._ahead)))
        return self._ahead

    def _note_unread(self, record: Record) -> None:
        layout = self.layout(record)
        used = {at for positions in layout.values() for at in positions}
        if unread := [name for at, name in enumerate(record.header) if name and at not in used]:
            sources = (
                f"{field.replace('_', ' ')} from {_listing([record.header[at] for at in found])}"
                for field, found in layout.items()
            )
            log.info("%s: %s. Not read: %s.", self._file.name, "; ".join(sources), _listing(unread))


def _listing(names: Sequence[str]) -> str:
    shown = ", ".join(f"'{name[:40]}'" for name in names[:12]) or "none"
    return shown + (", ..." if len(names) > 12 else "")
