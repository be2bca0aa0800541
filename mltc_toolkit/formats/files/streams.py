"""Byte streams as chunks, so that unpacking and decoding are plain generators."""

import io
from collections.abc import Iterable, Iterator
from typing import IO, Any, BinaryIO

CHUNK = 1 << 16


def chunks_of(stream: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    return iter(lambda: stream.read(CHUNK), b"")


def stream_of(chunks: Iterable[bytes]) -> BinaryIO:
    return io.BufferedReader(_Chunks(chunks), CHUNK)


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size] = rest[:size]
        self._rest = rest[size:]
        return size


class Pipe:
    """Remembers the start of a stream that cannot rewind, so that sources can look at it first."""

    REMEMBERED_CHUNKS = 64

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._start: list[bytes] = []
        self._forgot = False

    def __iter__(self) -> Iterator[bytes]:
        yield from self._start
        if self._forgot:
            raise OSError("a pipe can be read only once; save it as a file")
        for chunk in self._chunks:
            if len(self._start) < self.REMEMBERED_CHUNKS:
                self._start.append(chunk)
            else:
                self._forgot = True
            yield chunk
