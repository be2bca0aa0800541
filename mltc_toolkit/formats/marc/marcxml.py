"""MARCXML: a collection, one record, or the records inside an OAI-PMH or SRU response."""

import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring
from xml.sax.saxutils import escape, quoteattr

from pymarc import Field, Subfield

from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.xml_records import xml_records
from mltc_toolkit.formats.marc.entry import BadRecord, Entry, control_field, data_field, new_record
from mltc_toolkit.formats.marc.forms import MARCXML

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_quoted = lru_cache(maxsize=4096)(quoteattr)


def read(file: InputFile) -> Iterator[Entry]:
    for number, outer in enumerate(xml_records(file, lambda element: element.tag == "record"), 1):
        element = next((part for part in outer.iter() if part.find("*[@tag]") is not None), outer)
        entry = Entry(MARCXML, f"{file.name}, record {number}", extras=_plain_attributes(element))
        entry.harvested_as = outer.findtext("header/identifier", "").strip()
        try:
            fields = [_field(child) for child in element if child.tag != "leader"]
            if not fields:
                raise BadRecord("it has no fields")
            entry.record = new_record(element.findtext("leader", ""), fields)
        except BadRecord as error:
            for part in element.iter():
                part.attrib = _plain_attributes(part)
            entry.damage = str(error)
            entry.stored = tostring(element, "unicode").strip().encode()
        yield entry


def dump(entry: Entry) -> bytes:
    """As text: pymarc's way, through a tree of elements, takes longer than labelling does."""
    extras = entry.extras if entry.form is MARCXML else {}
    attributes = "".join(f" {name}={quoteattr(value)}" for name, value in extras.items())
    lines = [f"<record{attributes}>", f"  <leader>{escape(entry.unicode_leader())}</leader>"]
    for field in entry.unicode_fields():
        tag = _quoted(field.tag)
        if field.control_field:
            lines.append(f"  <controlfield tag={tag}>{escape(field.data or '')}</controlfield>")
            continue
        first, second = _quoted(field.indicator1), _quoted(field.indicator2)
        lines.append(f"  <datafield tag={tag} ind1={first} ind2={second}>")
        lines += [
            f"    <subfield code={_quoted(code)}>{escape(value)}</subfield>"
            for code, value in field.subfields
        ]
        lines.append("  </datafield>")
    text = "\n".join([*lines, "</record>"])
    if found := _NOT_IN_XML.search(text):
        raise BadRecord(f"XML cannot hold its character U+{ord(found[0]):04X}")
    return text.replace("\r", "&#13;").encode()


def _field(element: Element) -> Field:
    tag = element.get("tag", "")
    if element.tag == "controlfield" and not len(element):
        return control_field(tag, element.text or "")
    if element.tag != "datafield" or (element.text or "").strip() or any(map(len, element)):
        raise BadRecord(f"its <{element.tag}> {tag} is not a field of MARCXML")
    subfields = [Subfield(child.get("code", ""), child.text or "") for child in element]
    return data_field(tag, element.get("ind1", " "), element.get("ind2", " "), subfields)


def _plain_attributes(element: Element) -> dict[str, str]:
    """Without those of namespaces, which the new file does not declare."""
    return {name: value for name, value in element.items() if ":" not in name and name != "xmlns"}
