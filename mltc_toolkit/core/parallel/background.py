"""One long job beside the main thread's, which Ctrl-C still stops at once."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

from mltc_toolkit.core.progress import Advance, display
from mltc_toolkit.core.settings import Settings

R = TypeVar("R")


@contextmanager
def in_background(job: Callable[[], R], settings: Settings) -> Iterator[Callable[[], R]]:
    """Gives a function that waits for the result. Leaving ends the job at its next progress."""
    if settings.cores == 1:
        yield job
        return
    abandoned = threading.Event()
    show = display.get()

    @contextmanager
    def watched(description: str, total: int | None) -> Iterator[Advance]:
        with show(description, total) as advance:

            def advance_unless_abandoned(steps: int) -> None:
                if abandoned.is_set():
                    raise CancelledError
                advance(steps)

            yield advance_unless_abandoned

    context = copy_context()
    context.run(display.set, watched)
    with ThreadPoolExecutor(1) as thread:
        try:
            yield thread.submit(context.run, job).result
        finally:
            abandoned.set()
