"""A record of a file, with what it takes to write it back as it was."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pymarc import Field, Indicators, Leader, Record, Subfield

from mltc_toolkit.formats.marc import marc8
from mltc_toolkit.formats.marc.forms import Form

MARC_8 = "MARC-8"


class BadRecord(Exception):
    """A record cannot be read, or does not fit the form that it is to be written in."""


@dataclass(slots=True)
class Entry:
    form: Form
    #: Its file, and its number or line there, for messages.
    place: str
    #: None if it is damaged, and `damage` then says how.
    record: Record | None = None
    damage: str = ""
    #: The bytes that it was read from. XML and JSON have them only for a damaged record.
    stored: bytes = b""
    #: Empty if the values are Unicode. Otherwise each of their characters is a byte in this set,
    #: since converting a whole record and back would not give the same bytes.
    charset: str = ""
    #: The record element's attributes, or the JSON object's other keys.
    extras: Mapping[str, Any] = field(default_factory=dict)
    #: Its id in an OAI-PMH response.
    harvested_as: str = ""

    def decode(self, value: str) -> str:
        """A value of the record as text."""
        if self.charset == MARC_8:
            return marc8.decode(value.encode("latin-1"))
        return value.encode("latin-1").decode(self.charset) if self.charset else value

    def encode(self, text: str) -> str:
        """Text as a value of the record."""
        if self.charset == MARC_8:
            return marc8.encode(text).decode("latin-1")
        if not self.charset:
            return text
        composed = unicodedata.normalize("NFC", text)
        return composed.encode(self.charset, "xmlcharrefreplace").decode("latin-1")

    def values(self, own: Field, codes: str) -> list[str]:
        """The text of a control field, or of those subfields that have one of the codes."""
        if own.control_field:
            return [self.decode(own.data or "").strip()]
        return [self.decode(value).strip() for code, value in own.subfields if code in codes]

    def unicode_leader(self) -> str:
        assert self.record is not None
        leader = str(self.record.leader)
        return f"{leader[:9]}a{leader[10:]}" if self.charset else leader

    def unicode_fields(self) -> Iterator[Field]:
        assert self.record is not None
        for own in self.record.fields:
            if not self.charset:
                yield own
            elif own.control_field:
                yield control_field(own.tag, self.decode(own.data or ""))
            elif own.tag != "066":  # it lists MARC-8's character sets, and Unicode forbids it
                subfields = [Subfield(code, self.decode(value)) for code, value in own.subfields]
                yield Field(own.tag, own.indicators, subfields)


def new_record(leader: str, fields: list[Field]) -> Record:
    if len(leader) != 24:
        raise BadRecord(f"its leader has {len(leader)} characters, not 24")
    record = Record(fields=fields)
    record.leader = Leader(leader)  # the constructor would overwrite parts of it
    return record


def control_field(tag: str, data: str) -> Field:
    """pymarc goes by the tag, but systems have control fields of their own, such as FMT."""
    made = Field(_checked(tag))
    made.control_field, made.data = True, data
    return made


def data_field(tag: str, first: str, second: str, subfields: list[Subfield]) -> Field:
    made = Field(_checked(tag), Indicators(first, second), subfields)
    if made.control_field or any(len(code) != 1 for code, _ in subfields):
        raise BadRecord(f"field {tag} has a subfield that it cannot have")
    return made


def _checked(tag: str) -> str:
    if len(tag) != 3 or not tag.isascii():
        raise BadRecord(f"'{tag}' is not a field's tag")
    return tag
