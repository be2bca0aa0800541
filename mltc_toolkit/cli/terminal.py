"""What a person sees: notes and progress bars on standard error, and tables."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from mltc_toolkit.core.progress import Advance, display, log
from mltc_toolkit.files.output import writing

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return _CONTROL.sub(" ", text)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(printable(prefix + record.getMessage()), file=sys.stderr)


@contextmanager
def reporting(quiet: bool) -> Iterator[None]:
    """Show the library's notes and progress for the length of a command."""
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.completed:,.0f}"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=quiet or not sys.stderr.isatty(),
    )

    @contextmanager
    def bar(description: str, total: int | None) -> Iterator[Advance]:
        task = bars.add_task(description, total=total)
        if not bars.disable:
            bars.start()
        try:
            yield lambda steps: bars.advance(task, steps)
        finally:
            bars.remove_task(task)
            if not bars.tasks and not bars.disable:
                bars.stop()

    handler, level, token = _Notes(), log.level, display.set(bar)
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        yield
    finally:
        display.reset(token)
        log.removeHandler(handler)
        log.setLevel(level)
        if not bars.disable:
            bars.stop()


def print_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    title: str | None = None,
    stderr: bool = False,
) -> None:
    """Cells are plain text, never markup. Floats get four decimals, and numbers align right."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, column in enumerate(columns):
        numeric = any(isinstance(row[position], int | float) for row in rows)
        table.add_column(Text(column), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        cells = (f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row)
        table.add_row(*(Text(printable(cell)) for cell in cells))
    console = Console(stderr=stderr)
    if not console.is_terminal:
        console.width = 200  # a file or a pipe has no edge to wrap at
    with writing("standard output"):
        if title:
            console.print(Text(printable(title), "bold"))
        console.print(table)
