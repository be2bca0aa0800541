"""MARC-8, the character set of older records. pymarc has its tables, but only decodes it."""

import re
import sys
import unicodedata

from pymarc import marc8_to_unicode
from pymarc.marc8_mapping import CODESETS

#: The Latin letters and diacritics that need no escape sequence: byte to (code point, combining).
_ANSEL = CODESETS[0x45]
_BYTES = {chr(point): byte for byte, (point, _) in _ANSEL.items()}
_BYTES |= {chr(byte): byte for byte in range(0x20, 0x7F)}
_KNOWN = bytes([*range(0x80), *_ANSEL])
_LETTER_WITH_MARKS = re.compile(r".[\u0300-\u036f]*", re.S)
#: The standard's lossless spelling of a character that MARC-8 lacks.
_REFERENCE = re.compile(r"&#x([0-9A-Fa-f]{4,6});")
#: Diacritics with the character that they stand on, and the characters before and after.
_ACCENTED = re.compile(rb"(?=([^\xe0-\xfe])([\xe0-\xfe]+)(.)(.?))", re.S)
#: The halves of the ties in romanised Cyrillic and Tagalog, which Unicode does not compose.
_TIES = b"\xeb\xec\xfa\xfb"
#: Latin-1 has ä and é where MARC-8 has the tilde and the caron.
_LIKE_VOWELS = b"\xe4\xe9"

REMEDY = "set --option input.encoding=latin-1, or whatever it is"


def is_plausible(data: bytes) -> bool:
    """False if it has bytes that mean nothing here, or if most of its accents are in no language.

    The accented letters of Latin-1 are MARC-8's diacritics, so `Köln` would read as `Kl̲n`.
    """
    if data.isascii() or b"\x1b" in data:
        return True
    if data.translate(None, _KNOWN):
        return False
    usual = [_is_usual(*found.groups()) for found in _ACCENTED.finditer(data)]
    return not usual or 2 * sum(usual) > len(usual)


def _is_usual(before: bytes, marks: bytes, letter: bytes, after: bytes) -> bool:
    if marks[0] in _TIES:
        return letter.isalpha()
    if marks[0] in _LIKE_VOWELS and not re.search(
        rb"(?i)[aeiouy\xe0-\xfe]", before + letter + after
    ):
        return False
    return letter > b"@" and len(unicodedata.normalize("NFC", decode(marks + letter))) == 1


def decode(data: bytes) -> str:
    is_plain = data.isascii() and b"\x1b" not in data
    text = data.decode() if is_plain else marc8_to_unicode(data, hide_utf8_warnings=True)
    return _REFERENCE.sub(lambda found: chr(min(int(found[1], 16), sys.maxunicode)), text)


def encode(text: str) -> bytes:
    """Latin letters as MARC-8 has them, and all others as character references."""
    if text.isascii():
        return text.encode()
    letters = _LETTER_WITH_MARKS.findall(unicodedata.normalize("NFC", text))
    return b"".join(map(_encode_letter, letters))


def _encode_letter(letter: str) -> bytes:
    for base, *marks in map(list, (letter, unicodedata.normalize("NFD", letter))):
        if all(part in _BYTES for part in (base, *marks)):
            return bytes(_BYTES[part] for part in (*marks, base))  # diacritics come first
    return "".join(f"&#x{ord(part):04X};" for part in letter).encode()
