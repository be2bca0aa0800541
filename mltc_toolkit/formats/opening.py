"""The one way to open and decode an input file."""

import gzip
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from mltc_toolkit.core.component import Component
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.errors import InputError


@dataclass
class Decoding(Component):
    """How input files are decoded."""

    name = "input"
    encoding: str = "utf-8-sig"


class InputFile:
    """A file or standard input (`-`), gzipped or not."""

    def __init__(self, path: str | PathLike[str], settings: Settings | None = None) -> None:
        self.path = Path(path)
        self.name = "standard input" if str(path) == "-" else str(path)
        self._decoding = Decoding.create(settings or Settings())

    @property
    def suffix(self) -> str:
        """The extension in lower case, without `.gz`."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def error(self, line: int | None, cause: str, remedy: str = "") -> InputError:
        return InputError(self.name, line, cause, remedy)

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        try:
            with sys.stdin.buffer if str(self.path) == "-" else self.path.open("rb") as stream:
                packed = cast(io.BufferedReader, stream).peek(2)[:2] == b"\x1f\x8b"
                yield cast(BinaryIO, gzip.open(stream)) if packed else stream
        except (OSError, EOFError, UnicodeError) as error:
            raise self.error(None, str(error)) from error

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Decoded, without a byte order mark, and with every line ending as `\\n`."""
        with self.binary() as stream:
            yield io.TextIOWrapper(stream, self._decoding.encoding)

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, numbered from 1 and without their endings."""
        with self.text() as stream:
            for number, line in enumerate(stream, 1):
                if line.strip():
                    yield number, line.rstrip("\n")
