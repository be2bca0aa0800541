"""The three forms that MARC 21 is saved in, and how to tell them apart."""

import re
from dataclasses import dataclass
from types import ModuleType

from mltc_toolkit.core.errors import require
from mltc_toolkit.formats.files.markup import root_name
from mltc_toolkit.formats.files.opening import InputFile

#: How an ISO 2709 record starts: a leader with two lengths, and a directory.
RECORD_START = re.compile(rb"(\d{5})[ -~]{7}\d{5}[ -~]{7}(?:\w{3}\d{9})+\x1e")
_XML_FIELD = re.compile(r"<(?:[\w.-]+:)?(?:control|data)field\s[^>]*\btag\s*=")
_JSON_LEADER = re.compile(r'"leader"\s*:\s*"')
#: Leader/06, in XML or JSON.
_RECORD_TYPE = re.compile(r'(?:leader>|"leader"\s*:\s*")[\d\s]*[a-z]([a-z])')
_JSON_FIELDS = re.compile(r'"fields"\s*:\s*\[\s*\{\s*"(\d{3}|[A-Z]{3})"\s*:')


@dataclass(frozen=True)
class Form:
    #: The name of its module in this package.
    name: str
    suffix: str
    media_type: str
    #: What stands before, between and after the records of a file.
    start: bytes = b""
    separator: bytes = b""
    end: bytes = b""

    @property
    def codec(self) -> ModuleType:
        """The module with the form's `read` and `dump`, which need pymarc."""
        require("pymarc", "catalogue")
        return require(f"{__package__}.{self.name}", "catalogue")


ISO_2709 = Form("iso2709", ".mrc", "application/marc")
MARCXML = Form(
    "marcxml",
    ".xml",
    "application/marcxml+xml",
    b'<?xml version="1.0" encoding="UTF-8"?>\n'
    b'<collection xmlns="http://www.loc.gov/MARC21/slim">\n',
    b"\n",
    b"\n</collection>\n",
)
MARC_JSON = Form("marcjson", ".json", "application/json", b"[\n", b",\n", b"\n]\n")
#: By their names in `predict --format`.
FORMS = {"marc": ISO_2709, "marcxml": MARCXML, "marcjson": MARC_JSON}


def marc_form(file: InputFile) -> Form | None:
    """The form of a file's records, or None if it is not MARC."""
    if b"\x1e" in file.first_bytes and RECORD_START.search(file.first_bytes):
        return ISO_2709
    if root_name(file) and _XML_FIELD.search(file.head):
        return MARCXML
    is_json = file.head.lstrip().startswith(("{", "["))
    if is_json and _JSON_LEADER.search(file.head) and _JSON_FIELDS.search(file.head):
        return MARC_JSON
    return None


def is_bare_page(file: InputFile) -> bool:
    """Whether it is an OAI-PMH response that starts with no record, but deletions or an error."""
    return root_name(file) == "OAI-PMH" and "metadata>" not in file.head


def record_types(file: InputFile) -> set[str]:
    """Leader/06 of the records at the start of a file."""
    if marc_form(file) is ISO_2709:
        return {chr(found[0][6]) for found in RECORD_START.finditer(file.first_bytes)}
    return set(_RECORD_TYPE.findall(file.head))
