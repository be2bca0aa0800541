"""What it takes to change several files of a folder safely: a lock, and a barrier on the disk."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

LOCK = ".lock"
_held: ContextVar[tuple[Path, ...]] = ContextVar("held", default=())


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Wait until no other writer has the folder. A new folder that stays empty is removed.

    The system releases the lock of a process that dies, so none is ever stale.
    """
    if folder.resolve() in _held.get():  # an update holds it from reading to writing
        yield
        return
    is_new, path = not folder.exists(), folder / LOCK
    try:
        with _locked(path):
            token = _held.set((*_held.get(), folder.resolve()))
            try:
                yield
            finally:
                _held.reset(token)
                with suppress(OSError):  # Windows keeps an open file
                    path.unlink()
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def sync(folder: Path) -> None:
    """Put the folder's renames on the disk, where the system has a way to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    while True:
        path.parent.resolve().mkdir(parents=True, exist_ok=True)
        with path.open("ab") as stream:
            _lock(stream)
            # The writer before this one has deleted the file that it locked.
            if _is_at(stream, path):
                yield
                return


def _is_at(stream: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(stream.fileno()), path.stat())
    except FileNotFoundError:
        return False


def _lock(stream: BinaryIO) -> None:
    while True:
        try:
            if sys.platform == "win32":
                import msvcrt

                return msvcrt.locking(stream.fileno(), msvcrt.LK_LOCK, 1)
            import fcntl

            return fcntl.flock(stream, fcntl.LOCK_EX)
        except OSError as error:
            # Windows gives up after ten seconds. Some network disks have no locks at all.
            if error.errno != errno.EDEADLK:
                return
