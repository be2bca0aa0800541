"""Turns a file's bytes into UTF-8, whichever usual encoding it was saved in."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain

from mltc_toolkit.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_XML_DECLARATION = re.compile(rb"<\?xml[^>]*encoding=[\"']((?:iso-8859|windows)-\d+)", re.I)


def as_utf8(
    chunks: Iterator[bytes], name: str, given: str | None, on_guess: Callable[[], None]
) -> Iterator[bytes]:
    """`given` is for files that are not UTF-8, since one option serves all of a command's files.

    Without it they are taken as Windows-1252. Nothing can prove that, so `on_guess` is called.
    """
    first = next(chunks, b"")
    line, chunks = 1, chain([first], chunks)
    may_pass_for_ascii = given and codecs.lookup(given).name.startswith(("utf", "iso2022"))
    encoding = _marked(first) or (given if may_pass_for_ascii else _evident(first))
    if encoding is None:
        for chunk in chunks:
            if not chunk.isascii():
                break
            line += chunk.count(b"\n")
            yield chunk
        else:
            return
        chunk += next(chunks, b"")  # the chunk may end inside its only accented letter
        chunks = chain([chunk], chunks)
        valid, invalid = _utf8_evidence(chunk)
        # Damaged UTF-8 must be refused, not read as another encoding.
        is_utf8 = invalid == 0 if given else valid >= invalid
        encoding = "utf-8" if is_utf8 else given or "windows-1252"
        if not is_utf8 and not given:
            on_guess()
    try:
        for text in codecs.iterdecode(chunks, encoding):
            line += text.count("\n")
            yield text.encode()
    except (UnicodeError, LookupError) as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise InputError(
            name,
            line,
            f"not valid {encoding.removesuffix('-sig').upper()} text",
            "Save it as UTF-8, or name its encoding with --option input.encoding=NAME",
        ) from error


def _marked(start: bytes) -> str | None:
    return next((name for mark, name in _MARKS.items() if start.startswith(mark)), None)


def _evident(start: bytes) -> str | None:
    if declared := _XML_DECLARATION.match(start):
        return declared[1].decode()
    # In UTF-16, every other byte of a space, digit or Latin letter is zero.
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > max(1, len(start) // 20):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _utf8_evidence(chunk: bytes) -> tuple[int, int]:
    """The numbers of characters beyond ASCII that are valid UTF-8, and that are not."""
    text, used = codecs.utf_8_decode(chunk, "replace", False)
    invalid = text.count("\ufffd") - chunk.count("\ufffd".encode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    # Bytes left at the end are half of a character, unless they are all there is to go by.
    return valid, invalid + (used < len(chunk) and not valid)
