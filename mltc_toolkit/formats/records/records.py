"""Records, which are a table's rows or JSON objects, and the fields that they hold."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.core.progress import Problems, log
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.cells import as_list, id_of
from mltc_toolkit.formats.records.exports import text_of
from mltc_toolkit.formats.records.fields import NESTED, NO_COLUMN, Columns, Fields, Layout

#: How many records are read ahead to settle what one record leaves open.
LOOKAHEAD = 5000
_WHOLE_FLOAT = re.compile(r"\d+\.0?")

Header = tuple[str, ...]


class Record(NamedTuple):
    """Values are as in JSON, but numbers are texts, as they were spelled."""

    line: int
    header: Header
    values: Sequence[Any]

    @classmethod
    def of(cls, line: int, fields: Mapping[str, Any]) -> "Record":
        if isinstance(metadata := fields.get("metadata"), dict):
            fields = {key: value for key, value in fields.items() if key != "metadata"}
            fields |= {NESTED + key: value for key, value in metadata.items()}
        return cls(line, tuple(fields), list(fields.values()))


class Records:
    """Goes through a file's records, and gives their values by field."""

    def __init__(
        self,
        records: Iterable[Record],
        fields: Fields,
        file: InputFile,
        problems: Problems,
    ) -> None:
        self._records = iter(records)
        self._fields = fields
        self._file = file
        self._problems = problems
        self._columns = Columns.create(file.settings)
        self.layouts: dict[Header, Layout] = {}
        self._assigned: dict[str, set[str]] = {}
        self._ahead: deque[Record] = deque()
        #: For each field, the columns that have filled it so far, in order.
        self.sources: dict[str, dict[str, None]] = {}
        #: All the columns so far, in order.
        self._seen: dict[str, None] = {}
        #: For each field, whether all its decimal numbers are whole.
        self._floats: dict[str, bool] = {}

    @property
    def has_named_columns(self) -> bool:
        return any(map(self.is_named, self._fields))

    def is_named(self, field: str) -> bool:
        """Whether an option names the field's column."""
        return getattr(self._columns, field, None) is not None

    def __iter__(self) -> Iterator[Record]:
        while True:
            record = self._ahead.popleft() if self._ahead else next(self._records, None)
            if record is None:
                return
            yield record

    def ahead(self) -> Sequence[Record]:
        """The next few thousand records."""
        self._ahead.extend(islice(self._records, LOOKAHEAD - len(self._ahead)))
        return self._ahead

    def layout(self, header: Header) -> Layout:
        if (layout := self.layouts.get(header)) is None:
            if len(self.layouts) > LOOKAHEAD:
                self.layouts.clear()
            layout = self._settled(header)
            self.layouts[header] = layout
            self._seen |= dict.fromkeys(header)
            for field, positions in layout.items():
                self.sources.setdefault(field, {}).update({header[at]: None for at in positions})
        return layout

    def assign(self, field: str, columns: Iterable[str]) -> None:
        """Read a field from these columns, whatever their names suggest."""
        self._assigned[field] = set(columns)
        self.layouts.clear()
        self.sources.clear()

    def located(self, header: Header) -> Layout:
        """What the names alone suggest."""
        return self._columns.locate(self._fields, header)

    def label_candidates(self, header: Header) -> list[list[str]]:
        """The groups of columns that could equally be the labels, by their names."""
        if "labels" in self._assigned or "labels" not in self.layout(header):
            return []
        groups = self._columns.label_candidates(self._fields, header)
        return [[header[at] for at in positions] for positions in groups]

    def _settled(self, header: Header) -> Layout:
        layout = self.located(header)
        for field, names in self._assigned.items():
            assigned = {at for at, name in enumerate(header) if name in names}
            layout = {other: found for other, found in layout.items() if assigned.isdisjoint(found)}
            layout[field] = sorted(assigned)
        for field in ("id", "labels"):
            is_nested = field in layout and header[layout[field][0]].startswith(NESTED)
            if is_nested and not self.is_named(field) and self._states(field, header):
                del layout[field]
        return layout

    def _states(self, field: str, header: Header) -> bool:
        """Whether any record has the field itself, so that a key of `metadata` only looks alike."""
        keys = {*header, *self._seen, *(key for record in self.ahead() for key in record.header)}
        outer = tuple(key for key in keys if not key.startswith(NESTED))
        return field in self.located(outer) or "document_id" in outer

    def values(self, record: Record, field: str) -> list[Any]:
        positions = self.layout(record.header).get(field, ())
        return [record.values[at] for at in positions if record.values[at] not in (None, "")]

    def text(self, record: Record, field: str, joint: str = "\n") -> str:
        """A list of paragraphs, or several columns, make one text."""
        positions = self.layout(record.header).get(field)
        if positions is None:
            return ""
        if len(positions) == 1 and isinstance(only := record.values[positions[0]], str):
            return only.strip()
        parts: list[Any] = []
        for value in self.values(record, field):
            parts += map(text_of, as_list(value))
        try:
            return joint.join(part for part in parts if part is not None).strip()
        except TypeError:
            name = record.header[positions[0]]
            raise self._file.error(record.line, f"'{name}' must be text") from None

    def items(
        self, record: Record, field: str, split: Callable[[str], list[str]], optional: bool = False
    ) -> list[str]:
        """The members of a list, or the parts of a cell. If `optional`, others are no error."""
        found: list[str] = []
        for value in self.values(record, field):
            if isinstance(value, str):
                found += split(value.strip())
                continue
            for item in map(id_of, as_list(value)):
                if isinstance(item, str):
                    found.append(item)
                elif item is not None and not optional:
                    raise self._file.error(record.line, f"{field} must be a list of ids or names")
        return found

    def whole(self, field: str, text: str) -> str:
        """`1` for `1.0`, where all numbers are so: pandas and Excel make floats of whole ones."""
        if not (text.endswith((".0", ".")) and _WHOLE_FLOAT.fullmatch(text)):
            return text
        if field not in self._floats:
            numbers = re.findall(r"\b\d+\.\d+\b", " ".join(self.upcoming(field)))
            self._floats[field] = all(map(_WHOLE_FLOAT.fullmatch, numbers))
        return text.partition(".")[0] if self._floats[field] else text

    def upcoming(self, field: str) -> Iterator[str]:
        for record in list(self.ahead()):
            yield from (v.strip() for v in self.values(record, field) if isinstance(v, str))

    def require(self, first: Record, *needed: str) -> None:
        """Refuse a file that has none of `needed`, or lacks a column that an option names."""
        self.layout(first.header)
        for field in () if self._columns.optional else self._fields:
            column = getattr(self._columns, field, None)
            if not column or column == NO_COLUMN or self.has_any(field):
                continue
            if field == "labels":  # new documents have none yet
                log.warning("%s has no column '%s'.", self._file.name, column)
            else:
                raise self._missing(first, field, f"named '{column}'")
        if not self.has_any(*needed):
            raise self._missing(first, needed[0], f"for the {needed[0].replace('_', ' ')}")

    def has_any(self, *fields: str) -> bool:
        """Whether a record so far, or one of the next, has a column for one of the fields."""
        if self.sources.keys() & fields:
            return True
        return any(self.layout(record.header).keys() & fields for record in list(self.ahead()))

    def _missing(self, first: Record, field: str, wanted: str) -> InputError:
        return self._file.error(
            first.line if first.line == 1 else None,
            f"found no column {wanted} among {listing(first.header)}",
            f"Name it with --option columns.{field.replace('_', '-')}=NAME",
        )

    def report_unread(self, remark: str = "") -> None:
        """List the columns that filled no field, unless an earlier file has listed them."""
        used = {name for names in self.sources.values() for name in names} | self._problems.unread
        if unread := [name for name in self._seen if name and name not in used]:
            self._problems.unread.update(unread)
            sources = "; ".join(
                f"{field.replace('_', ' ')} from {listing(list(names))}"
                for field, names in self.sources.items()
            )
            log.info("%s: %s. Not read: %s%s.", self._file.name, sources, listing(unread), remark)


def listing(names: Sequence[str], limit: int = 100) -> str:
    shown = ", ".join(f"'{name[:40]}'" for name in names[:limit]) or "none"
    return shown + (f" and {len(names) - limit:,} more" if len(names) > limit else "")
