"""The model folder: `manifest.json`, and the arrays and long texts that it names.

A file's name holds a hash of its content, so a new model never overwrites a file of the old one.
Replacing the manifest, in one rename, is what switches from one to the other.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from mltc_toolkit.algebra.matrices import csr
from mltc_toolkit.core.component import State
from mltc_toolkit.errors import InputError, MltcError
from mltc_toolkit.files.folders import LOCK, exclusive, sync
from mltc_toolkit.files.output import is_stdout, open_binary_output, open_output, writing

FORMAT = "mltc-toolkit model"
VERSION = 1
MANIFEST = "manifest.json"

_LONG = 500
#: Smaller arrays are read, since each mapped file stays open, and macOS allows only 256.
_MAPPED = 1 << 16
_PART = r"[\w.-]+\.[0-9a-f]{16}\.(npy|txt|json)"
_OURS = re.compile(rf"{_PART}|\.({_PART}|{MANIFEST})\.[0-9a-f]+\.tmp")
_DAMAGED = "this part of the model is damaged"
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
            _Writer(folder).write(state)
        except InputError as error:
            raise InputError(folder, None, error.cause) from error
        finally:
            _sweep(folder)


def check_model(folder: Path) -> None:
    if not (folder / MANIFEST).is_file():
        cause = f"not a model: it has no {MANIFEST}" if folder.exists() else "no such model"
        raise InputError(folder, None, cause, "The fit command makes one")


def read_model(folder: Path) -> State:
    """The state, with its large arrays memory-mapped."""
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


def _read(folder: Path, manifest: Any) -> State:
    if manifest["format"] != FORMAT:
        raise ValueError("it is another program's")
    if manifest["version"] > VERSION:
        cause = f"the model has format {manifest['version']}, and this release reads {VERSION}"
        raise InputError(folder, None, cause, "Upgrade to a newer mltc-toolkit")
    for name, size in manifest["files"].items():
        _check_file(folder, name, size)
    return _decode(manifest["state"], {name: folder / name for name in manifest["files"]})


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
    if not re.fullmatch(_PART, name):
        raise ValueError(f"it names the file '{name}'")
    if not (folder / name).is_file():
        raise InputError(folder / name, None, "this part of the model is missing", _REMEDY)
    if (found := (folder / name).stat().st_size) != size:
        cause = f"the model is truncated or damaged: {found:,} bytes, not {size:,}"
        raise InputError(folder / name, None, cause, _REMEDY)


class _Writer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        #: File names by hash, so that equal arrays are stored once.
        self.names: dict[str, str] = {}

    def write(self, state: State) -> None:
        tree = self._encode(state, "model")
        files = {name: (self.folder / name).stat().st_size for name in self.names.values()}
        manifest = {"format": FORMAT, "version": VERSION, "files": files, "state": tree}
        # After a power cut too, the manifest on the disk must find its parts there.
        sync(self.folder)
        with open_output(self.folder / MANIFEST) as stream:
            stream.write(json.dumps(manifest, indent=1) + "\n")
        sync(self.folder)

    def _encode(self, value: Any, key: str) -> Any:
        if sparse.issparse(value):
            matrix = sparse.csr_array(value)
            parts = {"offsets": matrix.indptr, "columns": matrix.indices, "values": matrix.data}
            return {"$sparse": self._encode({**parts, "width": matrix.shape[1]}, key)}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return {"$file": self._store(key, "npy", np.asarray(value, order="C"))}
        if isinstance(value, np.generic) and isinstance(value.item(), str | int | float):
            return value.item()
        if isinstance(value, dict) and all(isinstance(name, str) for name in value):
            items = {name: self._encode(item, f"{key}.{name}") for name, item in value.items()}
            return {"$dict": items} if any(name.startswith("$") for name in items) else items
        if isinstance(value, list | tuple):
            if len(value) > 20 and set(map(type, value)) <= {str, int, float}:
                return {"$file": self._store(key, "json", json.dumps(value).encode())}
            return [self._encode(item, f"{key}.{at}") for at, item in enumerate(value)]
        if isinstance(value, str) and len(value) > _LONG:
            return {"$file": self._store(key, "txt", value.encode(errors="surrogatepass"))}
        if value is None or isinstance(value, str | int | float):
            return value
        raise MltcError(f"{key} is a {type(value).__name__}; a model stores only arrays and JSON.")

    def _store(self, key: str, extension: str, content: np.ndarray | bytes) -> str:
        code = _hash(extension, content)
        if code not in self.names:
            readable = re.sub(r"[^a-zA-Z0-9.-]+", "_", key.removeprefix("model."))[-100:] or "_"
            path = self.folder / f"{readable}.{code}.{extension}"
            self.names[code] = path.name
            # A part that did not change may be mapped, and then Windows would not replace it.
            if not _is_intact(path):
                with open_binary_output(path) as stream:
                    if isinstance(content, np.ndarray):
                        # Given a real file, NumPy would not say why a write failed.
                        plain: Any = SimpleNamespace(write=stream.write)
                        np.save(plain, content, allow_pickle=False)
                    else:
                        stream.write(content)
        return self.names[code]


def _hash(extension: str, content: np.ndarray | bytes) -> str:
    digest = hashlib.sha256(extension.encode())
    if isinstance(content, np.ndarray):
        digest.update(f"{content.dtype.str}{content.shape}{content.dtype.names or ''}".encode())
        digest.update(content.reshape(-1).view(np.uint8).data)
    else:
        digest.update(content)
    return digest.hexdigest()[:16]


def _matches_name(path: Path, content: np.ndarray | bytes) -> bool:
    *_, code, extension = path.name.split(".")
    return code == _hash(extension, content)


def _is_intact(path: Path) -> bool:
    try:
        return _matches_name(
            path, _read_array(path) if path.suffix == ".npy" else path.read_bytes()
        )
    except (OSError, InputError):
        return False


def _read_array(path: Path) -> np.ndarray:
    try:
        # Copy-on-write pages are shared between processes, and the file never changes.
        mode: Any = "c" if path.stat().st_size >= _MAPPED else None
        return np.asarray(np.load(path, mode, allow_pickle=False))
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise InputError(path, None, _DAMAGED, _REMEDY) from error


def _read_text(path: Path) -> str:
    """Texts are checked against their hashes. For arrays that would mean reading them all."""
    if not _matches_name(path, content := path.read_bytes()):
        raise InputError(path, None, _DAMAGED, _REMEDY)
    return content.decode(errors="surrogatepass")


def _decode(tree: Any, files: dict[str, Path]) -> Any:
    match tree:
        case {"$file": name} if name.endswith(".npy"):
            return _read_array(files[name])
        case {"$file": name}:
            text = _read_text(files[name])
            return json.loads(text) if name.endswith(".json") else text
        case {"$sparse": parts}:
            return csr(**_decode(parts, files))
        case {"$dict": items} | (dict() as items):
            return {name: _decode(item, files) for name, item in items.items()}
        case list():
            return [_decode(item, files) for item in tree]
    return tree
