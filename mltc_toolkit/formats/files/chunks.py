"""An array's bytes as compressed chunks, by Blosc: shuffled by significance, then Zstandard."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from itertools import accumulate

import blosc
import numpy as np

_SMALLEST = 1 << 16
_LARGEST = 1 << 22

# Chunks run on threads of their own. Blosc's would make the bytes differ from run to run.
blosc.set_nthreads(1)
blosc.set_releasegil(True)


def compressed(array: np.ndarray, threads: Executor) -> Iterator[bytes]:
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    item_size = array.itemsize if array.itemsize <= 8 else 1

    def compress(span: slice) -> bytes:
        return blosc.compress(content[span].data, item_size, 1, blosc.SHUFFLE, "zstd")

    return threads.map(compress, _spans(len(content)))


def size_of(chunk: bytes) -> int:
    """Its number of bytes once it is decompressed."""
    if not blosc.cbuffer_validate(chunk):
        raise ValueError("a part is no whole chunk")
    return blosc.get_cbuffer_sizes(chunk)[0]


def decompressing(
    chunks: Sequence[bytes], dtype: np.dtype, shape: Sequence[int], threads: Executor
) -> Callable[[], np.ndarray]:
    """Starts on an array, and gives a function that waits for it."""
    *starts, size = accumulate(map(size_of, chunks), initial=0)
    if dtype.hasobject or size != math.prod(shape) * dtype.itemsize:
        raise ValueError("an array's parts do not fit its type and shape")
    array = np.empty(shape, dtype)

    def decompress(chunk: bytes, start: int) -> None:
        try:
            blosc.decompress_ptr(chunk, array.ctypes.data + start)
        except blosc.blosc_extension.error as error:
            raise ValueError("a part cannot be decompressed") from error

    jobs = threads.map(decompress, chunks, starts)

    def wait() -> np.ndarray:
        list(jobs)
        return array

    return wait


def _spans(size: int) -> Iterator[slice]:
    """Falling powers of two, so that an array that grows at its end keeps most of its chunks."""
    start = 0
    while left := size - start:
        length = left if left < _SMALLEST else min(_LARGEST, 1 << (left.bit_length() - 1))
        yield slice(start, start + length)
        start += length
