"""What the benchmark scripts share: the data folder, timing and tables."""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from mltc_toolkit.runs.reports.tables import Cell, Table

T = TypeVar("T")
ROOT = Path(__file__).resolve().parent.parent
#: The commit of release 0.1.0.
RELEASE = "e4b93e8"
TOOLKIT = (sys.executable, "-m", "mltc_toolkit")
OMIKUJI = (sys.executable, ROOT / "benchmarks/omikuji_peer.py")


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


def measure(*command: object, **how: Any) -> Cost:
    """Run a command in a new process. Its peak memory counts from this one's, so stay small."""
    words = [str(word) for word in command]
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, **how) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    units_in_megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    seconds = time.perf_counter() - start
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(seconds, cpu_seconds, usage.ru_maxrss / units_in_megabyte, output)


def toolkit(*arguments: object) -> Cost:
    return measure(*TOOLKIT, *arguments)


def score(run: Path, gold: Path, measure_name: str) -> float:
    scores = toolkit("evaluate", run, "--gold", gold, "-m", measure_name, "--json", "--quiet")
    return json.loads(scores.output)[0][measure_name]


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def unpacked(revision: str, folder: Path) -> Path:
    """The package as it was at a git revision. `TOOLKIT` runs it from that folder."""
    archive = subprocess.check_output(["git", "archive", revision, "mltc_toolkit"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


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
