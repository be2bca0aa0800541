"""EURLEX57K's thesaurus as it is published."""

import re
from collections.abc import Iterator

from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.files.json_values import first_value, json_values
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.records.records import Record
from mltc_toolkit.formats.thesauri.mapping import concepts_from

_START = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"(concept_id|label|alt_labels|parents)"')


class EurlexConceptsSource(Source):
    """EURLEX57K.json: one JSON object that holds each concept under its id."""

    name = "eurlex57k-concepts"
    kinds = ("text",)

    def recognises(self, file: InputFile) -> bool:
        value = _START.match(file.head) and first_value(file)
        return isinstance(value, dict) and all(isinstance(each, dict) for each in value.values())

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        return concepts_from(self._records(file), file, self)

    def _records(self, file: InputFile) -> Iterator[Record]:
        for line, concepts in json_values(file):
            entries = concepts.items() if isinstance(concepts, dict) else [("", concepts)]
            for identifier, concept in entries:
                if not isinstance(concept, dict):
                    raise file.error(line, "expected an object for each concept, under its id")
                concept["id"] = identifier
                yield Record.of(line, concept)
