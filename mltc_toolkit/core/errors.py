"""The errors that a user can put right. The command line shows them without a traceback."""

import importlib
from os import PathLike
from types import ModuleType


class MltcError(Exception):
    """A mistake in the input, the options or the installation."""


class InputError(MltcError):
    """A fault in a file: where it is, its cause and, if known, the remedy."""

    def __init__(
        self, file: str | PathLike[str], line: int | None, cause: str, remedy: str = ""
    ) -> None:
        super().__init__(str(file), line, cause, remedy)
        self.file = str(file)
        self.line = line
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.cause}." + (f" {self.remedy}." if self.remedy else "")


def install_command(extra: str) -> str:
    """The command that adds an extra to the installed toolkit, wherever that came from."""
    return f"pip install 'mltc-toolkit[{extra}]'"


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MltcError(f"{error.name} is not installed. Run: {install_command(extra)}") from error
