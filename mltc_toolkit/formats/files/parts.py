"""A state as a tree of JSON values, with its arrays and long texts in files of their own.

A part's name is `KEY.CHECKSUM.EXTENSION`. The checksum is XXH3 of the file's bytes, which costs
little more than reading them. Today's parts are compressed chunks. Formats 1 and 2 had a whole
`.npy`, `.txt` or `.json` file for each value.
"""

import io
import json
import os
import re
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from scipy import sparse
from xxhash import xxh3_64_hexdigest

from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.arrays import ArrayChecks
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.formats.files import chunks

NAME = r"[\w.-]+\.[0-9a-f]{16}\.(blosc|npy|txt|json)"

#: Longer texts and lists get files, so that the manifest stays readable.
_LONG_TEXT = 500
_LONG_LIST = 20
#: A state takes at most so many bytes, and so many more for each one that is stored.
_ALWAYS_ALLOWED = 1 << 28
_MOST_EXPANSION = 100


def checksum_in_name(path: Path) -> str:
    return path.name.split(".")[-2]


def is_intact(path: Path, content: bytes) -> bool:
    return xxh3_64_hexdigest(content) == checksum_in_name(path)


@dataclass
class Encoder:
    folder: Path
    threads: Executor
    #: File names by checksum, so that equal chunks are stored once.
    names: dict[str, str] = field(default_factory=dict)

    def encode(self, value: Any, key: str) -> Any:
        """The value's tree. Its parts are written on the way, and named after `key`."""
        if sparse.issparse(value):
            matrix = sparse.csr_array(value)
            parts = {"offsets": matrix.indptr, "columns": matrix.indices, "values": matrix.data}
            if matrix.dtype == bool and matrix.data.all():
                del parts["values"]
            return {"$sparse": self.encode({**parts, "width": matrix.shape[1]}, key)}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            layout = {"type": dtype_to_descr(value.dtype), "shape": list(value.shape)}
            return {"$array": self._store(key, value)} | layout
        if isinstance(value, np.generic) and isinstance(value.item(), str | int | float):
            return value.item()
        if isinstance(value, dict) and all(isinstance(name, str) for name in value):
            items = {name: self.encode(item, f"{key}.{name}") for name, item in value.items()}
            return {"$dict": items} if any(name.startswith("$") for name in items) else items
        if isinstance(value, list | tuple):
            if len(value) > _LONG_LIST and set(map(type, value)) <= {str, int, float}:
                return {"$json": self._store_json(key, value)}
            return [self.encode(item, f"{key}.{at}") for at, item in enumerate(value)]
        if isinstance(value, str) and len(value) > _LONG_TEXT:
            return {"$json": self._store_json(key, value)}
        if value is None or isinstance(value, str | int | float):
            return value
        raise MltcError(f"{key} is a {type(value).__name__}; a model stores only arrays and JSON.")

    def _store_json(self, key: str, value: object) -> list[str]:
        return self._store(key, np.frombuffer(json.dumps(value).encode(), np.uint8))

    def _store(self, key: str, array: np.ndarray) -> list[str]:
        readable = re.sub(r"[^a-zA-Z0-9.-]+", "_", key.removeprefix("model."))[-100:] or "_"
        names = []
        for chunk in chunks.compressed(array, self.threads):
            checksum = xxh3_64_hexdigest(chunk)
            if checksum not in self.names:
                path = self.folder / f"{readable}.{checksum}.blosc"
                self.names[checksum] = path.name
                if not (path.is_file() and path.read_bytes() == chunk):
                    _write(path, chunk)
            names.append(self.names[checksum])
        return names


class Decoder:
    def __init__(self, contents: Mapping[str, bytes], threads: Executor) -> None:
        """`contents` has each part's bytes, by its name."""
        self.contents = contents
        self.threads = threads
        self.room = _ALWAYS_ALLOWED + _MOST_EXPANSION * sum(map(len, contents.values()))

    def start(self, tree: Any) -> Callable[[], Any]:
        """Sets the threads to work on all of a tree's parts. The function waits for its value."""
        match tree:
            case {"$array": names, "type": dtype, "shape": shape}:
                stored, _ = self._chunks(names)
                return chunks.decompressing(stored, descr_to_dtype(dtype), shape, self.threads)
            case {"$json": names}:
                stored, size = self._chunks(names)
                text = chunks.decompressing(stored, np.dtype(np.uint8), [size], self.threads)
                return lambda: json.loads(str(text().data, "ascii"))
            case {"$file": name}:
                return partial(_whole_value, name, self.contents[name])
            case {"$sparse": parts}:
                arrays = self.start(parts)
                return lambda: _matrix(arrays())
            case {"$dict": items} | (dict() as items):
                values = {name: self.start(item) for name, item in items.items()}
                return lambda: {name: value() for name, value in values.items()}
            case list():
                elements = list(map(self.start, tree))
                return lambda: [element() for element in elements]
        return lambda: tree

    def _chunks(self, names: list[str]) -> tuple[list[bytes], int]:
        """With their size once they are decompressed."""
        stored = [self.contents[name] for name in names]
        size = sum(map(chunks.size_of, stored))
        self.room -= size
        if self.room < 0:
            raise ValueError("its parts would take far more memory than a real model's")
        return stored, size


def whole_array(content: bytes) -> np.ndarray:
    return np.load(io.BytesIO(content), allow_pickle=False)


def _whole_value(name: str, content: bytes) -> Any:
    if name.endswith(".npy"):
        return whole_array(content)
    text = content.decode(errors="surrogatepass")
    return json.loads(text) if name.endswith(".json") else text


def _write(path: Path, content: bytes) -> None:
    """It needs no temporary file, since a part counts only once a manifest names it."""
    path.unlink(missing_ok=True)  # it may be a link
    with path.open("wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def _matrix(parts: dict[str, Any]) -> sparse.csr_array:
    if "values" not in parts:
        parts["values"] = np.ones(len(parts["columns"]), bool)
    ArrayChecks().sparse_parts(**parts)
    return csr(**parts)
