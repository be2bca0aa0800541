"""The model folder: `manifest.json`, and the arrays and long texts that it names.

A part's name holds its checksum, so a new model never overwrites a file of the old one.
Replacing the manifest, in one rename, is what switches from one to the other.
"""

import json
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from mltc_toolkit.core.component import State
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.formats.files import parts
from mltc_toolkit.formats.files.folders import LOCK, exclusive, sync
from mltc_toolkit.formats.files.output import is_stdout, open_output, writing
from mltc_toolkit.model.migrations import format_1

FORMAT = "mltc-toolkit model"
VERSION = 2
MANIFEST = "manifest.json"

_OURS = re.compile(rf"{parts.NAME}|\.({parts.NAME}|{MANIFEST})\.[0-9a-f]+\.tmp")
_CHECKING_THREADS = 2
_REMEDY = "Copy the model again, or run fit"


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


@contextmanager
def reserved(folder: Path) -> Iterator[None]:
    """Be the only one who writes a model to the folder. Others wait their turn."""
    check_destination(folder)
    with writing(folder), exclusive(folder):
        yield


def write_model(folder: Path, state: State) -> None:
    """Each save clears what an interrupted one has left."""
    with reserved(folder):
        try:
            _sweep(folder)
            _write(folder, state)
        except InputError as error:
            raise InputError(folder, None, error.cause) from error
        finally:
            _sweep(folder)


def check_model(folder: Path) -> None:
    if not (folder / MANIFEST).is_file():
        cause = f"not a model: it has no {MANIFEST}" if folder.exists() else "no such model"
        raise InputError(folder, None, cause, "The fit command makes one")


def read_model(folder: Path) -> State:
    """The state in today's format, checked, with its large arrays memory-mapped."""
    path = folder / MANIFEST
    check_model(folder)
    try:
        while True:
            manifest = path.read_bytes()
            try:
                return _read(folder, json.loads(manifest))
            except (InputError, FileNotFoundError):
                if path.read_bytes() == manifest:  # else a save has just replaced the model
                    raise
    except OSError as error:
        cause = f"cannot be read: {error.strerror or error}"
        raise InputError(error.filename or folder, None, cause) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(path, None, f"the model is damaged ({error})", _REMEDY) from error


def stored_format(folder: Path) -> int:
    """The format version of a model that `read_model` has accepted."""
    return json.loads((folder / MANIFEST).read_bytes())["version"]


def _write(folder: Path, state: State) -> None:
    encoder = parts.Encoder(folder)
    tree = encoder.encode(state, "model")
    files = {name: (folder / name).stat().st_size for name in encoder.names.values()}
    manifest = {"format": FORMAT, "version": VERSION, "state": tree, "files": files}
    # After a power cut too, the manifest on the disk must find its parts there.
    sync(folder)
    with open_output(folder / MANIFEST) as stream:
        stream.write(json.dumps(manifest | {"checksum": _checksum(manifest)}, indent=1) + "\n")
    sync(folder)


def _checksum(manifest: dict[str, Any]) -> str:
    """Of the values, not the bytes, so that other line endings do no harm."""
    return xxh3_64_hexdigest(json.dumps(manifest).encode())


def _read(folder: Path, manifest: Any) -> State:
    if manifest["format"] != FORMAT:
        raise ValueError("it is another program's")
    if manifest["version"] > VERSION:
        cause = f"the model has format {manifest['version']}, and this release reads {VERSION}"
        raise InputError(folder / MANIFEST, None, cause, "Upgrade to a newer mltc-toolkit")
    if manifest["version"] == 1:
        return format_1.upgraded(_state(folder, manifest, format_1.is_intact))
    if manifest.pop("checksum") != _checksum(manifest):
        raise ValueError("its checksum does not match")
    return _state(folder, manifest, parts.is_intact)


def _state(folder: Path, manifest: Any, is_intact: Callable[[Path], bool]) -> State:
    for name, size in manifest["files"].items():
        _check_file(folder, name, size)
    files = {name: folder / name for name in manifest["files"]}
    with ThreadPoolExecutor(_CHECKING_THREADS) as pool:
        for path, intact in zip(files.values(), pool.map(is_intact, files.values()), strict=True):
            if not intact:
                raise InputError(path, None, "this part of the model is damaged", _REMEDY)
    return parts.decode(manifest["state"], files)


def _is_manifest(path: Path) -> bool:
    return path.is_file() and FORMAT.encode() in path.read_bytes()[:100]


def _sweep(folder: Path) -> None:
    """Delete the parts that the manifest does not name. If it cannot be read, all of them stay."""
    path = folder / MANIFEST
    with suppress(OSError, ValueError, KeyError, TypeError):
        needed = set(json.loads(path.read_bytes())["files"] if path.exists() else ())
        for part in list(folder.iterdir()):
            if _OURS.fullmatch(part.name) and part.name not in needed:
                with suppress(OSError):  # Windows keeps a file that is mapped
                    part.unlink()


def _check_file(folder: Path, name: str, size: int) -> None:
    if not re.fullmatch(parts.NAME, name):
        raise ValueError(f"it names the file '{name}'")
    if not (folder / name).is_file():
        raise InputError(folder / name, None, "this part of the model is missing", _REMEDY)
    if (found := (folder / name).stat().st_size) != size:
        cause = f"the model is truncated or damaged: {found:,} bytes, not {size:,}"
        raise InputError(folder / name, None, cause, _REMEDY)
