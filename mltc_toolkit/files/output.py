"""The one way to write an output: whole, or not at all."""

import gzip
import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from mltc_toolkit.errors import InputError

#: A file's name. None and `-` are standard output.
Destination = str | PathLike[str] | None


def is_stdout(destination: Destination) -> bool:
    return destination is None or str(destination) == "-"


def check_not_input(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse to replace a file that is read, itself or as part of a folder."""
    with writing(output):
        if is_stdout(output) or not output.is_file():
            return
        places = (output, *output.resolve().parents)
        for path in inputs:
            if path.exists() and any(map(path.samefile, places)):
                cause = f"the output would replace {'part of ' * path.is_dir()}the input {path}"
                raise InputError(output, None, cause, "Choose another name")


def temporary_beside(path: Path) -> Path:
    name = os.fsencode(path.name)[:200].decode(errors="ignore")  # names end at 255 bytes
    return path.with_name(f".{name}.{secrets.token_hex(4)}.tmp")


@contextmanager
def open_binary_output(destination: Destination) -> Iterator[BinaryIO]:
    """Writes to a temporary file and renames it on success. A `.gz` name is compressed."""
    if destination is None or is_stdout(destination):
        with writing("standard output"):
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        return
    path = Path(destination)
    with writing(path), _replacing(path) as stream:
        if path.suffix.lower() == ".gz":
            # No name and no time in the header: the same content gives the same bytes.
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield stream


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Turns the system's refusal, such as a full disk, into a message."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(path, None, f"cannot be written: {error.strerror or error}") from error


@contextmanager
def open_output(destination: Destination) -> Iterator[TextIO]:
    """`open_binary_output` for UTF-8 text with `\\n` line endings."""
    with open_binary_output(destination) as stream:
        text = io.TextIOWrapper(stream, "utf-8", newline="", write_through=True)
        try:
            yield text
        finally:
            text.detach()


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and (not path.is_file() or path.parent.as_posix() in ("/dev", "/dev/fd")):
        # A pipe, a device or the file behind /dev/stdout must be written to, not replaced.
        with path.open("ab") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_beside(path)
    try:
        with temporary.open("wb") as stream:
            with suppress(OSError):  # a private file stays private
                shutil.copymode(path, temporary)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
