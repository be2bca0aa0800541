"""Machines unlike the developer's: read-only, full, without OpenMP, with another code page."""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from rich.console import Console

from mltc_toolkit.cli import bars
from mltc_toolkit.cli.app import COMMANDS, EXPERIMENTS
from mltc_toolkit.core import compiling, kernel_cache
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.progress import progress

HELPER = """
from mltc_toolkit.core.compiling import njit

@njit(cache=True)
def doubled(number):
    return 2 * number
"""
KERNEL = """
import sys
from pathlib import Path
from constants import OFFSET
from helper import doubled
from mltc_toolkit.core import kernel_cache
from mltc_toolkit.core.compiling import njit

kernel_cache.BUILT = Path(sys.argv[1])

@njit(cache=True)
def answer(number):
    return doubled(number) + OFFSET

print(answer(21), "loaded" if answer.stats.cache_hits else "compiled")
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs user ids and resource limits")


def python(*arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=inherited | environment)


@pytest.fixture
def run_kernel(tmp_path):
    """Runs a kernel in a new process, with `built` in place of the package's own folder."""
    (tmp_path / "constants.py").write_text("OFFSET = 0")
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "kernel.py").write_text(KERNEL)

    def run(**environment):
        done = python(tmp_path / "kernel.py", tmp_path / "built", **environment)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip(), done.stderr.decode()

    return run


@pytest.fixture
def read_only(tmp_path):
    """Files stand where folders are wanted, since permissions do not bind root."""
    blocked = tmp_path / "built"
    blocked.touch()
    return {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "TMPDIR": str(tmp_path)}


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda old: old[: len(old) // 2], lambda old: old[:999] + b"?!" + old[1001:]],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_kernel_is_compiled_again_and_replaced(damage, tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "_writable_folder", lambda: tmp_path)

    def double(number):
        return 2 * number

    def is_loaded():
        kernel = njit(cache=True)(double)
        assert kernel(21) == 42
        return bool(kernel.stats.cache_hits)

    assert not is_loaded()
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert not is_loaded()
    assert is_loaded()


@posix_only
def test_a_full_disk_gets_one_warning(run_kernel, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    (tmp_path / "constants.py").write_text(f"OFFSET = 0; {limit}")
    printed, warned = run_kernel()
    assert printed == "42 compiled"
    assert warned.count("Set NUMBA_CACHE_DIR") == len(warned.splitlines()) == 1


def test_built_kernels_serve_until_a_helper_or_a_constant_changes(run_kernel, tmp_path):
    assert run_kernel() == ("42 compiled", "")
    assert run_kernel(NUMBA_CACHE_DIR=str(tmp_path / "empty")) == ("42 loaded", "")
    (tmp_path / "helper.py").write_text(HELPER.replace("2 *", "3 *"))
    assert run_kernel() == ("63 compiled", "")
    (tmp_path / "constants.py").write_text("OFFSET = 1")
    assert run_kernel() == ("64 compiled", "")


@posix_only
def test_a_read_only_install_keeps_kernels_among_the_temporary_files(run_kernel, read_only):
    assert run_kernel(**read_only) == ("42 compiled", "")
    assert run_kernel(**read_only) == ("42 loaded", "")


@posix_only
def test_kernels_are_never_kept_where_others_can_write(run_kernel, read_only, tmp_path):
    folder = tmp_path / f"mltc-toolkit-kernels-{os.getuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    printed, warned = run_kernel(**read_only)
    assert printed == "42 compiled" and "Set NUMBA_CACHE_DIR" in warned
    assert not list(folder.iterdir())


def test_a_missing_openmp_gets_one_line(cli, monkeypatch, tmp_path):
    Path("lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open\\nshared object')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    Path("rows").write_text("1 qid:1 1:1\n0 qid:1 1:0\n")
    for ranker in ("gbdt", "lambdamart"):
        error = cli("train", "rows", "--ranker", ranker, "-q", status=2).err
        assert re.fullmatch(r"Error: LightGBM needs the OpenMP library .* Run: \w+.*\n", error)


def test_output_is_utf_8_whatever_the_code_page(tmp_path):
    (tmp_path / "run").write_text("1 Q0 żegluga 1 1 x\n", "utf-8")
    (tmp_path / "gold").write_text("1 0 żegluga 1\n", "utf-8")
    command = "evaluate", tmp_path / "run", "--gold", tmp_path / "gold", "--per-label"
    done = python("-m", "mltc_toolkit", *command, PYTHONIOENCODING="cp1252")
    assert "żegluga" in done.stdout.decode(), done.stderr


def test_help_shows_no_python_types(cli):
    commands = [[name] for names in COMMANDS.values() for name in names]
    for command in [[], *commands, *(["experiment", name] for name in EXPERIMENTS)]:
        shown = cli(*command, "--help").out
        assert not re.search(r"<(bool|str|int|float|path|list)|\{[A-Z]", shown), command
    assert "predict [OPTIONS] MODEL DOCS... " in cli("predict", "--help").out


def test_a_line_break_in_a_title_stays_out_of_the_table(cli, examples):
    records = map(json.loads, (examples / "documents.jsonl").read_text().splitlines()[:20])
    lines = (json.dumps(record | {"title": "Line\nbroken"}) + "\n" for record in records)
    Path("a.jsonl").write_text("".join(lines))
    cli("fit", "a.jsonl", "-o", "m")
    table = cli("predict", "m", "a.jsonl", "--explain", "--format", "table").out
    assert "Line broken" in table and "\nbroken" not in table


def test_the_time_left_leaves_compiling_out(monkeypatch):
    clock = SimpleNamespace(seconds=1)
    monkeypatch.setattr(bars, "time", SimpleNamespace(monotonic=lambda: clock.seconds))

    @contextmanager
    def a_minute():
        yield
        clock.seconds += 60

    screen = io.StringIO()
    console = Console(file=screen, force_terminal=True, width=100, _environ={})
    with bars.showing_bars(console), progress("Training", 4) as advance:
        assert "Compiling" not in screen.getvalue()
        compiling.watchers.append(a_minute)
        njit()(lambda: 1)()
        compiling.watchers.pop()
        clock.seconds += 2
        advance(1)
        with progress("A further bar redraws them all"):
            pass
    plain = re.sub(r"\x1b\[[\d;?]*\w", "", screen.getvalue())
    assert re.search(r"Training .* 1/4 .* 0:00:06 left", plain) and "Compiling kernels" in plain
