"""A task as one block of bytes, whose arrays are used where they lie and never copied out.

The block holds the length of a header, the header, and pickle's out-of-band buffers.
"""

import mmap
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mltc_toolkit.core.errors import MltcError

_ALIGNMENT = 64
_LENGTH_BYTES = 8


def pack(task: Callable[..., Any]) -> Iterator[bytes | memoryview]:
    """The block, in pieces that point into the task's own arrays."""
    buffers: list[pickle.PickleBuffer] = []
    try:
        pickled = pickle.dumps(task, 5, buffer_callback=buffers.append)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise MltcError(
            f"A plugin holds something that cannot be sent to workers ({error}). "
            "Run without --scheduler, or make it fit for pickle."
        ) from error
    views = [buffer.raw() for buffer in buffers]
    # Matrices with one pattern share their indices, which are packed once.
    distinct = {_extent(view): view for view in views}
    spans = {}
    end = 0
    for extent, view in distinct.items():
        spans[extent] = slice(end, end + len(view))
        end += _aligned(len(view))
    header = pickle.dumps((pickled, [spans[_extent(view)] for view in views]))
    start = memoryview(len(header).to_bytes(_LENGTH_BYTES) + header)
    for piece in (start, *distinct.values()):
        yield piece
        yield bytes(_aligned(len(piece)) - len(piece))


def unpack(block: mmap.mmap) -> Callable[[Any], Any]:
    view = memoryview(block)
    end = _LENGTH_BYTES + int.from_bytes(view[:_LENGTH_BYTES])
    pickled, spans = pickle.loads(view[_LENGTH_BYTES:end])
    arrays = view[_aligned(end) :]
    try:
        return pickle.loads(pickled, buffers=[arrays[span] for span in spans])
    except (ImportError, AttributeError) as error:
        raise MltcError(
            f"A worker lacks a plugin or a library that the task needs ({error}). "
            "Install it on every worker."
        ) from error


def _extent(view: memoryview) -> tuple[int, int]:
    return np.frombuffer(view, np.uint8).ctypes.data, len(view)


def _aligned(size: int) -> int:
    padding = -size % _ALIGNMENT
    return size + padding
