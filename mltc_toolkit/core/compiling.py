"""Numba's `njit` with the toolkit's own cache, and a way to learn when it compiles."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

#: Each is entered for as long as Numba compiles, on whichever thread. The command line adds a bar.
watchers: list[Callable[[], AbstractContextManager[Any]]] = []


def njit(*, cache: bool = False, **options: Any) -> Callable[[F], F]:
    import numba

    from mltc_toolkit.core.kernel_cache import KernelCache

    _watch_compilation()

    def decorate(function: Callable[..., Any]) -> Any:
        kernel: Any = numba.njit(**options)(function)  # noqa: TID251
        if cache:
            kernel._cache = KernelCache(function)
        return kernel

    return decorate


@cache
def _watch_compilation() -> None:
    from numba.core import event

    class Listener(event.Listener):
        """Numba compiles under one lock, and a kernel's helpers within the kernel."""

        def __init__(self) -> None:
            self.depth = 0
            self.entered = ExitStack()

        def on_start(self, _: Any) -> None:
            if self.depth == 0:
                for watcher in watchers:
                    self.entered.enter_context(watcher())
            self.depth += 1

        def on_end(self, _: Any) -> None:
            self.depth -= 1
            if self.depth == 0:
                self.entered.close()

    event.register("numba:compile", Listener())
