"""The files inside folders and zip archives."""

import lzma
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.streams import chunks_of

# RuntimeError is what zipfile raises for a password or an unknown method of compression.
_ZIP_ERRORS = (zipfile.BadZipFile, lzma.LZMAError, RuntimeError, ValueError)


def is_zip(file: InputFile) -> bool:
    return file.first_bytes.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_container(file: InputFile) -> bool:
    return file.is_folder or is_zip(file)


@contextmanager
def open_zip(file: InputFile) -> Iterator[zipfile.ZipFile]:
    """The archive, once its unpacked size is known to be within the limit."""
    source = file.seekable()
    try:
        archive = zipfile.ZipFile(source)
    except (*_ZIP_ERRORS, OSError) as error:
        raise file.error(None, "the zip archive is damaged or cut short") from error
    with archive:
        packed = source.stat().st_size if isinstance(source, Path) else source.getbuffer().nbytes
        file.check_expansion(packed, sum(entry.file_size for entry in archive.infolist()))
        yield archive


@contextmanager
def members(file: InputFile) -> Iterator[list[InputFile] | None]:
    """The visible files of a folder or zip archive, by name. None for any other file."""
    if file.is_folder:
        yield [InputFile(path, file.settings) for path in sorted(_walk(file))]
    elif is_zip(file):
        with open_zip(file) as archive:
            names = set(archive.namelist())
            if "[Content_Types].xml" in names or "mimetype" in names:  # an office document
                yield None
                return
            entries = [
                entry
                for entry in archive.infolist()
                if not entry.filename.endswith("/")
                and not any(map(_is_hidden, Path(entry.filename).parts))
            ]
            entries.sort(key=lambda entry: Path(entry.filename))
            yield [_zip_member(file, archive, entry) for entry in entries]
    else:
        yield None


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX")) and name != ".."


def _walk(folder: InputFile) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise folder.error(None, f"{error.filename} cannot be read: {error.strerror}")

    visited = set()
    for parent, folders, files in os.walk(folder.path, onerror=refuse, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        yield from (Path(parent, name) for name in files if not _is_hidden(name))


def _zip_member(owner: InputFile, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> InputFile:
    name = f"{owner.name}/{entry.filename}"

    def content() -> Iterator[bytes]:
        try:
            with archive.open(entry) as stream:
                yield from chunks_of(stream)
        except _ZIP_ERRORS as error:
            cause = "it is damaged, encrypted, or packed in an unusual way"
            raise InputError(name, None, cause, "Unpack the archive first") from error

    return InputFile(name, owner.settings, content=content)
