"""Progress bars on a terminal."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn, TimeElapsedColumn
from rich.text import Text

from mltc_toolkit.core import compiling
from mltc_toolkit.core.progress import Advance, display


class _Count(ProgressColumn):
    def render(self, task: Task) -> Text:
        if task.total is None:
            return Text(f"{task.completed:,.0f}" if task.completed else "")
        return Text(f"{task.completed:,.0f}/{task.total:,.0f}")


class _TimeLeft(ProgressColumn):
    """At the mean pace of the steps so far."""

    def render(self, task: Task) -> Text:
        if not task.completed or not task.remaining or task.remaining < 0:
            return Text()
        seconds = task.fields["seconds_worked"] / task.completed * task.remaining
        return Text(f"{timedelta(seconds=round(seconds))} left", "progress.remaining")


class _WorkClock:
    """A clock that stands still while kernels compile, since later steps will not wait for that."""

    def __init__(self) -> None:
        self._seconds_stopped = 0.0
        self._stopped_at: float | None = None

    def now(self) -> float:
        return (self._stopped_at or time.monotonic()) - self._seconds_stopped

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self._stopped_at = start = time.monotonic()
        try:
            yield
        finally:
            self._seconds_stopped += time.monotonic() - start
            self._stopped_at = None


@contextmanager
def showing_bars(console: Console | None = None) -> Iterator[None]:
    """Draw the library's progress, and say when kernels are being compiled."""
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        _Count(),
        TimeElapsedColumn(),
        _TimeLeft(),
        console=console or Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    lock = threading.Lock()
    clock = _WorkClock()

    @contextmanager
    def bar(description: str, total: int | None) -> Iterator[Advance]:
        start = clock.now()
        with lock:
            task = bars.add_task(description, total=total)
            bars.start()
        try:
            yield lambda steps: bars.update(task, advance=steps, seconds_worked=clock.now() - start)
        finally:
            with lock:
                bars.remove_task(task)
                if not bars.tasks:  # results may follow on the same terminal
                    bars.stop()

    @contextmanager
    def compilation() -> Iterator[None]:
        with clock.stopped(), bar("Compiling kernels (only on the first run)", None):
            yield

    token = display.set(bar)
    compiling.watchers.append(compilation)
    try:
        yield
    finally:
        compiling.watchers.pop()
        display.reset(token)
        bars.stop()
