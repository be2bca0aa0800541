"""Makes concepts from records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.languages import definition_column, name_column, standard_tag
from mltc_toolkit.formats.records.cells import MISSING, TRUTH, as_list, split_list, unbracketed
from mltc_toolkit.formats.records.fields import CONCEPT_FIELDS
from mltc_toolkit.formats.records.records import Record, Records
from mltc_toolkit.formats.thesauri.vocabularies import means_retired, says_retired


def concepts_from(given: Iterable[Record], file: InputFile, source: Source) -> Iterator[Concept]:
    records = Records(given, CONCEPT_FIELDS, file, source.problems)
    concepts: list[Concept] = []
    parents: dict[str, list[str]] = defaultdict(list)
    for record in records:
        if not concepts:
            records.require(record, "concept_name", "concept_id", "names")
        concepts.append(_concept(record, records, file))
        for child in records.items(record, "children", split_list, optional=True):
            parents[unbracketed(child.strip())].append(concepts[-1].id)
    records.report_unread()
    for concept in concepts:
        above = parents.get(concept.id) or parents.get(concept.label)
        yield replace(concept, parents=(*concept.parents, *above)) if above else concept


def _concept(record: Record, records: Records, file: InputFile) -> Concept:
    def items(field: str, optional: bool = False) -> tuple[str, ...]:
        return tuple(records.items(record, field, split_list, optional))

    record, names = _with_names_apart(record, records, file)
    name = records.text(record, "concept_name", " ")
    identifier = records.whole("concept_id", unbracketed(records.text(record, "concept_id", "-")))
    if "concept_id" not in records.layout(record.header):
        name = unbracketed(name) if ":" in name else name
        identifier = name or _first_name(names, file.settings.languages)
    if not identifier:
        raise file.error(record.line, "this concept has no id", "Give it one, or remove it")
    successors = tuple(filter(str.strip, items("successors")))
    is_retired = _is_retired(record, records, file)
    is_nameless = _is_annif(record.header) and not any(map(any, names.values()))
    definitions = _definitions(record, records)
    return Concept(
        id=identifier,
        label=name,
        synonyms=items("synonyms"),
        parents=items("parents"),
        notation=next(iter(records.items(record, "notation", _one_value)), ""),
        definition=definitions.pop("", ""),
        definition_by_language=definitions,
        marc_field=records.text(record, "marc_field", " "),
        deprecated=is_nameless or (bool(successors) if is_retired is None else is_retired),
        successors=successors,
        names=names,
        schemes=items("schemes", optional=True),
        collections=items("collections", optional=True),
        types=items("types", optional=True),
    )


def _first_name(names: dict[str, tuple[str, ...]], languages: Iterable[str]) -> str:
    tags = [*map(standard_tag, languages), *names]
    return next((names[tag][0] for tag in tags if tag in names and names[tag][0]), "")


def _definitions(record: Record, records: Records) -> dict[str, str]:
    """By language tag, from columns such as `definition_fi` or objects such as `{"fi": ...}`."""
    notes: dict[str, list[str]] = defaultdict(list)
    for at in records.layout(record.header).get("definition", ()):
        given = record.values[at]
        if not isinstance(given, dict):
            given = {definition_column(record.header[at]): given}
        for tag, value in given.items():
            for text in as_list(value):
                if isinstance(text, str) and text.strip() and text not in MISSING:
                    notes[standard_tag(tag)].append(text)
    return {tag: " ".join(dict.fromkeys(texts)) for tag, texts in notes.items()}


def _is_annif(header: tuple[str, ...]) -> bool:
    """In Annif's CSV vocabulary, a concept without a name is deprecated."""
    others = set(header) - {"uri", "notation"}
    return "uri" in header and bool(others) and all(map(name_column, others))


def _one_value(cell: str) -> list[str]:
    return [] if cell in ("nan", "NaN", "NULL", "null", "N/A", "#N/A") else [cell]  # NA is a class


def _is_retired(record: Record, records: Records, file: InputFile) -> bool | None:
    """What a flag or a status says, if there is one."""
    for field in ("deprecated", "active", "status"):
        for mark in (str(value).strip() for value in records.values(record, field)):
            if means_retired(mark):
                return True
            if field == "deprecated" and (retired := says_retired(mark)) is not None:
                return retired
            if field == "active" and mark.lower() in TRUTH:
                return not TRUTH[mark.lower()]
            if field != "status" and mark not in MISSING:
                where = f"'{mark[:40]}' in {file.name}, line {record.line}"
                file.note(f"values of '{field}' that are neither true nor false, ignored", where)
    return None


def _with_names_apart(
    record: Record, records: Records, file: InputFile
) -> tuple[Record, dict[str, tuple[str, ...]]]:
    """The names in stated languages, and the record without them.

    They stand in columns such as `label_fi`, or in objects such as `{"fi": ...}`.
    """
    layout = records.layout(record.header)
    values = list(record.values)
    preferred: dict[str, Any] = {}
    synonyms: dict[str, list[Any]] = defaultdict(list)
    for field in ("concept_name", "names", "synonyms"):
        for at in layout.get(field, ()):
            given = values[at]
            is_preferred = field != "synonyms"
            if field == "names" and (column := name_column(record.header[at])):
                tag, is_preferred = column
                is_list_in_a_cell = isinstance(given, str) and not is_preferred
                given = {tag: split_list(given) if is_list_in_a_cell else given}
            if not isinstance(given, dict):
                continue
            values[at] = None
            for tag, in_language in given.items():
                row = [name for name in as_list(in_language) if name is not None]
                if is_preferred and row and not preferred.get(standard_tag(tag)):
                    preferred[standard_tag(tag)] = row.pop(0)
                synonyms[standard_tag(tag)] += row
    names = {tag: (preferred.get(tag, ""), *row) for tag, row in synonyms.items()}
    if not all(isinstance(name, str) for row in names.values() for name in row):
        raise file.error(record.line, "a concept's names must be text")
    return record._replace(values=values), names
