"""Local processes, which share the task's arrays by mapping one temporary file."""

import mmap
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.parallel.ordering import R, T, Workers
from mltc_toolkit.core.parallel.parcel import pack, unpack
from mltc_toolkit.core.registry import registry


@dataclass(frozen=True)
class _Pool:
    executor: ProcessPoolExecutor
    #: Holds the tasks' files.
    folder: Path


_open_pool: ContextVar[_Pool | None] = ContextVar("open_pool", default=None)


@contextmanager
def kept_processes(count: int) -> Iterator[None]:
    """The tasks inside share their processes, each of which takes seconds to start."""
    with _pool(count) as pool:
        token = _open_pool.set(pool)
        try:
            yield
        finally:
            _open_pool.reset(token)


@contextmanager
def processes(task: Callable[[T], R], count: int) -> Iterator[Workers[T, R]]:
    with _pool(count) as pool:
        parcel = pool.folder / uuid.uuid4().hex
        _write(task, parcel)
        plugins = tuple(registry.files)

        def start(item: T) -> Callable[[], R]:
            return pool.executor.submit(_run, parcel, plugins, item).result

        try:
            yield Workers(start, lambda: count)
        except BrokenProcessPool as error:
            raise MltcError(
                "A worker process died. If memory ran out, give fewer --jobs. A Python script "
                "must start its work under `if __name__ == '__main__':`."
            ) from error
        finally:
            with suppress(PermissionError):  # Windows keeps a mapped file until the pool ends
                parcel.unlink()


@contextmanager
def _pool(count: int) -> Iterator[_Pool]:
    """The pool that is being kept, or else a new one."""
    if kept := _open_pool.get():
        yield kept
        return
    with tempfile.TemporaryDirectory(prefix="mltc-", ignore_cleanup_errors=True) as folder:
        # Forking is unsafe beside threads, and Windows lacks it.
        spawning = multiprocessing.get_context("spawn")
        executor = ProcessPoolExecutor(count, spawning, initializer=_begin, initargs=(folder,))
        try:
            yield _Pool(executor, Path(folder))
        finally:
            executor.shutdown(cancel_futures=True)


def _write(task: Callable[..., Any], parcel: Path) -> None:
    try:
        with parcel.open("wb") as stream:
            stream.writelines(pack(task))
    except OSError as error:
        cause = f"cannot be written: {error.strerror or error}"
        raise InputError(parcel, None, cause, "Set TMPDIR to a folder with more room") from error


def _begin(folder: str) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it, however it dies."""

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _run(parcel: Path, plugins: tuple[Path, ...], item: Any) -> Any:
    return _task(parcel, plugins)(item)


@lru_cache(maxsize=1)
def _task(parcel: Path, plugins: tuple[Path, ...]) -> Callable[[Any], Any]:
    for plugin in plugins:
        registry.add_file(plugin)
    with parcel.open("rb") as stream:
        return unpack(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))
