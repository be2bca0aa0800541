"""Makes documents and concepts from records: a table's rows, or JSON objects."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.opening import InputFile
from mltc_toolkit.sources.base import Source
from mltc_toolkit.sources.dates import AmbiguousDate, DateReader
from mltc_toolkit.sources.fields import CONCEPT_FIELDS, DOCUMENT_FIELDS, Columns
from mltc_toolkit.sources.label_cells import LabelSplitter, unbracketed
from mltc_toolkit.sources.languages import header_languages, in_language, same_language

#: How many records are read ahead to settle what one record leaves open.
LOOKAHEAD = 5000
_LABEL_KEYS = ("uri", "id", "label", "name")


class Record(NamedTuple):
    line: int
    header: tuple[str, ...]
    values: Sequence[Any]


class _Fields:
    """Goes through records, giving the values of the current one by field."""

    def __init__(
        self, records: Iterable[Record], fields: Mapping[str, str], file: InputFile
    ) -> None:
        self._records, self._fields, self._file = iter(records), fields, file
        self._columns = Columns.create(file.settings)
        self._layouts: dict[tuple[str, ...], dict[str, list[int]]] = {}
        self._ahead: deque[Record] = deque()

    def __iter__(self) -> Iterator[Record]:
        while record := self._ahead.popleft() if self._ahead else next(self._records, None):
            yield record

    def layout(self, record: Record) -> dict[str, list[int]]:
        if record.header not in self._layouts:
            if len(self._layouts) > LOOKAHEAD:
                self._layouts.clear()
            self._layouts[record.header] = self._columns.locate(self._fields, record.header)
        return self._layouts[record.header]

    def values(self, record: Record, field: str) -> list[Any]:
        values = (record.values[at] for at in self.layout(record).get(field, ()))
        return [value for value in values if value is not None and value != ""]

    def text(self, record: Record, field: str, joint: str = "\n") -> str:
        """A list of paragraphs, or several columns, make one text."""
        parts: list[Any] = []
        for value in self.values(record, field):
            parts += value if isinstance(value, list) else [value]
        if not all(isinstance(part, str) for part in parts):
            name = record.header[self.layout(record)[field][0]]
            raise self._file.error(record.line, f"'{name}' must be text")
        return joint.join(parts).strip()

    def upcoming(self, field: str) -> Iterator[str]:
        for record in self._read_ahead():
            yield from (v.strip() for v in self.values(record, field) if isinstance(v, str))

    def require(self, first: Record, *needed: str) -> None:
        """Refuse a file that has none of `needed`, or lacks a column that an option names."""
        named = [(field,) for field in self._fields if getattr(self._columns, field, None)]
        for choice in filter(None, [*named, needed]):
            if self.layout(first).keys() & choice or any(
                self.layout(record).keys() & choice for record in self._read_ahead()
            ):
                continue
            given, option = getattr(self._columns, choice[0]), choice[0].replace("_", "-")
            wanted = f"named '{given}'" if given else f"for the {option.replace('-', ' ')}"
            raise self._file.error(
                first.line,
                f"found no column {wanted} among {listing(first.header)}",
                f"Name it with --option columns.{option}=NAME",
            )

    def _read_ahead(self) -> Iterable[Record]:
        self._ahead.extend(islice(self._records, LOOKAHEAD - len(self._ahead)))
        return self._ahead


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(f"'{name[:40]}'" for name in names[:12]) or "none"
    return shown + (", ..." if len(names) > 12 else "")


def documents_from(
    records: Iterable[Record], file: InputFile, source: Source
) -> Iterator[Document]:
    fields = _Fields(records, DOCUMENT_FIELDS, file)
    splitter = LabelSplitter(file, source.thesaurus, lambda: fields.upcoming("labels"))
    dates = DateReader(file.options.date_order, lambda: fields.upcoming("date"))

    def date_of(record: Record) -> str:
        if not (text := fields.text(record, "date")):
            return ""
        try:
            return dates.read(text)
        except AmbiguousDate:
            raise file.error(
                record.line,
                f"the date '{text}' may start with the day or with the month",
                "Say which with --option input.date-order=dmy or mdy",
            ) from None
        except ValueError:
            where = f"'{text[:40]}' in {file.name}, line {record.line}"
            source.problems.add("unreadable dates", where)
            return ""

    for number, record in enumerate(fields):
        features = _features(record, file) if "features" in record.header else None
        if number == 0:
            needed = ("labels",) if source.labels_only else ("text", "title")
            fields.require(record, *(needed if features is None else ()))
        yield Document(
            id=fields.text(record, "id", "-"),
            title=fields.text(record, "title", " "),
            text=fields.text(record, "text"),
            labels=_labels(fields.values(record, "labels"), splitter, file, record.line),
            date=date_of(record),
            features=features,
        )


def concepts_from(records: Iterable[Record], file: InputFile) -> Iterator[Concept]:
    localised = cache(partial(_localised, file))
    records = (record._replace(header=localised(record.header)) for record in records)
    fields = _Fields(records, CONCEPT_FIELDS, file)
    splitters = {
        field: LabelSplitter(file, None, partial(fields.upcoming, field))
        for field in ("synonyms", "parents", "successors")
    }
    for number, record in enumerate(fields):
        if number == 0:
            fields.require(record, "concept_name", "concept_id")
        name = fields.text(record, "concept_name", " ")
        has_ids = "concept_id" in fields.layout(record)
        identifier = unbracketed(fields.text(record, "concept_id", "-")) if has_ids else name
        if not identifier:
            raise file.error(record.line, "this concept has no id", "Give it one, or remove it")
        synonyms, parents, successors = (
            _labels(fields.values(record, field), splitter, file, record.line)
            for field, splitter in splitters.items()
        )
        flags = {str(flag).strip().lower() for flag in fields.values(record, "deprecated")}
        yield Concept(
            id=identifier,
            label=name,
            synonyms=synonyms,
            parents=parents,
            notation=fields.text(record, "notation"),
            deprecated=bool(flags & {"true", "yes", "y", "1", "x"}),
            successors=successors,
        )


def _localised(file: InputFile, header: tuple[str, ...]) -> tuple[str, ...]:
    language, columns = file.settings.language, Columns.create(file.settings)
    if columns.concept_name is not None:
        return header
    if tags := header_languages(header):
        languages = ", ".join(sorted(tags))
        if any(same_language(tag, language) for tag in tags):
            log.info("%s has names in: %s. Using '%s'.", file.name, languages, language)
        else:
            message = "%s has no names in '%s'. --language chooses among: %s."
            log.warning(message, file.name, language, languages)
    return tuple(in_language(header, language))


def _labels(
    values: list[Any], splitter: LabelSplitter, file: InputFile, line: int
) -> tuple[str, ...]:
    labels: list[str] = []
    for value in values:
        if isinstance(value, str):
            labels += splitter.split(value.strip(), line)
            continue
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                item = next((item[key] for key in _LABEL_KEYS if item.get(key)), item)
            if isinstance(item, str):
                labels.append(item)
            elif item is not None:
                raise file.error(line, "labels must be a list of ids, URIs or names")
    return tuple(labels)


def _features(record: Record, file: InputFile) -> dict[str, float] | None:
    given = record.values[record.header.index("features")]
    if not isinstance(given, dict):
        return None
    try:
        features = {name: float(value) for name, value in given.items()}
        if all(map(math.isfinite, features.values())):
            return {name: value for name, value in features.items() if value}
    except (TypeError, ValueError):
        pass
    raise file.error(record.line, "every feature must be a finite number")
