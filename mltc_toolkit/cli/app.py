"""Puts the commands together, and turns a user's mistake into one message."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from mltc_toolkit import __version__
from mltc_toolkit.cli.common import with_common_options
from mltc_toolkit.cli.help import Command, Group
from mltc_toolkit.core.errors import MltcError

_RESEARCH = "For researchers: the pipeline, stage by stage"
#: By who needs them. Each command is the function of its name in the module of its name.
COMMANDS = {
    "For everyone: label documents": ["fit", "predict", "evaluate", "convert"],
    "For libraries and publishers: keep a model in service": [
        "serve",
        "audit",
        "update",
        "rollback",
        "calibrate",
        "info",
    ],
    _RESEARCH: ["split", "extract", "train", "rank", "fuse", "propagate", "threshold"],
    "For plugin authors": ["plugins"],
}
EXPERIMENTS = ["ltr", "f1"]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"mltc-toolkit {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Assign thesaurus labels to documents by learning to rank."""


def _add(app: typer.Typer, name: str, function: str, panel: str | None = None) -> None:
    module = importlib.import_module(f"{__package__}.{function}")
    command = with_common_options(getattr(module, function))
    app.command(name, cls=Command, rich_help_panel=panel)(command)


def build_app(only: str = "") -> typer.Typer:
    """If `only` names a command, the others are left out, since each takes time to set up."""
    app = typer.Typer(
        cls=Group,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
    )
    if any(only in names for names in COMMANDS.values()):
        _add(app, only, only)
        return app
    for panel, names in COMMANDS.items():
        for name in names:
            _add(app, name, name, panel)
    studies = typer.Typer(
        cls=Group, no_args_is_help=True, help="Run one of the two papers' studies."
    )
    for name in EXPERIMENTS:
        _add(studies, name, f"experiment_{name}")
    app.add_typer(studies, name="experiment", rich_help_panel=_RESEARCH)
    return app


def run(arguments: Sequence[str] | None = None) -> None:
    """Run a command. It always ends by raising SystemExit."""
    first = sys.argv[1:2] if arguments is None else arguments[:1]
    try:
        build_app(*first)(arguments, prog_name="mltc-toolkit")
    except MltcError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def main() -> None:
    # Unwinding on SIGTERM, as on Ctrl-C, removes temporary files and child processes.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # Batches already fill the cores, and one thread gives the same sums on every machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and batches make many objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(1_000_000)
    # Once glibc has seen so large a block freed, it keeps the batches' memory for the next batch.
    bytes(31 << 20)
    # On Windows a redirected stream would take the system's code page, which lacks most letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        run()
    finally:
        gc.freeze()  # spares the interpreter a last search through all of Numba for cycles
