"""Streams the records of an XML file, so that only a few of them are in memory."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder

from mltc_toolkit.formats.files.harvest import Harvest, Header
from mltc_toolkit.formats.files.markup import checked_xml, root_name
from mltc_toolkit.formats.files.opening import InputFile

Test = Callable[[Element], bool]


def xml_records(file: InputFile, is_record: Test) -> Iterator[Element]:
    """The outermost elements that are records, in order. Their names have no prefix.

    Of an OAI-PMH response they are its `record` elements. Deleted ones are left out, and
    `file.harvest` is told of each.
    """
    harvest = file.harvest or Harvest()
    is_page = root_name(file) == "OAI-PMH"
    for record in _page_records(file, harvest) if is_page else _elements(file, is_record):
        identifier = record.findtext("header/identifier", "").strip()
        header = Header(identifier, record.findtext("header/datestamp", "").strip())
        if record.find("header[@status='deleted']") is not None:
            harvest.hold(header, None)
            continue
        harvest.reading = header if identifier else None
        yield record
        harvest.reading = None


def _page_records(file: InputFile, harvest: Harvest) -> Iterator[Element]:
    requested = ""
    promised = ""
    parts = ("request", "error", "record", "resumptionToken")
    for element in _elements(file, lambda element: element.tag in parts):
        text = " ".join((element.text or "").split())
        if element.tag == "record":
            yield element
        elif element.tag == "request":
            requested = element.get("resumptionToken", "").strip()
        elif element.tag == "resumptionToken":
            promised = text
        elif (code := element.get("code")) == "noRecordsMatch":
            file.note("OAI-PMH responses which say that no records match", file.name)
        else:
            cause = f"the repository answered with the OAI-PMH error {code}: '{text[:200]}'"
            raise file.error(None, cause, "Harvest it again")
    harvest.add_page(file.name, requested, promised)


def _elements(file: InputFile, is_wanted: Test) -> Iterator[Element]:
    tree = TreeBuilder()
    top = tree.start("file", {})
    pending_bytes = 0
    for chunk in checked_xml(file, tree):
        pending_bytes += len(chunk)
        if pending_bytes > file.options.record_limit:
            raise file.too_long(None)
        # The parser is somewhere along the last children, so all that stands before them is whole.
        parent = top
        while len(parent) and (parent is top or not is_wanted(parent)):
            for element in _outermost(parent[:-1], is_wanted):
                pending_bytes = 0
                yield element
            del parent[:-1]
            parent = parent[0]
    yield from _outermost(list(top), is_wanted)


def _outermost(elements: list[Element], is_wanted: Test) -> Iterator[Element]:
    for element in elements:
        yield from [element] if is_wanted(element) else _outermost(list(element), is_wanted)
