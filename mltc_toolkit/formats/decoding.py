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
    chunks: Iterator[bytes], name: str, encoding: str | None, on_guess: Callable[[], None]
) -> Iterator[bytes]:
    """`on_guess` is called if the file is taken as Windows-1252, which nothing in it can prove."""
    first = next(chunks, b"")
    line, chunks = 1, chain([first], chunks)
    encoding = _marked(first) or encoding or _evident(first)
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
        encoding = "utf-8" if _is_mostly_utf8(chunk) else "windows-1252"
        if encoding != "utf-8":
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


def _is_mostly_utf8(chunk: bytes) -> bool:
    """Damaged UTF-8 must be refused, not read as another encoding."""
    text = chunk.decode(errors="ignore")
    valid = len(text) - len(text.encode("ascii", "ignore"))
    return valid >= len(chunk) - len(text.encode()) - 3 * bool(valid)
