"""The one way to open and decode an input file."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import BinaryIO, Literal, Self, TextIO

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.formats.files.decoding import as_utf8
from mltc_toolkit.formats.files.harvest import Harvest
from mltc_toolkit.formats.files.names import extension, without_gz
from mltc_toolkit.formats.files.options import InputOptions
from mltc_toolkit.formats.files.protection import note_input
from mltc_toolkit.formats.files.streams import CHUNK, Pipe, chunks_of, stream_of

#: Up to this many bytes, a compressed file may unpack to any multiple of its size.
_HARMLESS_SIZE = 64_000_000
_GZIP = b"\x1f\x8b"
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
#: Formats that may start with text: PDF, PostScript, RTF, GIF and MARC's ISO 2709.
_SIGNATURE = re.compile(rb"%PDF-|%!PS|\{\\rtf|GIF8[79]a|\d{5}[a-z]{2}.{5}\d{5}.{3}45[0 ]{2}\d{12}")
_XML_ENCODING = re.compile(rb"<\?xml[^>]*encoding=[\"']((?:iso-8859|windows)-\d+)", re.I)
_XML = re.compile(r"\s*<(\?xml|!(?i:doctype)\s|[\w:.-]+\s[^<>]*\bxmlns\b)")
_TAG = re.compile(r"\s*<(!--|[a-zA-Z][\w.-]*>\s*<|[\w:.-]+(\s+[\w:.-]+\s*=|\s*/>|>[^<]*</))")
_TEXT_SUFFIXES = (".txt", ".text", ".csv", ".tsv")

Kind = Literal["text", "xml", "binary"]


class InputFile:
    """A file or standard input (`-`), gzipped or not, in any usual encoding."""

    def __init__(
        self,
        path: str | PathLike[str],
        settings: Settings | None = None,
        *,
        content: Callable[[], Iterable[bytes]] | None = None,
    ) -> None:
        """With `content`, which gives the bytes, `path` is a mere name and is never opened."""
        self.path = Path(path)
        self._content = content
        self._is_stdin = content is None and str(path) == "-"
        self.name = "standard input" if self._is_stdin else str(path)
        self.settings = settings or Settings()
        self.options = InputOptions.create(self.settings)
        #: Takes the notes on how the file was read, for one summary of many files.
        self.problems: Problems | None = None
        #: Follows the pages of an OAI-PMH harvest, if several files may belong to one.
        self.harvest: Harvest | None = None
        self._pipe: Pipe | None = None
        self._guessed_encoding = False
        if content is None:
            note_input(self.path)

    @classmethod
    def from_bytes(cls, name: str, content: bytes, settings: Settings | None = None) -> Self:
        """A file in memory, such as an upload."""
        return cls(name, settings, content=lambda: chunks_of(io.BytesIO(content)))

    @cached_property
    def is_folder(self) -> bool:
        return self._content is None and not self._is_stdin and self.path.is_dir()

    @cached_property
    def is_pipe(self) -> bool:
        """Whether it can be read only once."""
        return self._content is None and (self._is_stdin or not self.path.is_file())

    @property
    def suffix(self) -> str:
        """The extension in lower case, without `.gz`."""
        return extension(self.path)

    @property
    def stem(self) -> str:
        """The file's name without its extensions. Standard input has none."""
        return "" if self.path.name == "-" else without_gz(self.path).stem

    @cached_property
    def first_bytes(self) -> bytes:
        with self.binary() as stream:
            return stream.read(CHUNK)

    @cached_property
    def head(self) -> str:
        """The start of the text, to recognise a format by. Empty for a binary file."""
        if _SIGNATURE.match(self.first_bytes):
            return ""
        try:
            text = next(self._decoded(lambda: None), b"").decode(errors="ignore")
        except InputError:
            text = self.first_bytes.decode("utf-8-sig", "replace")  # reading will say where
        start = text[:1000].replace(self.options.delimiter or " ", " ")
        tolerated = min(8, 1 + len(start) // 30)
        if len(_CONTROL.findall(start)) > tolerated:
            return ""
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def kind(self) -> Kind:
        """What the content is made of. An empty file is text."""
        if not self.head:
            return "binary" if self.first_bytes.strip(b"\0\xef\xbb\xbf\xfe\xff") else "text"
        # A text may well start with a tag such as <i>, if its name says that it is a text.
        tagged = self.suffix not in _TEXT_SUFFIXES and _TAG.match(self.head)
        return "xml" if tagged or _XML.match(self.head) else "text"

    def error(self, line: int | None, cause: str, remedy: str = "") -> InputError:
        return InputError(self.name, line, cause, remedy)

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        """The bytes, unpacked but not decoded."""
        with stream_of(self._unpacked()) as stream:
            yield stream

    def seekable(self) -> Path | io.BytesIO:
        """For formats that are read from their end: the file, or else its unpacked bytes."""
        is_on_disk = self._content is None and not self.is_pipe
        if is_on_disk and next(_file_chunks(self.path), b"")[:2] != _GZIP:
            return self.path
        with self.binary() as stream:
            return io.BytesIO(stream.read())

    @contextmanager
    def utf8(self) -> Iterator[BinaryIO]:
        """The text as UTF-8 without a byte order mark, for parsers that take bytes."""
        with stream_of(self._decoded(self._note_guess)) as stream:
            yield stream

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """Decoded, without a byte order mark, and with every line ending as `\\n`."""
        with self.utf8() as stream, io.TextIOWrapper(stream, "utf-8") as text:
            yield text

    def lines(self, blank: bool = False) -> Iterator[tuple[int, str]]:
        """The lines, numbered from 1 and without their endings. Blank ones only if asked for."""
        limit = self.options.record_limit
        with self.text() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(limit + 1), ""), 1):
                if len(line) > limit:
                    raise self.too_long(number)
                # Files that were joined end to end keep their byte order marks.
                line = line.removeprefix("\ufeff").rstrip("\n")
                if blank or (line and not line.isspace()):
                    yield number, line

    def read(self) -> str:
        """The whole text of a file that is one record."""
        with self.text() as stream:
            text = stream.read(self.options.record_limit + 1)
        if len(text) > self.options.record_limit:
            raise self.too_long(None)
        return text

    def too_long(self, line: int | None) -> InputError:
        return self.error(
            line,
            f"a record is longer than {self.options.max_record} million characters",
            "If it is meant to be, raise --option input.max-record",
        )

    def check_expansion(self, packed: int, unpacked: int) -> None:
        if unpacked > max(_HARMLESS_SIZE, packed * self.options.max_expansion):
            raise self.error(
                None,
                f"it unpacks to over {self.options.max_expansion} times its size",
                "If you trust it, raise --option input.max-expansion",
            )

    def _decoded(self, on_guess: Callable[[], None]) -> Iterator[bytes]:
        declared = _XML_ENCODING.match(self.first_bytes)
        given = declared[1].decode() if declared else self.options.encoding
        return as_utf8(self._unpacked(), self.name, given, on_guess)

    def _stored(self) -> Iterable[bytes]:
        if self._content is not None:
            return self._content()
        if not self.is_pipe:
            return _file_chunks(self.path)
        if self._pipe is None:
            chunks = chunks_of(sys.stdin.buffer) if self._is_stdin else _file_chunks(self.path)
            self._pipe = Pipe(chunks)
        return self._pipe

    def _unpacked(self) -> Iterator[bytes]:
        try:
            stored = iter(self._stored())
            first = next(stored, b"")
            chunks = chain([first], stored)
            yield from self._gunzipped(chunks) if first.startswith(_GZIP) else chunks
        except FileNotFoundError as error:
            raise self.error(None, "no such file") from error
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            cause = "the compressed data is damaged or cut short"
            raise self.error(None, cause, "Copy or download it again") from error
        except OSError as error:
            raise self.error(None, f"cannot be read: {error.strerror or error}") from error

    def _gunzipped(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        packed = 0
        unpacked = 0

        def counted(chunk: bytes) -> bytes:
            nonlocal packed
            packed += len(chunk)
            return chunk

        with gzip.GzipFile(fileobj=stream_of(map(counted, chunks))) as stream:
            for chunk in chunks_of(stream):
                unpacked += len(chunk)
                self.check_expansion(packed, unpacked)
                yield chunk

    def note(self, kind: str, example: str) -> None:
        """Count something for the summary or, if there is none, say it at once."""
        problems = self.problems or Problems(strict=False)
        problems.note(kind, example)
        if self.problems is None:
            problems.report()

    def _note_guess(self) -> None:
        if not self._guessed_encoding:
            self._guessed_encoding = True
            remedy = "if accents come out wrong, set --option input.encoding=NAME"
            self.note(f"files that are not UTF-8, read as Windows-1252 ({remedy})", self.name)


def _file_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from chunks_of(stream)
