"""MARC 21 as ISO 2709. A field that is read is written back byte for byte."""

import logging
import warnings
from collections.abc import Iterator

from pymarc import Field, PymarcException, Record
from pymarc.exceptions import BadSubfieldCodeWarning

from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.streams import chunks_of
from mltc_toolkit.formats.marc import marc8
from mltc_toolkit.formats.marc.entry import MARC_8, BadRecord, Entry, new_record
from mltc_toolkit.formats.marc.forms import ISO_2709, RECORD_START

_END_OF_FIELD = b"\x1e"
_END_OF_RECORD = b"\x1d"
#: What leader/09 is for Unicode.
_UNICODE = b"a"
#: What transfers and editors leave around records.
_PADDING = b"\r\n\t \x00\x1a\xef\xbb\xbf"
_LONGEST_FIELD = 9_999
_LONGEST_RECORD = 99_999

# pymarc would print a line for each irregular field. Those are kept as they are.
logging.getLogger("pymarc").addHandler(logging.NullHandler())
warnings.simplefilter("ignore", BadSubfieldCodeWarning)


class _IrregularField(Field):
    """A field that pymarc would repair in writing, such as one that lacks an indicator."""

    def __init__(self, parsed: Field, stored: bytes) -> None:
        super().__init__(parsed.tag, parsed.indicators, parsed.subfields, parsed.data)
        self._stored = stored

    def as_marc(self, encoding: str) -> bytes:
        return self._stored + _END_OF_FIELD


def read(file: InputFile) -> Iterator[Entry]:
    for number, stored in enumerate(_split(file), 1):
        entry = Entry(ISO_2709, f"{file.name}, record {number}", stored=stored)
        try:
            entry.charset = _charset(stored, file.options.encoding)
            # A record in another character set must not claim to be Unicode.
            entry.record = _parse(
                stored[:9] + b" " + stored[10:] if _is_mismarked(entry) else stored
            )
            if entry.charset == MARC_8 and b"\x1b" in stored:
                list(entry.unicode_fields())  # a broken escape sequence shows only in decoding
        except BadRecord as error:
            entry.damage = str(error)
        except UnicodeError:
            entry.damage = f"its text is not {entry.charset or 'UTF-8'} ({marc8.REMEDY})"
        except (PymarcException, ValueError, IndexError):
            entry.damage = "its leader or directory cannot be read"
        if entry.damage:
            entry.record = None
        yield entry


def dump(entry: Entry) -> bytes:
    record = entry.record
    assert record is not None
    if entry.form is not ISO_2709:
        record = new_record(str(record.leader), record.fields)
        if not str(record.leader).isascii() or any(map(_has_odd_indicators, record.fields)):
            raise BadRecord("its leader or indicators do not fit ISO 2709")
        record.leader[10:12] = "22"  # type: ignore[index]
        record.leader[20:24] = "4500"  # type: ignore[index]
    data = record.as_marc()
    if len(data) > _LONGEST_RECORD or (
        len(data) > _LONGEST_FIELD and max(map(len, _fields_of(data))) >= _LONGEST_FIELD
    ):
        raise BadRecord("it is too long for ISO 2709")
    return data


def _split(file: InputFile) -> Iterator[bytes]:
    """By terminators. pymarc goes by the stated lengths, and gives up at the first wrong one."""
    rest = b""
    with file.binary() as stream:
        for chunk in chunks_of(stream):
            *whole, rest = (rest + chunk).split(_END_OF_RECORD)
            if len(rest) > 10 * _LONGEST_RECORD:
                raise file.error(None, "it is not ISO 2709: a record does not end")
            for data in filter(None, (data.lstrip(_PADDING) for data in whole)):
                yield from _after_a_cut(data + _END_OF_RECORD)
    if rest.strip(_PADDING):
        yield rest.lstrip(_PADDING)


def _after_a_cut(data: bytes) -> list[bytes]:
    """A record that was cut short has no terminator, and must not take the next one with it."""
    if data[:5] != b"%05d" % len(data):
        for found in RECORD_START.finditer(data, 1):
            for start in range(found.start(), found.end() - 24):
                if data[start : start + 5] == b"%05d" % (len(data) - start):
                    return [data[:start], data[start:]]
    return [data]


def _charset(stored: bytes, encoding: str | None) -> str:
    """As `Entry.charset` has it."""
    is_marked = stored[9:10] == _UNICODE
    is_utf_8 = stored.decode(errors="ignore").encode() == stored
    if is_marked and (is_utf_8 or not encoding):
        return ""
    # Many exports are UTF-8 and do not say so. Accented MARC-8 is next to never valid UTF-8.
    if is_utf_8 and not stored.isascii():
        return "utf-8"
    if encoding:
        stored.decode(encoding)
    return encoding or MARC_8


def _is_mismarked(entry: Entry) -> bool:
    return bool(entry.charset) and entry.stored[9:10] == _UNICODE


def _parse(stored: bytes) -> Record:
    if stored[:5] != b"%05d" % len(stored) or not stored.endswith(_END_OF_RECORD):
        raise BadRecord(f"it has {len(stored):,} bytes, which is not what its leader says")
    record = Record(stored, file_encoding="latin-1")  # for a record that is not marked as Unicode
    record.to_unicode = False  # or writing would mark it so
    if record.as_marc() != stored:
        record.fields = list(map(_IrregularField, record.fields, _fields_of(stored)))
        if record.as_marc() != stored:
            raise BadRecord("its directory does not match its fields")
    return record


def _fields_of(data: bytes) -> list[bytes]:
    return data.split(_END_OF_FIELD)[1:-1]


def _has_odd_indicators(field: Field) -> bool:
    return not field.control_field and [len(i.encode()) for i in field.indicators or ()] != [1, 1]
