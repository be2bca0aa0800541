"""Turns a file's bytes into UTF-8 from UTF-8, UTF-16, UTF-32 or one other encoding."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain

from mltc_toolkit.core.errors import InputError

_USUAL = "cp1252"
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_XML_DECLARATION = re.compile(rb"<\?xml[^>]*encoding=[\"']((?:iso-8859|windows)-\d+)", re.I)


def as_utf8(
    chunks: Iterator[bytes], name: str, given: str | None, on_guess: Callable[[], None]
) -> Iterator[bytes]:
    """`given` is for files that are not UTF-8, since one option serves all of a command's files.

    Without it they are taken as Windows-1252. Nothing can prove that, so `on_guess` is called.
    """
    line = 1
    for number, chunk in enumerate(chunks):
        if number == 0 and (declared := _XML_DECLARATION.match(chunk)):
            given = declared[1].decode()
        # ASCII is the same in all of them, but for the zeros and escapes that widen it.
        if not chunk.isascii() or (number == 0 and b"\0" in chunk) or (given and b"\x1b" in chunk):
            break
        line += chunk.count(b"\n")
        yield chunk
    else:
        return
    sample = chunk + next(chunks, b"")  # the chunk may end inside its only accented letter
    encoding = _encoding(sample, given)
    if encoding == _USUAL and not given:
        on_guess()
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
        for chunk in chain([sample], chunks):
            text = decoder.decode(chunk)
            chunk = chunk if encoding == "utf-8" else text.encode()
            line += chunk.count(b"\n")
            yield chunk
        decoder.decode(b"", final=True)
    except (UnicodeError, LookupError) as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise InputError(
            name,
            line,
            f"not valid {encoding.removesuffix('-sig').replace('_', '-').upper()} text",
            "Save it as UTF-8, or name its encoding with --option input.encoding=NAME",
        ) from error


def _encoding(sample: bytes, given: str | None) -> str:
    if sample.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    is_marked = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if is_marked or sample.count(0) > len(sample) // 20:
        from charset_normalizer import from_bytes

        found = from_bytes(sample[:1024], cp_isolation=_WIDE, threshold=10).best()
        if found and (found.bom or not given):
            return found.encoding
        return "utf-16" if is_marked else given or _USUAL
    if given and sample.isascii():
        return given
    # UTF-8 with a few damaged bytes must be refused, not read as another encoding.
    text, used = codecs.utf_8_decode(sample, "surrogateescape", False)
    invalid = used - len(text.encode(errors="ignore"))
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    invalid += used < len(sample) and not valid
    return "utf-8" if invalid <= (0 if given else valid) else given or _USUAL
