"""Keeps a command from writing over what it reads."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from mltc_toolkit.core.errors import InputError


@dataclass
class _Files:
    inputs: set[Path] = field(default_factory=set)
    #: The outputs that are being written, and will replace an existing file.
    replaced: list[Path] = field(default_factory=list)


_files: ContextVar[_Files | None] = ContextVar("files", default=None)


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within this block, or the function that it decorates, no output may replace an input.

    `InputFile` and `open_output` report to it, whichever of them comes first.
    """
    token = _files.set(_files.get() or _Files())
    try:
        yield
    finally:
        _files.reset(token)


def note_input(path: Path) -> None:
    if files := _files.get():
        files.inputs.add(path)
        for output in files.replaced:
            check_not_input(output, [path])


@contextmanager
def noting_output(path: Path) -> Iterator[None]:
    files = _files.get()
    if files is None or not path.is_file():
        yield
        return
    check_not_input(path, list(files.inputs))
    files.replaced.append(path)
    try:
        yield
    finally:
        files.replaced.remove(path)


def check_not_input(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse to replace a file that is read, itself or as part of a folder."""
    if str(output) == "-" or not os.path.isfile(output):  # noqa: PTH113 (no error for a bad name)
        return
    places = (output, *output.resolve().parents)
    for path in inputs:
        if os.path.exists(path) and any(map(path.samefile, places)):  # noqa: PTH110
            what = "part of the input" if path.is_dir() else "the input"
            cause = f"the output would replace {what} {path}"
            raise InputError(output, None, cause, "Choose another name")
