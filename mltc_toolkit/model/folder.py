"""The model folder: `manifest.json`, and the arrays and long texts that it names.

A part's name holds its checksum, so a new version never overwrites a file of an old one, and
versions share the files that did not change. Replacing the manifest, in one rename, is what
switches from one version to another.
"""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from mltc_toolkit.core.component import State
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.formats.files import parts
from mltc_toolkit.formats.files.folders import LOCK, exclusive, switch, sync
from mltc_toolkit.formats.files.output import is_stdout, writing
from mltc_toolkit.model.manifest import (
    FORMAT,
    VERSION,
    Manifest,
    NewerFormatError,
    Version,
    checksum,
)

MANIFEST = "manifest.json"

_OURS = re.compile(rf"{parts.NAME}|\.({parts.NAME}|{MANIFEST})\.[0-9a-f]+\.tmp")
#: More threads than these gain little at compressing and decompressing.
_THREADS = 4
_REMEDY = "Copy the model again, or run fit"
_MALFORMED = (
    ValueError,
    LookupError,
    EOFError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)


class Saved(NamedTuple):
    """Which model a folder holds, and which version of it."""

    identity: str
    version: int


def check_destination(folder: Path) -> None:
    """Refuse to write over anything but a model, which may be damaged or unfinished."""
    if is_stdout(folder):
        raise MltcError("A model is a folder, so it cannot go to standard output. Give it a name.")
    with writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if nearest != folder and not nearest.is_dir():
            raise InputError(folder, None, f"cannot be made, since {nearest.name} is not a folder")
        names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
        ours = set(filter(_OURS.fullmatch, names))
        others = names - ours - ({LOCK, MANIFEST} if ours else {LOCK})
        if folder.is_file() or (others and not _is_manifest(folder / MANIFEST)):
            raise InputError(folder, None, "exists and is not a model", "Choose another name")


def check_model(folder: Path) -> None:
    if not (folder / MANIFEST).is_file():
        cause = f"not a model: it has no {MANIFEST}" if folder.exists() else "no such model"
        raise InputError(folder, None, cause, "The fit command makes one")


@contextmanager
def reserved(folder: Path) -> Iterator[None]:
    """Be the only one who writes a model to the folder. Others wait their turn.

    It first clears what an interrupted save has left.
    """
    check_destination(folder)
    with writing(folder), exclusive(folder):
        _sweep(folder)
        yield


def write_model(
    folder: Path, state: State, origin: Saved | None = None, keep_versions: bool = True
) -> Saved:
    """Add a version.

    A folder keeps its identity. A new one takes that of `origin`, where the model was loaded from.
    """
    with reserved(folder):
        try:
            manifest = _with_new_version(folder, state, origin)
            if not keep_versions:
                manifest = replace(manifest, others=())
            _switch(folder, manifest.pruned())
        except InputError as error:
            raise InputError(folder, None, error.cause) from error
        finally:
            _sweep(folder)
    return Saved(manifest.identity, manifest.current.number)


def rollback(folder: str | PathLike[str], to: int | None = None) -> int:
    """Return a model folder to one of the versions that it keeps.

    Args:
        folder: What `Classifier.save` or the `fit` command wrote.
        to: The version's number. By default, the one that the current version replaced.

    Returns:
        The number of the version that is now the current one.
    """
    folder = Path(folder)
    check_model(folder)
    with reserved(folder):
        manifest = read_manifest(folder)
        version = _kept(folder, manifest, manifest.current.previous if to is None else to)
        with _reading(folder):
            _state(folder, version)
        _switch(folder, manifest.switched_to(version))
    return version.number


def read_manifest(folder: Path) -> Manifest:
    check_model(folder)
    with _reading(folder):
        return Manifest.loads((folder / MANIFEST).read_bytes())


def read_version(
    folder: Path, number: int | None = None, meanwhile: Callable[[], object] = tuple
) -> tuple[State, Saved]:
    """A version's state in today's format, checked. `meanwhile` runs while it is unpacked."""
    path = folder / MANIFEST
    check_model(folder)
    with _reading(folder):
        while True:
            content = path.read_bytes()
            try:
                manifest = Manifest.loads(content)
                version = manifest.current if number is None else _kept(folder, manifest, number)
                return _state(folder, version, meanwhile), Saved(manifest.identity, version.number)
            except (InputError, FileNotFoundError, ValueError):
                if path.read_bytes() == content:  # else a save has just replaced the model
                    raise


def read_model(folder: Path) -> State:
    """The state of the current version."""
    return read_version(folder)[0]


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    path = folder / MANIFEST
    try:
        yield
    except OSError as error:
        cause = f"cannot be read: {error.strerror or error}"
        raise InputError(error.filename or folder, None, cause) from error
    except NewerFormatError as error:
        raise InputError(path, None, str(error), "Upgrade to a newer mltc-toolkit") from error
    except _MALFORMED as error:
        raise InputError(path, None, f"the model is damaged ({error})", _REMEDY) from error


def _kept(folder: Path, manifest: Manifest, number: int | None) -> Version:
    if version := manifest.find(number):
        return version
    wanted = "earlier version" if number is None else f"version {number}"
    numbers = sorted(version.number for version in manifest.versions)
    remedy = f"It is at version {manifest.current.number}, and keeps {', '.join(map(str, numbers))}"
    raise InputError(folder, None, f"the model has no {wanted}", remedy)


def _with_new_version(folder: Path, state: State, origin: Saved | None) -> Manifest:
    with ThreadPoolExecutor(_THREADS) as threads:
        encoder = parts.Encoder(folder, threads)
        tree = encoder.encode(state, "model")
    files = {name: (folder / name).stat().st_size for name in encoder.names.values()}
    before = existing_manifest(folder)
    if before is None:
        identity, last_number = origin or (checksum(tree), 0)
        return Manifest(identity, Version(last_number + 1, None, VERSION, tree, files))
    if checksum(before.current.state) == checksum(tree):
        return before
    number = max(version.number for version in before.versions) + 1
    return before.switched_to(Version(number, before.current.number, VERSION, tree, files))


def existing_manifest(folder: Path) -> Manifest | None:
    """None if the folder is new, or its manifest is damaged."""
    try:
        return Manifest.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, *_MALFORMED):
        return None


def _switch(folder: Path, manifest: Manifest) -> None:
    # After a power cut too, the manifest on the disk must find its parts there.
    sync(folder)
    switch(folder / MANIFEST, manifest.dumps().encode())
    sync(folder)


def _state(folder: Path, version: Version, meanwhile: Callable[[], object] = tuple) -> State:
    contents = {name: _content(folder / name, version) for name in version.files}
    with ThreadPoolExecutor(_THREADS) as threads:
        value = parts.Decoder(contents, threads).start(version.state)
        meanwhile()
        state = value()
    if version.state_format < VERSION:
        from mltc_toolkit.model.migrations import format_1, format_2

        for step in (format_1, format_2)[version.state_format - 1 :]:
            state = step.upgraded(state)
    return state


def _is_manifest(path: Path) -> bool:
    return path.is_file() and FORMAT.encode() in path.read_bytes()[:100]


def _sweep(folder: Path) -> None:
    """Delete the parts that the manifest does not need. If it cannot be read, all of them stay."""
    path = folder / MANIFEST
    with suppress(OSError, *_MALFORMED):
        needed = Manifest.loads(path.read_bytes()).files if path.exists() else {}
        for part in list(folder.iterdir()):
            if _OURS.fullmatch(part.name) and part.name not in needed:
                with suppress(OSError):  # Windows keeps a file that a reader has open
                    part.unlink()


def _content(path: Path, version: Version) -> bytes:
    if not path.is_file():
        raise InputError(path, None, "this part of the model is missing", _REMEDY)
    if (found := path.stat().st_size) != (size := version.files[path.name]):
        cause = f"the model is truncated or damaged: {found:,} bytes, not {size:,}"
        raise InputError(path, None, cause, _REMEDY)
    content = path.read_bytes()
    is_intact = parts.is_intact
    if version.state_format == 1:
        from mltc_toolkit.model.migrations.format_1 import is_intact
    if not is_intact(path, content):
        raise InputError(path, None, "this part of the model is damaged", _REMEDY)
    return content
