"""Machines unlike the developer's: read-only, without OpenMP, with another code page."""

import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from mltc_toolkit.cli.app import COMMANDS, EXPERIMENTS
from mltc_toolkit.cli.bars import showing_bars
from mltc_toolkit.core.compiling import njit
from mltc_toolkit.core.progress import progress

KERNEL = """
from mltc_toolkit.core.compiling import njit

@njit(cache=True)
def double(number):
    return 2 * number

print(double(21), len(double.stats.cache_hits))
"""


def python(*arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=inherited | environment)


@pytest.fixture
def read_only(tmp_path):
    """Runs a kernel. Files stand where Numba wants folders, since permissions do not bind root."""
    (tmp_path / "kernel.py").write_text(KERNEL)
    (blocked := tmp_path / "__pycache__").touch()
    places = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked), "TMPDIR": str(tmp_path)}
    return lambda: python(tmp_path / "kernel.py", **places)


@pytest.mark.skipif(os.name != "posix", reason="needs user ids")
def test_a_read_only_install_keeps_kernels_among_the_temporary_files(read_only):
    first, second = read_only(), read_only()
    assert first.stdout.split() == [b"42", b"0"] and not first.stderr
    assert second.stdout.split() == [b"42", b"1"]


@pytest.mark.skipif(os.name != "posix", reason="needs user ids")
def test_kernels_are_never_kept_where_others_can_write(read_only, tmp_path):
    (folder := tmp_path / f"mltc-toolkit-kernels-{os.getuid()}").mkdir()
    folder.chmod(0o777)
    done = read_only()
    assert done.stdout.startswith(b"42") and b"Set NUMBA_CACHE_DIR" in done.stderr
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


def test_bars_show_the_time_left_and_compilation():
    screen = io.StringIO()
    with (
        showing_bars(Console(file=screen, force_terminal=True, width=100, _environ={})),
        progress("Training", 4) as advance,
    ):
        advance(1)
        assert "Compiling" not in screen.getvalue()
        njit()(lambda: 1)()
    plain = re.sub(r"\x1b\[[\d;?]*\w", "", screen.getvalue())
    assert re.search(r"Training .* 1/4 .* left", plain) and "Compiling kernels" in plain
