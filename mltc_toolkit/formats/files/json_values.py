"""Streams the values of JSON Lines, of a JSON array, or of JSON values set end to end."""

import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, BinaryIO, TextIO, TypeVar

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.streams import CHUNK, chunks_of, stream_of

T = TypeVar("T")
#: Below the lowest limit on a record, which only the scanner checks.
_LONG_LINE = 900_000

# Numbers stay as they are spelled: here they are mostly ids, and 1.10 is not 1.1.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda constant: None, strict=False
)
_VISIBLE = re.compile(r"[^\s\ufeff]")


def json_values(file: InputFile) -> Iterator[tuple[int, Any]]:
    """Each value with the line that it starts on. An array gives its members."""
    with file.text() as stream:
        yield from JsonScanner(file, stream).values()


def first_value(file: InputFile) -> Any:
    """What a file of JSON starts with, to recognise a format by. None for any other file."""
    try:
        return next(json_values(file), (0, None))[1]
    except InputError:
        return None


class JsonLines:
    """Reads JSON Lines in blocks for as long as a caller takes them, and the rest one by one."""

    def __init__(self, file: InputFile, stream: BinaryIO) -> None:
        self._file = file
        self._stream = stream
        self._block = b""
        self._line = 1

    def blocks(self, convert: Callable[[bytes], T | None]) -> Iterator[T]:
        """What `convert` makes of each block of lines, until it declines one."""
        while block := self._stream.read(CHUNK):
            block += self._stream.readline(_LONG_LINE)
            self._block = block
            converted = convert(block)
            if converted is None:
                return
            self._block = b""
            self._line = self._line + block.count(b"\n")
            yield converted

    def rest(self) -> Iterator[tuple[int, Any]]:
        chunks = chain([self._block], chunks_of(self._stream))
        scanner = JsonScanner(self._file, io.TextIOWrapper(stream_of(chunks), "utf-8"))
        scanner.line = self._line
        yield from scanner.values()


class JsonScanner:
    """Steps through arrays and objects, so that only one of their members is in memory."""

    def __init__(
        self, file: InputFile, stream: TextIO, decoder: json.JSONDecoder = _DECODER
    ) -> None:
        self._file = file
        self._stream = stream
        self._decoder = decoder
        self._text = ""
        self._at = 0
        self.line = 1

    def values(self) -> Iterator[tuple[int, Any]]:
        while start := self.peek():
            if start != "[":
                yield self.line, self.value()
                continue
            for _ in self.members("[]"):
                yield self.line, self.value()

    def members(self, brackets: str) -> Iterator[None]:
        """Stops before each member of an array (`[]`) or object (`{}`), for the caller to read."""
        self.take(brackets[0])
        while self.peek() != brackets[1]:
            yield
            if self.peek() != brackets[1]:
                self.take(",")
        self.take(brackets[1])

    def peek(self) -> str:
        """The next character that is not white space; none at the end."""
        while not (found := _VISIBLE.search(self._text, self._at)):
            self._advance(len(self._text))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found[0]

    def take(self, expected: str) -> None:
        if self.peek() != expected:
            raise self._invalid(
                self.line, f"expecting '{expected}'" if self.peek() else "it ends too soon"
            )
        self._at += 1

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except RecursionError:
                raise self._file.error(self.line, "the JSON is nested too deeply") from None
            except json.JSONDecodeError as error:
                # A fault near the end of what has been read may only be a value cut in two.
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if cut and self._read_more():
                    continue
                raise self._fault(error) from None
            except ValueError:
                raise self._invalid(self.line, "a number is too long") from None
            if end < len(self._text) or not self._read_more():
                self._advance(end)
                return value

    def _fault(self, error: json.JSONDecodeError) -> InputError:
        line = self.line
        # In JSON Lines, a broken record is noticed only on the line after it.
        if not self._text.startswith('{"', self._at):
            line += self._text.count("\n", self._at, error.pos)
        cause = error.msg.partition(" starting")[0].removesuffix(" at")
        return self._invalid(line, cause[0].lower() + cause[1:])

    def _invalid(self, line: int, cause: str) -> InputError:
        return self._file.error(line, f"not valid JSON: {cause}", "Correct or remove this record")

    def _advance(self, to: int) -> None:
        if self._text.find("\n", self._at, to) >= 0:  # many times faster than counting none
            self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        pending = len(self._text) - self._at
        limit = self._file.options.record_limit
        if pending > limit:
            raise self._file.too_long(self.line)
        more = self._stream.read(min(max(4 * CHUNK, pending), limit + 1 - pending))
        if more:
            self._text = self._text[self._at :] + more
            self._at = 0
        return bool(more)
