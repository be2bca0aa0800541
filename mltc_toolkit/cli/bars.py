"""Progress bars on a terminal."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    Task,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from mltc_toolkit.core import compiling
from mltc_toolkit.core.progress import Advance, display

#: Seconds of past work from which the time left is estimated. Some steps take minutes.
_ESTIMATE_PERIOD = 600


class _Count(TextColumn):
    def render(self, task: Task) -> Text:
        if task.total is None:
            return Text(f"{task.completed:,.0f}" if task.completed else "")
        return Text(f"{task.completed:,.0f}/{task.total:,.0f}")


class _TimeLeft(TimeRemainingColumn):
    def render(self, task: Task) -> Text:
        return Text() if task.time_remaining is None else super().render(task) + " left"


@contextmanager
def showing_bars(console: Console | None = None) -> Iterator[None]:
    """Draw the library's progress, and say when kernels are being compiled."""
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        _Count(""),
        TimeElapsedColumn(),
        _TimeLeft(),
        console=console or Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=_ESTIMATE_PERIOD,
    )
    lock = threading.Lock()

    @contextmanager
    def bar(description: str, total: int | None) -> Iterator[Advance]:
        with lock:
            task = bars.add_task(description, total=total)
            bars.advance(task, 0)  # a first sample, so that one step gives an estimate
            bars.start()
        try:
            yield partial(bars.advance, task)
        finally:
            with lock:
                bars.remove_task(task)
                if not bars.tasks:  # results may follow on the same terminal
                    bars.stop()

    token = display.set(bar)
    compiling.watchers.append(partial(bar, "Compiling kernels (only on the first run)", None))
    try:
        yield
    finally:
        compiling.watchers.pop()
        display.reset(token)
        bars.stop()
