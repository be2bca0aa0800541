"""The model folder: `manifest.json`, and the arrays and long texts that it names.

A file's name holds a hash of its content, so a new model never overwrites a file of the old one.
Replacing the manifest, in one rename, is what switches from one to the other.
"""

import hashlib
import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.matrices import csr
from mltc_toolkit.errors import InputError, MltcError
from mltc_toolkit.formats.output import open_binary_output, open_output, temporary_beside

FORMAT = "mltc-toolkit model"
VERSION = 1
MANIFEST = "manifest.json"

_LONG = 500
_PART = r"[\w.-]+\.[0-9a-f]{16}\.(npy|txt|json)"
_OURS = re.compile(rf"{_PART}|\.({_PART}|{MANIFEST})\.[0-9a-f]+\.tmp")
_REMEDY = "Copy the model again, or run fit"


def check_destination(folder: Path) -> None:
    """Refuse to write over anything but a model."""
    if folder.is_file() or (
        folder.is_dir()
        and not (_is_manifest(folder / MANIFEST) or all(map(_is_ours, folder.iterdir())))
    ):
        raise InputError(folder, None, "exists and is not a model", "Choose another name")


def write_model(folder: Path, state: State) -> None:
    check_destination(folder)
    if folder.exists():
        _Writer(folder).write(state)
        return
    temporary = temporary_beside(folder.resolve())
    try:
        _Writer(temporary).write(state)
        temporary.rename(folder.resolve())
    except InputError as error:
        raise InputError(folder, None, error.cause) from error
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def read_model(folder: Path) -> State:
    """The state, with its arrays memory-mapped."""
    path = folder / MANIFEST
    if not path.is_file():
        cause = f"not a model: it has no {MANIFEST}" if folder.exists() else "no such model"
        raise InputError(folder, None, cause, "The fit command makes one")
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] != FORMAT:
            raise ValueError("it is another program's")
        if manifest["version"] > VERSION:
            cause = f"the model has format {manifest['version']}, and this release reads {VERSION}"
            raise InputError(folder, None, cause, "Upgrade to a newer mltc-toolkit")
        for name, size in manifest["files"].items():
            _check_file(folder, name, size)
        return _decode(manifest["state"], {name: folder / name for name in manifest["files"]})
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(path, None, f"the model is damaged ({error})", _REMEDY) from error


def _is_ours(path: Path) -> bool:
    return bool(_OURS.fullmatch(path.name))


def _is_manifest(path: Path) -> bool:
    return path.is_file() and FORMAT.encode() in path.read_bytes()[:100]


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
        needed = {path.name for path in self.folder.glob("*")}
        try:
            tree = self._encode(state, "model")
            files = {name: (self.folder / name).stat().st_size for name in self.names.values()}
            manifest = {"format": FORMAT, "version": VERSION, "files": files, "state": tree}
            # From here on an interruption may leave either manifest, so it must spare both sets.
            needed |= set(files)
            with open_output(self.folder / MANIFEST) as stream:
                stream.write(json.dumps(manifest, indent=1) + "\n")
            needed = set(files)
        finally:
            for path in filter(_is_ours, self.folder.glob("*")):
                if path.name not in needed:
                    with suppress(OSError):  # Windows keeps a file that is mapped
                        path.unlink()

    def _encode(self, value: Any, key: str) -> Any:
        if sparse.issparse(value):
            matrix = sparse.csr_array(value)
            parts = {"offsets": matrix.indptr, "columns": matrix.indices, "values": matrix.data}
            return {"$sparse": self._encode({**parts, "width": matrix.shape[1]}, key)}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return {"$file": self._store(key, "npy", np.asarray(value, order="C"))}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, dict) and all(isinstance(name, str) for name in value):
            items = {name: self._encode(item, f"{key}.{name}") for name, item in value.items()}
            return {"$dict": items} if any(name.startswith("$") for name in items) else items
        if isinstance(value, list | tuple):
            if len(value) > 20 and set(map(type, value)) <= {str, int, float}:
                return {"$file": self._store(key, "json", json.dumps(value).encode())}
            return [self._encode(item, f"{key}.{at}") for at, item in enumerate(value)]
        if isinstance(value, str) and len(value) > _LONG:
            return {"$file": self._store(key, "txt", value.encode())}
        if value is None or isinstance(value, str | int | float):
            return value
        raise MltcError(f"{key} is a {type(value).__name__}; a model stores only arrays and JSON.")

    def _store(self, key: str, extension: str, content: np.ndarray | bytes) -> str:
        digest = hashlib.sha256(extension.encode())
        if isinstance(content, np.ndarray):
            digest.update(f"{content.dtype.str}{content.shape}".encode())
        digest.update(content.data if isinstance(content, np.ndarray) else content)
        code = digest.hexdigest()[:16]
        if code not in self.names:
            readable = re.sub(r"[^a-zA-Z0-9.-]+", "_", key.removeprefix("model."))[-100:]
            self.names[code] = f"{readable}.{code}.{extension}"
            with open_binary_output(self.folder / self.names[code]) as stream:
                if isinstance(content, np.ndarray):
                    np.save(stream, content, allow_pickle=False)
                else:
                    stream.write(content)
        return self.names[code]


def _decode(tree: Any, files: dict[str, Path]) -> Any:
    match tree:
        case {"$file": name} if name.endswith(".npy"):
            # Copy-on-write pages are shared between processes, and the file never changes.
            return np.asarray(np.load(files[name], mmap_mode="c", allow_pickle=False))
        case {"$file": name}:
            text = files[name].read_bytes().decode()
            return json.loads(text) if name.endswith(".json") else text
        case {"$sparse": parts}:
            return csr(**_decode(parts, files))
        case {"$dict": items} | (dict() as items):
            return {name: _decode(item, files) for name, item in items.items()}
        case list():
            return [_decode(item, files) for item in tree]
    return tree
