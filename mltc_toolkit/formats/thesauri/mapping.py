"""Makes concepts from records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.documents.label_cells import split_list, unbracketed
from mltc_toolkit.formats.languages import name_column, standard_tag
from mltc_toolkit.formats.records.fields import CONCEPT_FIELDS
from mltc_toolkit.formats.records.records import Record, Records
from mltc_toolkit.formats.thesauri.vocabularies import means_retired

_YES = {"true", "t", "yes", "y", "1", "1.0", "x"}
_NO = {"false", "f", "no", "n", "0", "0.0"}
_name_column = cache(name_column)


def concepts_from(given: Iterable[Record], file: InputFile) -> Iterator[Concept]:
    records = Records(given, CONCEPT_FIELDS, file)
    for number, record in enumerate(records):
        if number == 0:
            records.require(record, "concept_name", "concept_id", "names")
        yield _concept(record, records, file)


def _concept(record: Record, records: Records, file: InputFile) -> Concept:
    def items(field: str) -> tuple[str, ...]:
        return tuple(records.items(record, field, split_list))

    def flags(field: str) -> set[str]:
        return {str(flag).strip().lower() for flag in records.values(record, field)}

    names = _names(record, records, file)
    name = records.text(record, "concept_name", " ")
    identifier = unbracketed(records.text(record, "concept_id", "-"))
    if "concept_id" not in records.layout(record):
        wanted = [tag for tag in map(standard_tag, file.settings.languages) if tag in names]
        identifier = name or next((names[t][0] for t in [*wanted, *names] if names[t][0]), "")
    if not identifier:
        raise file.error(record.line, "this concept has no id", "Give it one, or remove it")
    concept = Concept(
        id=identifier,
        label=name,
        synonyms=items("synonyms"),
        parents=items("parents"),
        notation=records.text(record, "notation"),
        successors=items("successors"),
        names=names,
        schemes=items("schemes"),
        collections=items("collections"),
        types=items("types"),
    )
    retired = flags("deprecated") & _YES or flags("active") & _NO
    retired = retired or set(filter(means_retired, flags("deprecated") | flags("status")))
    return replace(concept, deprecated=True) if retired else concept


def _names(record: Record, records: Records, file: InputFile) -> dict[str, tuple[str, ...]]:
    """From columns such as `label_fi`, and from a `names` object."""
    preferred: dict[str, str] = {}
    synonyms: dict[str, list[str]] = defaultdict(list)
    for at in records.layout(record).get("names", ()):
        value: Any = record.values[at]
        if column := _name_column(record.header[at]):
            tag, is_preferred = column
            if is_preferred and isinstance(value, str) and tag not in preferred:
                preferred[tag] = value
            elif value:
                synonyms[tag] += split_list(value) if isinstance(value, str) else value
        elif isinstance(value, dict):
            for tag, row in value.items():
                first, *rest = row if row and isinstance(row, list) else [row or ""]
                preferred[standard_tag(tag)] = first
                synonyms[standard_tag(tag)] += rest
    names = {tag: (preferred.get(tag, ""), *synonyms[tag]) for tag in [*preferred, *synonyms]}
    if not all(isinstance(name, str) for row in names.values() for name in row):
        raise file.error(record.line, "a concept's names must be text")
    return names
