"""Dublin Core and DataCite XML: saved OAI-PMH responses, exports, and DSpace's own files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, tostring

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.documents.dates import is_iso
from mltc_toolkit.formats.files.html_text import plain_text
from mltc_toolkit.formats.files.markup import root_name
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.xml_records import xml_records
from mltc_toolkit.formats.records.cells import MISSING
from mltc_toolkit.formats.unread import unread_format

_NAMESPACES = re.compile(r"purl\.org/dc/|datacite\.org/schema/|dspace\.org/xmlns/dspace/dim")
#: Elements that hold one record's Dublin Core elements. `resource` is DataCite's and OpenAIRE's.
_CONTAINERS = ("dc", "qualifieddc", "dublin_core", "dim", "resource")
#: Formats that borrow a few of Dublin Core's elements, and are something else.
_BORROWERS = ("RDF", "svg", "package", "TEI", "TEI.2")
#: What OAI-PMH and SRU put around a record.
_WRAPPERS = ("metadata", "recordData", "RDF")
_METADATA = ("creator", "contributor", "publisher", "type", "source")
_ELEMENTS = ("title", "description", "abstract", "subject", "identifier", "date", *_METADATA)
#: DataCite gathers the elements of a kind in one that is named after them.
_GROUPS = tuple(f"{name}s" for name in _ELEMENTS)
_QUALIFIERS = ("qualifier", "dateType", "subjectScheme")
#: The qualifiers for what tells of the deposit, not of the work.
_ADMINISTRATIVE = ("provenance", "accessioned", "available", "sponsorship", "version", "updated")
_DATE = re.compile(r"(?<!\d)(1\d|20)\d\d(-(0[1-9]|1[0-2])(-[0-3]\d)?)?(?!\d)")

Values = dict[str, list[str]]


@dataclass
class DublinCoreSource(Source):
    """Dublin Core, DataCite or OpenAIRE records in XML, such as a saved OAI-PMH response."""

    name = "dublin-core"

    #: The elements that make the text.
    text: str = "abstract,description,tableOfContents"
    #: The elements that hold labels. They may have a qualifier or scheme, as in `subject.yso`.
    subjects: str = "subject"

    def recognises(self, file: InputFile) -> bool:
        root = root_name(file)
        if not root or root in _BORROWERS or unread_format(file):
            return False
        return root in ("OAI-PMH", "dc", "dublin_core") or bool(_NAMESPACES.search(file.head))

    def documents(self, file: InputFile) -> Iterator[Document]:
        for record in xml_records(file, _is_record):
            container = _container(record)
            values = _values(container)
            if container.tag not in _CONTAINERS and _is_foreign(record, container, values):
                cause = f"its records, <{container.tag}>, are not Dublin Core, DataCite or MARC"
                raise file.error(None, cause, "Harvest them with metadataPrefix=oai_dc")
            yield self._document(record.findtext("header/identifier", "").strip(), values)

    def _document(self, harvested_as: str, values: Values) -> Document:
        def of(elements: str) -> list[str]:
            found = (
                value for name in elements.split(",") for value in values[name.strip().lower()]
            )
            return list(dict.fromkeys(found))

        def first(elements: str) -> str:
            return next(iter(of(elements)), "")

        # DSpace lists the days of deposit too, and they come after the publication.
        dates = of("issued,date.issued") or of("publicationYear") or of("date,created")
        return Document(
            id=harvested_as or first("identifier.uri,identifier"),
            title=first("title"),
            text="\n".join([*of("title")[1:], *of("alternative"), *of(self.text)]),
            labels=tuple(label for value in of(self.subjects) for label in self._labels(value)),
            date=min(filter(None, map(_iso_date, dates)), default=""),
            language=first("language"),
            metadata={name: tuple(values[name]) for name in _METADATA if values[name]},
        )

    def _labels(self, subject: str) -> list[str]:
        """Repositories often put several subjects into one element."""
        subject = plain_text(subject)
        if self.thesaurus is not None and self.thesaurus.find(subject) is not None:
            return [subject]
        return [] if subject in MISSING else re.split(r";|\|\|", subject)


def _is_record(element: Element) -> bool:
    """A list of records may have a title too, but so have its children."""
    if element.tag in ("record", *_CONTAINERS):
        return True
    if any(child.tag in ("subject", "abstract") for child in element):
        return True
    children = (child for child in element if child.tag not in (*_GROUPS, *_ELEMENTS))
    return _holds_elements(element) and not any(map(_holds_record, children))


def _holds_elements(element: Element) -> bool:
    return any(child.tag in _ELEMENTS or child.tag in _GROUPS for child in element)


def _holds_record(element: Element) -> bool:
    tags = ("record", *_CONTAINERS)
    return any(inner.tag in tags or _holds_elements(inner) for inner in element.iter())


def _container(record: Element) -> Element:
    """The element whose children are the record's fields."""
    for element in record.iter():
        if element.tag in _CONTAINERS and len(element):
            return element
    container = next((child for child in record if child.tag in _WRAPPERS), None)
    if container is None:
        inside = (element for element in record.iter() if element.tag != "header")
        return next(filter(_holds_elements, inside), record)
    while container.tag in _WRAPPERS and len(container) == 1 and len(container[0]):
        container = container[0]
    return container


def _is_foreign(record: Element, container: Element, values: Values) -> bool:
    """Whether it would be read in part: MODS, for one, shares a few names with Dublin Core."""
    if container.tag == "titleInfo" or (len(container) and not _holds_elements(container)):
        return True
    has_title = any(inner.tag.lower().endswith("title") for inner in record.iter())
    return has_title and not values["title"]


def _values(container: Element) -> Values:
    """The texts by element. Those with a qualifier also stand under `element.qualifier`."""
    values: Values = defaultdict(list)
    for child in container:
        for field in child if child.tag in _GROUPS else [child]:
            name = field.get("element", field.tag).lower()
            qualifier = next(filter(None, map(field.get, _QUALIFIERS)), "").lower()
            if (value := _value(field)) and qualifier not in _ADMINISTRATIVE:
                values[name].append(value)
                if qualifier:
                    values[f"{name}.{qualifier}"].append(value)
    return values


def _value(field: Element) -> str:
    """What it links to, or else its text. Of a DataCite creator, that is the name."""
    for key, link in field.items():
        if key.endswith("resource") and link:
            return link
    text = field.text or ""
    if len(field):  # a name, or XHTML or JATS that is not escaped
        inside = "".join(tostring(child, "unicode") for child in field)
        text = field.findtext(f"{field.tag}Name") or plain_text(text + inside)
    return " ".join(text.split())


def _iso_date(text: str) -> str:
    found = _DATE.search(text)
    if found is None:
        return ""
    return found[0] if is_iso(found[0]) else found[0][:4]
