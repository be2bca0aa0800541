"""Numba's `njit`, with a cache that loads quickly and that a read-only install can do without."""

import logging
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

#: Each is entered for as long as Numba compiles, on whichever thread. The command line adds a bar.
watchers: list[Callable[[], AbstractContextManager[Any]]] = []

#: The release of Numba whose internals `_cache_class` was checked against.
_KNOWN_NUMBA = (0, 68)


def njit(*, cache: bool = False, **options: Any) -> Callable[[F], F]:
    import numba

    _watch_compilation()

    def decorate(function: Callable[..., Any]) -> Any:
        kernel = numba.njit(**options)(function)  # noqa: TID251
        if cache and kernel is not function:  # as it is under NUMBA_DISABLE_JIT
            with suppress(RuntimeError):
                return _cached(kernel)
            # Neither the package's folder nor the user's cache can be written.
            _fall_back()
            with suppress(RuntimeError):
                return _cached(kernel)
        return kernel

    return decorate


def _cached(kernel: Any) -> Any:
    import numba

    if numba.version_info.short == _KNOWN_NUMBA:
        kernel._cache = _cache_class()(kernel.py_func)
    else:
        kernel.enable_caching()
    return kernel


@cache
def _cache_class() -> type:
    """Numba imports its whole compiler to load a kernel, which is a quarter of a start-up.

    Machine code needs only the runtime and the symbols that `hashing` adds.
    """
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class QuickCache(FunctionCache):
        def load_overload(self, sig: Any, target_context: Any) -> Any:
            from numba.cpython import hashing  # noqa: F401

            rtsys.initialize(target_context)
            with self._guard_against_spurious_io_errors():
                return self._load_overload(sig, target_context)

    return QuickCache


@cache
def _fall_back() -> None:
    """Cache among the temporary files, in a folder that nobody else can put code into."""
    from numba import config

    with suppress(OSError, AttributeError):  # Windows has no getuid
        folder = Path(tempfile.gettempdir(), f"mltc-toolkit-kernels-{os.getuid()}")
        folder.mkdir(0o700, exist_ok=True)
        found = folder.lstat()
        if found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700:
            os.environ["NUMBA_CACHE_DIR"] = str(folder)
            config.reload_config()
            return
    logging.getLogger("mltc_toolkit").warning(
        "Compiled kernels cannot be kept, so every start is slow. "
        "Set NUMBA_CACHE_DIR to a folder that can be written."
    )


@cache
def _watch_compilation() -> None:
    from numba.core import event

    class Listener(event.Listener):
        """Numba compiles under one lock, and a kernel's helpers within the kernel."""

        def __init__(self) -> None:
            self.depth, self.entered = 0, ExitStack()

        def on_start(self, _: Any) -> None:
            self.depth += 1
            for watcher in watchers if self.depth == 1 else ():
                self.entered.enter_context(watcher())

        def on_end(self, _: Any) -> None:
            self.depth -= 1
            if not self.depth:
                self.entered.close()

    event.register("numba:compile", Listener())
