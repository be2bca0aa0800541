"""What a person sees: notes and progress bars on standard error, and tables."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from mltc_toolkit.core.progress import log
from mltc_toolkit.formats.files.output import writing

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def printable(text: str) -> str:
    """Users' text must not steer the terminal, or break a line."""
    return _CONTROL.sub(" ", text)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(printable(prefix + record.getMessage()), file=sys.stderr)


@contextmanager
def reporting(quiet: bool) -> Iterator[None]:
    """Show the library's notes and progress for the length of a command."""
    handler = _Notes()
    with ExitStack() as undo:
        undo.callback(log.setLevel, log.level)
        undo.callback(log.removeHandler, handler)
        log.setLevel(logging.WARNING if quiet else logging.INFO)
        log.addHandler(handler)
        if not quiet and sys.stderr.isatty():
            from mltc_toolkit.cli.bars import showing_bars

            undo.enter_context(showing_bars())
        yield


def print_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    title: str | None = None,
    stderr: bool = False,
) -> None:
    """Cells are plain text, never markup. Floats get four decimals, and numbers align right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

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
