"""Makes documents and concepts from records."""

import math
from collections.abc import Iterable, Iterator
from functools import cache, partial

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.languages import same_language
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.files.unicode import clean
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.dates import AmbiguousDate, DateReader
from mltc_toolkit.formats.documents.fields import CONCEPT_FIELDS, DOCUMENT_FIELDS, Columns
from mltc_toolkit.formats.documents.label_cells import LabelSplitter, split_list, unbracketed
from mltc_toolkit.formats.documents.records import Record, Records
from mltc_toolkit.formats.languages import header_languages, in_language


def documents_from(given: Iterable[Record], file: InputFile, source: Source) -> Iterator[Document]:
    records = Records(given, DOCUMENT_FIELDS, file)
    splitter = LabelSplitter(file, source.thesaurus, partial(records.upcoming, "labels"))
    dates = DateReader(file.options.date_order, partial(records.upcoming, "date"))

    def date_of(record: Record) -> str:
        if source.labels_only or not (text := records.text(record, "date")):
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

    for number, record in enumerate(records):
        features = _features(record, file) if "features" in record.header else None
        if number == 0 and source.labels_only:
            records.require(record, "labels", "text", "title")
        elif number == 0 and features is None:
            records.require(record, "text", "title")
        yield Document(
            id=records.text(record, "id", "-"),
            title=records.text(record, "title", " "),
            text=records.text(record, "text"),
            labels=tuple(records.items(record, "labels", partial(splitter.split, record.line))),
            date=date_of(record),
            features=features,
        )


def _features(record: Record, file: InputFile) -> dict[str, float] | None:
    given = record.values[record.header.index("features")]
    if not isinstance(given, dict):
        return None
    try:
        features = {clean(name): float(value) for name, value in given.items()}
        if all(map(math.isfinite, features.values())):
            return {name: value for name, value in features.items() if value}
    except (TypeError, ValueError):
        pass
    raise file.error(record.line, "every feature must be a finite number")


def concepts_from(given: Iterable[Record], file: InputFile) -> Iterator[Concept]:
    localised = cache(partial(_localised, file))
    given = (Record(line, localised(header), values) for line, header, values in given)
    records = Records(given, CONCEPT_FIELDS, file)
    for number, record in enumerate(records):
        if number == 0:
            records.require(record, "concept_name", "concept_id")
        name = records.text(record, "concept_name", " ")
        has_ids = "concept_id" in records.layout(record)
        identifier = unbracketed(records.text(record, "concept_id", "-")) if has_ids else name
        if not identifier:
            raise file.error(record.line, "this concept has no id", "Give it one, or remove it")
        flags = {str(flag).strip().lower() for flag in records.values(record, "deprecated")}
        yield Concept(
            id=identifier,
            label=name,
            synonyms=tuple(records.items(record, "synonyms", split_list)),
            parents=tuple(records.items(record, "parents", split_list)),
            notation=records.text(record, "notation"),
            deprecated=bool(flags & {"true", "yes", "y", "1", "x"}),
            successors=tuple(records.items(record, "successors", split_list)),
        )


def _localised(file: InputFile, header: tuple[str, ...]) -> tuple[str, ...]:
    language, tags = file.settings.language, sorted(header_languages(header))
    if not tags or Columns.create(file.settings).concept_name is not None:
        return header
    if any(same_language(tag, language) for tag in tags):
        log.info("%s has names in: %s. Using '%s'.", file.name, ", ".join(tags), language)
    else:
        instead = f"those in '{tags[0]}'" if len(tags) == 1 else "ids"
        message = "%s has no names in '%s', so %s are used. --language chooses among: %s."
        log.warning(message, file.name, language, instead, ", ".join(tags))
    return tuple(in_language(header, language))
