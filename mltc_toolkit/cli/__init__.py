"""The command line: one module a command. They import the library only when they run."""

from mltc_toolkit.cli.app import main

__all__ = ["main"]
