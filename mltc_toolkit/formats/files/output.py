"""The one way to write an output: whole, or not at all."""

import glob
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

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.formats.files.protection import noting_output

#: A file's name. None and `-` are standard output.
Destination = str | PathLike[str] | None


def is_stdout(destination: Destination) -> bool:
    return destination is None or str(destination) == "-"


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
    with writing(path), noting_output(path), _replacing(path) as stream:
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
    prefix = "." + os.fsencode(path.name)[:200].decode(errors="ignore")  # names end at 255 bytes
    _remove_abandoned(path.parent.glob(f"{glob.escape(prefix)}.{'[0-9a-f]' * 8}.tmp"))
    temporary = path.with_name(f"{prefix}.{secrets.token_hex(4)}.tmp")
    try:
        with temporary.open("wb") as stream:
            with suppress(OSError):  # some network disks have no locks
                _claim(stream)
            with suppress(OSError):  # a private file stays private
                shutil.copymode(path, temporary)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _remove_abandoned(temporaries: Iterable[Path]) -> None:
    """A killed writer leaves its temporary file behind, but no longer claims it."""
    for temporary in temporaries:
        with suppress(OSError):
            with temporary.open("ab") as stream:
                _claim(stream)
            temporary.unlink()


def _claim(stream: BinaryIO) -> None:
    """Raises OSError if another writer has the file. Windows never removes an open one."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
