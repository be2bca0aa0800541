"""The parts of a file's name. Any file may be gzipped, so `.gz` is no part of them."""

from os import PathLike
from pathlib import Path


def without_gz(path: str | PathLike[str]) -> Path:
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def extension(path: str | PathLike[str]) -> str:
    """`.csv` for `a.CSV` and for `a.csv.gz`."""
    return without_gz(path).suffix.lower()
