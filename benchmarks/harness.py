"""What the benchmark scripts share: the data folder, timing and tables."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from mltc_toolkit.reports.tables import Cell, Table

T = TypeVar("T")
TOOLKIT = (sys.executable, "-m", "mltc_toolkit")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    #: The largest resident size of the process, or of any one of its children.
    megabytes: float
    output: str


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder of corpora (see README.md)")
    return arguments


def measure(*command: object) -> Cost:
    """Run a command in a new process."""
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit, output)


def toolkit(*arguments: object) -> Cost:
    return measure(*TOOLKIT, *arguments)


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """The result and the best wall-clock time of a call in this process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return result, min(times)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """A Markdown table, ready for the docs."""
    print(Table("", "", columns, list(rows)).markdown(), flush=True)
