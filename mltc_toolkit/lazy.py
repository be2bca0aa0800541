"""Public names that are imported on first use, so that the command line starts without NumPy."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any


def lazy_names(module: str, homes: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """A module's `__getattr__`. `homes` gives the names that each of the package's modules has."""

    def find(name: str) -> Any:
        for home, names in homes.items():
            if name in names:
                return getattr(importlib.import_module(f"{__package__}.{home}"), name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find
