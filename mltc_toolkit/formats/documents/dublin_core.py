"""Dublin Core XML: saved OAI-PMH responses, exports of records, and DSpace's own files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.dates import is_iso
from mltc_toolkit.formats.files.markup import root_name
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.xml_records import xml_records
from mltc_toolkit.formats.records.cells import MISSING

_NAMESPACE = "purl.org/dc/"
#: Elements that hold one record's Dublin Core elements.
_CONTAINERS = ("dc", "qualifieddc", "dublin_core", "dim")
#: Formats that borrow a few of Dublin Core's elements, and are something else.
_BORROWERS = ("RDF", "rss", "feed", "html", "svg", "package", "TEI", "TEI.2")
_METADATA = ("creator", "contributor", "publisher", "type", "source")
_ELEMENTS = {"title", "description", "abstract", "subject", "identifier", "date", *_METADATA}
#: DSpace's qualifiers for what tells of the deposit, not of the work.
_ADMINISTRATIVE = ("provenance", "accessioned", "available", "sponsorship", "version")
_DATE = re.compile(r"(?<!\d)(1\d|20)\d\d(-(0[1-9]|1[0-2])(-[0-3]\d)?)?(?!\d)")

Values = dict[str, list[str]]


@dataclass
class DublinCoreSource(Source):
    """Dublin Core records in XML, such as a saved OAI-PMH response."""

    name = "dublin-core"

    #: The elements that make the text.
    text: str = "abstract,description,tableOfContents"
    #: The elements that hold labels. DSpace's may have a qualifier, as in `subject.yso`.
    subjects: str = "subject"

    def recognises(self, file: InputFile) -> bool:
        root = root_name(file)
        declares = bool(root) and _NAMESPACE in file.head and root not in _BORROWERS
        return declares or root in ("OAI-PMH", *_CONTAINERS)

    def documents(self, file: InputFile) -> Iterator[Document]:
        for record in xml_records(file, _is_record):
            if record.find("header[@status='deleted']") is not None:
                continue
            inside = (own for own in record.iter() if own.tag != "header" and _holds_elements(own))
            container = next(inside, record)
            if container.tag not in _CONTAINERS and _NAMESPACE not in file.head:
                remedy = "Harvest them with metadataPrefix=oai_dc, or as MARCXML"
                raise file.error(None, "its records are not Dublin Core or MARC", remedy)
            harvested_as = record.findtext("header/identifier", "").strip()
            yield self._document(harvested_as, _values(container))

    def _document(self, harvested_as: str, values: Values) -> Document:
        def of(elements: str) -> list[str]:
            found = (value for name in elements.split(",") for value in values[name.strip()])
            return list(dict.fromkeys(found))

        # DSpace lists the days of deposit too, and they come after the publication.
        dated = of("issued,date.issued") or of("date,created")
        dates = [
            own[0] if is_iso(own[0]) else own[0][:4] for own in map(_DATE.search, dated) if own
        ]
        titles = of("title")
        return Document(
            id=harvested_as or next(iter(of("identifier.uri,identifier")), ""),
            title=next(iter(titles), ""),
            text="\n".join([*titles[1:], *of("alternative"), *of(self.text)]),
            labels=tuple(label for value in of(self.subjects) for label in self._labels(value)),
            date=min(dates, default=""),
            language=next(iter(of("language")), ""),
            metadata={name: tuple(values[name]) for name in _METADATA if values[name]},
        )

    def _labels(self, subject: str) -> list[str]:
        """Repositories often put several subjects into one element."""
        is_one = self.thesaurus is not None and self.thesaurus.find(subject) is not None
        if subject in MISSING and not is_one:
            return []
        return [subject] if is_one else re.split(r";|\|\|", subject)


def _is_record(element: Element) -> bool:
    """A list of records may have a title too, but its other children have children."""
    if element.tag == "record" or element.tag in _CONTAINERS:
        return True
    return _holds_elements(element) and not any(map(len, element))


def _holds_elements(element: Element) -> bool:
    return element.tag in _CONTAINERS or any(child.tag in _ELEMENTS for child in element)


def _values(container: Element) -> Values:
    """The texts by element. DSpace's also stand under `element.qualifier`."""
    values: Values = defaultdict(list)
    for child in container:
        name, qualifier = child.get("element", child.tag), child.get("qualifier")
        link = next((value for key, value in child.items() if key.endswith("resource")), "")
        value = link or " ".join("".join(child.itertext()).split())
        if value and qualifier not in _ADMINISTRATIVE:
            values[name].append(value)
            if qualifier:
                values[f"{name}.{qualifier}"].append(value)
    return values
