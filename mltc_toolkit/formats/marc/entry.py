"""A record of a file, with what it takes to write it back as it was."""

import dataclasses
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pymarc import Field, Indicators, Leader, Record, Subfield

from mltc_toolkit.formats.marc import marc8
from mltc_toolkit.formats.marc.forms import Form
from mltc_toolkit.formats.marc.options import subfield_codes
from mltc_toolkit.formats.marc.subjects import without_sorting_marks

MARC_8 = "MARC-8"
_OTHER_SCRIPT = "880"


class BadRecord(Exception):
    """A record cannot be read, or does not fit the form that it is to be written in."""


@dataclasses.dataclass(slots=True)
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
    extras: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    #: Its id in an OAI-PMH response.
    harvested_as: str = ""

    @property
    def fields(self) -> list[Field]:
        """The record's own list, to change in place. A damaged record has none."""
        return [] if self.record is None else self.record.fields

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

    def new_field(self, tag: str, indicators: str, subfields: Iterable[tuple[str, str]]) -> Field:
        """A field in the record's character set."""
        encoded = [Subfield(code, self.encode(value)) for code, value in subfields if value]
        return Field(tag, Indicators(*indicators), encoded)

    def values(self, field: Field, codes: str) -> list[str]:
        """The text of a control field, or of those subfields that have one of the codes."""
        if field.control_field:
            return [self.decode(field.data or "").strip()]
        return [self.decode(value).strip() for code, value in field.subfields if code in codes]

    def texts(self, wanted: str, in_all_scripts: bool = False) -> list[str]:
        """The text of each field that an option such as `520ab,505at` names.

        With `in_all_scripts`, the 880s that give those fields in their original script follow.
        """
        texts = []
        for tag, codes in subfield_codes(wanted).items():
            fields = [field for field in self.fields if field.tag == tag]
            if in_all_scripts:
                originals = (field for field in self.fields if field.tag == _OTHER_SCRIPT)
                fields += [field for field in originals if (field.get("6") or "").startswith(tag)]
            texts += [" ".join(self.values(field, codes)) for field in fields]
        return [without_sorting_marks(text) for text in texts if text]

    def is_unimarc(self) -> bool:
        """UNIMARC has the same structure, with its title in 200, which MARC 21 does not define."""
        tags = {field.tag for field in self.fields}
        return "200" in tags and tags.isdisjoint(("245", "008"))

    def check_marc_8(self) -> None:
        """Many systems mark a record as MARC-8 and write it in their own character set."""
        if (
            self.record is not None
            and self.charset == MARC_8
            and not marc8.is_plausible(self.stored)
        ):
            self.record = None
            self.damage = f"its text is neither MARC-8 nor UTF-8 ({marc8.REMEDY})"

    def unicode_leader(self) -> str:
        assert self.record is not None
        leader = str(self.record.leader)
        return f"{leader[:9]}a{leader[10:]}" if self.charset else leader

    def unicode_fields(self) -> Iterator[Field]:
        for field in self.fields:
            if not self.charset:
                yield field
            elif field.control_field:
                yield control_field(field.tag, self.decode(field.data or ""))
            elif field.tag != "066":  # it lists MARC-8's character sets, and Unicode forbids it
                subfields = [Subfield(code, self.decode(value)) for code, value in field.subfields]
                yield Field(field.tag, field.indicators, subfields)


def whole_leader(given: str) -> str:
    """XML and JSON need no lengths, so programs leave them blank, and others trim the blanks."""
    if len(given) == 24:
        return given
    rest = re.sub(r"^\d{5}", "", given.strip())
    if len(rest) <= 19 and rest[5:7] == "22":
        return f"00000{rest:19}"
    # Only the status, the type of record and its level are surely in their places.
    return f"00000{rest or 'nam':3.3} a2200000   4500"


def new_record(leader: str, fields: list[Field]) -> Record:
    record = Record(fields=fields)
    record.leader = Leader(whole_leader(leader))  # the constructor would overwrite parts of it
    return record


def control_field(tag: str, data: str) -> Field:
    """pymarc goes by the tag, but systems have control fields of their own, such as FMT."""
    made = Field(_checked(tag))
    made.control_field = True
    made.data = data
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
