"""The parts that only earlier versions need are compressed, so that more versions fit."""

import gzip
import shutil
import zlib
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from mltc_toolkit.formats.files.output import open_binary_output

#: What a part's name gains. The content is gzip.
SUFFIX = ".packed"
_FASTEST = 1
_CHUNK = 1 << 20
_THREADS = 2


def packed(path: Path) -> Path:
    return path.with_name(path.name + SUFFIX)


def pack(paths: Iterable[Path]) -> None:
    """Write a compressed copy beside each file that is there and has none."""
    unpacked = [path for path in paths if path.is_file() and not packed(path).exists()]
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(_pack, unpacked))


def unpack(folder: Path, sizes: Mapping[str, int], destination: Path) -> dict[str, Path]:
    """Where each named file is, once those that are only compressed have been written out.

    One that cannot be is left short, for the caller's checks to find.
    """
    paths = {name: folder / name for name in sizes}
    for name, path in paths.items():
        if not path.exists() and packed(path).is_file():
            paths[name] = destination / name
            _unpack(packed(path), paths[name], sizes[name])
    return paths


def _pack(path: Path) -> None:
    with (
        path.open("rb") as source,
        open_binary_output(packed(path)) as stream,
        gzip.GzipFile("", "wb", _FASTEST, stream, mtime=0) as compressing,
    ):
        shutil.copyfileobj(source, compressing, _CHUNK)


def _unpack(path: Path, destination: Path, size: int) -> None:
    with (
        gzip.open(path) as source,
        open_binary_output(destination) as stream,
        suppress(gzip.BadGzipFile, EOFError, zlib.error),
    ):
        for start in range(0, size, _CHUNK):
            stream.write(source.read(min(_CHUNK, size - start)))
