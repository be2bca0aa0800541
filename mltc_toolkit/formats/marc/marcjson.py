"""MARC-in-JSON: an array of records, or one on each line."""

import json
from collections.abc import Iterator
from typing import Any

from pymarc import Field, Subfield

from mltc_toolkit.formats.files.json_values import JsonScanner
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.marc.entry import BadRecord, Entry, control_field, data_field, new_record
from mltc_toolkit.formats.marc.forms import MARC_JSON


def read(file: InputFile) -> Iterator[Entry]:
    for line, value in _values(file):
        entry = Entry(MARC_JSON, f"{file.name}, line {line}")
        try:
            match value:
                case {"leader": str(leader), "fields": list(fields), **extras}:
                    entry.record = new_record(leader, list(map(_field, fields)))
                    entry.extras = {str(key): extra for key, extra in extras.items()}
                case _:
                    raise BadRecord("it has no leader or no list of fields")
        except BadRecord as error:
            entry.damage = str(error)
            entry.stored = _as_json(value)
        yield entry


def dump(entry: Entry) -> bytes:
    record = new_record(entry.unicode_leader(), list(entry.unicode_fields())).as_dict()
    return _as_json({**entry.extras, **record} if entry.form is MARC_JSON else record)


def _values(file: InputFile) -> Iterator[tuple[int, Any]]:
    """With numbers as numbers, so that they are written back as such."""
    with file.text() as stream:
        yield from JsonScanner(file, stream, json.JSONDecoder(strict=False)).values()


def _field(value: Any) -> Field:
    match _only_item(value):
        case tag, str(data):
            return control_field(tag, data)
        case tag, {"ind1": str(first), "ind2": str(second), "subfields": list(subfields)}:
            pairs = [Subfield(*_only_item(subfield)) for subfield in subfields]
            if all(isinstance(text, str) for _, text in pairs):
                return data_field(tag, first, second, pairs)
    raise BadRecord(f"field {next(iter(value))} lacks an indicator, its subfields or their text")


def _only_item(value: Any) -> tuple[str, Any]:
    if not isinstance(value, dict) or len(value) != 1:
        raise BadRecord("a field or subfield is not an object with one key")
    return next(iter(value.items()))


def _as_json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
