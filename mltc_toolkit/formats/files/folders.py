"""What it takes to change several files of a folder safely: a lock, and a barrier on the disk."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

LOCK = ".lock"
_held: ContextVar[tuple[Path, ...]] = ContextVar("held", default=())


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Wait until no other writer has the folder. A new folder that stays empty is removed.

    A thread may ask again while it has it, as an update does between reading and writing.
    """
    from filelock import FileLock

    is_new, path = not folder.exists(), folder.resolve() / LOCK
    if path in _held.get():
        yield
        return
    lock, token = FileLock(path), _held.set((*_held.get(), path))
    try:
        _acquire(lock)
        yield
    finally:
        _held.reset(token)
        try:
            if lock.is_locked:
                with suppress(OSError):  # Windows keeps an open file
                    path.unlink()
        finally:
            lock.release()
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def _acquire(lock: Any) -> None:
    try:
        lock.acquire()
    except FileNotFoundError:  # the writer before this one failed, and removed its new folder
        lock.acquire()
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOTSUP):  # some network disks have no locks
            raise


def sync(folder: Path) -> None:
    """Put the folder's renames on the disk, where the system has a way to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
