"""Which fields of a MARC record are read, and which one is written."""

import re
from dataclasses import dataclass
from functools import cache
from string import ascii_lowercase

from mltc_toolkit.core.component import Component

_FIELD = r"\d{3}[a-z0-9]*"
_FIELDS = rf"{_FIELD}(,{_FIELD})*"
_NAMED_FIELDS = rf"[\w-]+={_FIELD}(\+{_FIELD})*"


@dataclass
class MarcOptions(Component):
    """Fields are a tag and subfield codes, such as `520ab`. A tag alone takes `$a` to `$z`."""

    name = "marc"
    #: The field with the record's id.
    id: str = "001"
    #: The fields that make the title.
    title: str = "245abnp"
    #: The fields that make the text: by default, the summary and the contents.
    text: str = "520ab,505at"
    #: Metadata, as `NAME=FIELD+FIELD,...`.
    metadata: str = "author=100a+110a+700a+710a,journal=773t,genre=655a"
    #: The tags of the subjects that are read as labels. By default `field`, or else every subject
    #: field of the thesaurus's vocabulary.
    subjects: str | None = None
    #: The tag that all subjects are written to. 050 to 084 take the class number. By default each
    #: goes to the field that it had in the training records.
    field: str | None = None
    #: The thesaurus's code in `$2`, such as `gnd` or `lcsh`. Only its subjects are read.
    vocabulary: str | None = None
    #: Your library's MARC organization code, for 883 `$q`.
    agency: str | None = None
    #: Also read subjects that an 883 marks as fully machine-generated.
    machine_subjects: bool = False
    #: Read a record that is marked as MARC-8 as such, even if its accents look like Latin-1.
    trust_marc8: bool = False

    def __post_init__(self) -> None:
        for option, pattern, expected in (
            ("id", _FIELDS, "a field such as 001 or 035a"),
            ("title", f"({_FIELDS})?", "fields such as 245ab,246a"),
            ("text", f"({_FIELDS})?", "fields such as 520a,500a"),
            ("metadata", f"({_NAMED_FIELDS}(,{_NAMED_FIELDS})*)?", "such as author=100a+700a"),
            ("subjects", r"(\d{3}(,\d{3})*)?", "tags such as 650,651"),
            ("field", r"(0[5-9]\d|[69]\d\d)?", "the tag of a subject or class, such as 651 or 084"),
            ("vocabulary", r"[!-~]*", "a code such as gnd or yso/fin"),
            ("agency", r"[!-~]*", "a code such as DE-89"),
        ):
            value = (getattr(self, option) or "").replace(", ", ",")
            self.check(option, bool(re.fullmatch(pattern, value)), expected)

    @property
    def subject_tags(self) -> tuple[str, ...]:
        """The tags that the options name for reading. Topics stand beside other subjects."""
        field = "" if self.field == "650" else self.field
        return tuple(subfield_codes(self.subjects or field or ""))


@cache
def subfield_codes(fields: str) -> dict[str, str]:
    """`{"520": "ab"}` for `520ab`."""
    return {tag: codes or ascii_lowercase for tag, codes in re.findall(r"(\d{3})(\w*)", fields)}
