"""Turns a file's bytes into UTF-8, from a form of Unicode or from one other encoding."""

import codecs
import math
import re
from collections.abc import Callable, Iterator
from itertools import chain

from mltc_toolkit.core.errors import InputError

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_UNICODE += ["utf-32-le", "utf-32-be"]
_USUAL = "cp1252"
#: Text made of these bytes alone is the same in every encoding.
_PLAIN = bytes(range(32, 127)) + b"\t\n\v\f\r"
_FIRST_ACCENTED_LINE = re.compile(rb"[\x00-\x7f]*+.{16}[^\n]*+\n", re.S)


def as_utf8(
    chunks: Iterator[bytes], name: str, given: str | None, on_guess: Callable[[], None]
) -> Iterator[bytes]:
    """`given` is for files that are not Unicode, since one option serves all of a command's files.

    Without it they are taken as Windows-1252. Nothing can prove that, so `on_guess` is called.
    """
    line = 1
    for chunk in chunks:
        if chunk.translate(None, _PLAIN):
            break
        line += chunk.count(b"\n")
        yield chunk
    else:
        return
    following = next(chunks, b"")
    usual = "utf-8" if chunk.isascii() else _USUAL
    # A short file is taken twice, or its last byte could pass for a character cut in two.
    encoding = _unicode_form(chunk + (following or chunk)) or given or usual
    if encoding == _USUAL and not given:
        on_guess()
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
        for encoded in chain([chunk, following], chunks):
            text = decoder.decode(encoded)
            line += text.count("\n")
            yield encoded if encoding == "utf-8" else text.encode()
        decoder.decode(b"", final=True)
    except (UnicodeError, LookupError) as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        cause = f"not valid {encoding.removesuffix('-sig').upper()} text"
        remedy = "Save it as UTF-8, or name its encoding with --option input.encoding=NAME"
        raise InputError(name, line, cause, remedy) from error


def _unicode_form(start: bytes) -> str | None:
    """Only the first line with an accent is asked, so that damage further on is an error."""
    import chardet

    line = _FIRST_ACCENTED_LINE.match(start)
    length = 4 * math.ceil(line.end() / 4) if line else len(start)  # whole units of UTF-32
    return chardet.detect(
        start[:length],
        include_encodings=_UNICODE,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]
