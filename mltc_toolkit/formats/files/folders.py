"""What it takes to change several files of a folder safely: a lock, and a barrier on the disk."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from mltc_toolkit.core.errors import InputError
from mltc_toolkit.formats.files.output import open_binary_output

LOCK = ".lock"
#: The pauses between tries to replace a file that is open.
_SECONDS_TO_WAIT = (0.05, 0.2, 0.5, 0)
_held: ContextVar[tuple[Path, ...]] = ContextVar("held", default=())


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Wait until no other writer has the folder. A new folder that stays empty is removed.

    A thread may ask again while it has it, as an update does between reading and writing.
    """
    from filelock import FileLock

    is_new = not folder.exists()
    path = folder.resolve() / LOCK
    if path in _held.get():
        yield
        return
    lock = FileLock(path)
    token = _held.set((*_held.get(), path))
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


def switch(path: Path, content: bytes) -> None:
    """Replace a small JSON file in one step, though a reader may have it open.

    Windows refuses the rename until the reader is done. One that stays, such as a viewer, gets
    the new content in a single write, with spaces up to the old length.
    """
    for seconds in _SECONDS_TO_WAIT:
        try:
            with open_binary_output(path) as stream:
                stream.write(content)
            return
        except InputError as error:
            if not (isinstance(error.__cause__, PermissionError) and path.exists()):
                raise
        time.sleep(seconds)
    with path.open("r+b", buffering=0) as file:
        file.write(content.ljust(path.stat().st_size))
        os.fsync(file.fileno())


def sync(folder: Path) -> None:
    """Put the folder's renames on the disk, where the system has a way to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
