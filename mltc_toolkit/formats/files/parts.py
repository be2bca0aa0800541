"""A state as a tree of JSON values, with its arrays and long texts in files of their own.

A part's name is `KEY.CHECKSUM.EXTENSION`. The checksum is XXH3 of the file's bytes, which costs
little more than reading them.
"""

import json
import mmap
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse
from xxhash import xxh3_64

from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.arrays import ArrayChecks
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.formats.files.output import open_binary_output

NAME = r"[\w.-]+\.[0-9a-f]{16}\.(npy|txt|json)"

#: Longer texts and lists get files, so that the manifest stays readable.
_LONG_TEXT = 500
_LONG_LIST = 20
#: Smaller arrays are read, since each mapped file stays open, and macOS allows only 256.
_MAPPED = 1 << 16


def checksum_in_name(path: Path) -> str:
    return path.name.split(".")[-2]


def is_intact(path: Path) -> bool:
    """Whether the file's bytes have the checksum in its name. No part is empty."""
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return xxh3_64(content).hexdigest() == checksum_in_name(path)


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        #: File names by checksum and extension, so that equal arrays are stored once.
        self.names: dict[str, str] = {}

    def encode(self, value: Any, key: str) -> Any:
        """The value's tree. Its parts are written on the way, and named after `key`."""
        if sparse.issparse(value):
            matrix = sparse.csr_array(value)
            parts = {"offsets": matrix.indptr, "columns": matrix.indices, "values": matrix.data}
            if matrix.dtype == bool and matrix.data.all():
                del parts["values"]
            return {"$sparse": self.encode({**parts, "width": matrix.shape[1]}, key)}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return {"$file": self._store(key, "npy", np.asarray(value, order="C"))}
        if isinstance(value, np.generic) and isinstance(value.item(), str | int | float):
            return value.item()
        if isinstance(value, dict) and all(isinstance(name, str) for name in value):
            items = {name: self.encode(item, f"{key}.{name}") for name, item in value.items()}
            return {"$dict": items} if any(name.startswith("$") for name in items) else items
        if isinstance(value, list | tuple):
            if len(value) > _LONG_LIST and set(map(type, value)) <= {str, int, float}:
                return {"$file": self._store(key, "json", json.dumps(value).encode())}
            return [self.encode(item, f"{key}.{at}") for at, item in enumerate(value)]
        if isinstance(value, str) and len(value) > _LONG_TEXT:
            return {"$file": self._store(key, "txt", value.encode(errors="surrogatepass"))}
        if value is None or isinstance(value, str | int | float):
            return value
        raise MltcError(f"{key} is a {type(value).__name__}; a model stores only arrays and JSON.")

    def _store(self, key: str, extension: str, content: np.ndarray | bytes) -> str:
        digest = xxh3_64()
        _serialise(content, digest.update)
        ending = f"{digest.hexdigest()}.{extension}"
        if ending not in self.names:
            readable = re.sub(r"[^a-zA-Z0-9.-]+", "_", key.removeprefix("model."))[-100:] or "_"
            path = self.folder / f"{readable}.{ending}"
            self.names[ending] = path.name
            # A part that did not change may be mapped, and then Windows would not replace it.
            if not is_intact(path):
                with open_binary_output(path) as stream:
                    _serialise(content, stream.write)
        return self.names[ending]


def _serialise(content: np.ndarray | bytes, write: Callable[[bytes], object]) -> None:
    if isinstance(content, np.ndarray):
        # Given a real file, NumPy would not say why a write failed.
        sink: Any = SimpleNamespace(write=write)
        np.save(sink, content, allow_pickle=False)
    else:
        write(content)


def read_array(path: Path) -> np.ndarray:
    # Copy-on-write pages are shared between processes, and the file never changes.
    mode: Any = "c" if path.stat().st_size >= _MAPPED else None
    return np.asarray(np.load(path, mode, allow_pickle=False))


def decode(tree: Any, files: Mapping[str, Path]) -> Any:
    match tree:
        case {"$file": name} if name.endswith(".npy"):
            return read_array(files[name])
        case {"$file": name}:
            text = files[name].read_bytes().decode(errors="surrogatepass")
            return json.loads(text) if name.endswith(".json") else text
        case {"$sparse": parts}:
            stored = decode(parts, files)
            if "values" not in stored:
                stored["values"] = np.ones(len(stored["columns"]), bool)
            ArrayChecks().sparse_parts(**stored)
            return csr(**stored)
        case {"$dict": items} | (dict() as items):
            return {name: decode(item, files) for name, item in items.items()}
        case list():
            return [decode(item, files) for item in tree]
    return tree
