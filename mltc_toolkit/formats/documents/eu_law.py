"""Two corpora of EU law as they are published: JRC-Acquis and EURLEX57K."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.thesaurus import Concept
from mltc_toolkit.files.json_values import json_values
from mltc_toolkit.files.markup import read_xml, root_name
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.dates import find_date
from mltc_toolkit.formats.documents.mapping import documents_from
from mltc_toolkit.formats.records.records import Record
from mltc_toolkit.formats.thesauri.mapping import concepts_from

_PARTS_OF_AN_ACT = ("header", "recitals", "main_body", "attachments")


class TeiSource(Source):
    """JRC-Acquis: one act in TEI XML, labelled with EuroVoc numbers."""

    name = "tei"

    def recognises(self, file: InputFile) -> bool:
        return root_name(file) in ("TEI.2", "TEI")

    def documents(self, file: InputFile) -> Iterator[Document]:
        root = read_xml(file)
        celex = root.get("n", "")
        titles = [_text(title) for title in root.iterfind(".//titleStmt/title")]
        titles = [title for title in titles if not title.startswith("JRC-ACQUIS")]
        paragraphs = list(filter(None, map(_text, root.iterfind("text//p"))))
        yield Document(
            id=celex or file.stem,
            title=next(filter(None, titles + paragraphs), ""),
            text="\n".join(paragraphs),
            labels=tuple(map(_text, root.iter("classCode"))),
            date=_celex_year(celex),  # the header's date is that of the file, not of the act
        )


class EurlexActSource(Source):
    """EURLEX57K's acts, as JSON with a header, recitals, a main body and attachments."""

    name = "eurlex57k"

    def recognises(self, file: InputFile) -> bool:
        return file.head.lstrip()[:1] in ("{", "[") and bool(
            re.search(r'"(main_body|recitals)"\s*:', file.head)
        )

    def documents(self, file: InputFile) -> Iterator[Document]:
        for act in documents_from(self._records(file), file, self):
            yield replace(act, date=act.date or find_date(act.title) or _celex_year(act.id))

    def _records(self, file: InputFile) -> Iterator[Record]:
        for line, act in json_values(file):
            if not isinstance(act, dict):
                raise file.error(line, "expected an object that describes an act")
            parts = (act.pop(part, None) or [] for part in _PARTS_OF_AN_ACT)
            act["text"] = [
                p for part in parts for p in (part if isinstance(part, list) else [part])
            ]
            yield Record.of(line, act)


class EurlexConceptsSource(Source):
    """EURLEX57K.json: one JSON object that holds each concept under its id."""

    name = "eurlex57k-concepts"

    def recognises(self, file: InputFile) -> bool:
        start = r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"(concept_id|label|alt_labels|parents)"'
        return bool(re.match(start, file.head))

    def concepts(self, file: InputFile) -> Iterator[Concept]:
        return concepts_from(self._records(file), file)

    def _records(self, file: InputFile) -> Iterator[Record]:
        for line, concepts in json_values(file):
            entries = concepts.items() if isinstance(concepts, dict) else [("", concepts)]
            for identifier, concept in entries:
                if not isinstance(concept, dict):
                    raise file.error(line, "expected an object for each concept, under its id")
                concept["id"] = identifier
                yield Record.of(line, concept)


def _text(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def _celex_year(celex: str) -> str:
    return celex[1:5] if re.match(r"\w(19|20)\d\d[A-Z]", celex) else ""
