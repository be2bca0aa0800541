"""What users meet first: start-up, installation and the docs."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import mltc_toolkit
from mltc_toolkit.core import kernel_cache

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def run(*command, **how):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("command", [[], ["fit"], ["experiment", "ltr"]])
def test_help_imports_nothing_heavy(command):
    imported = run(sys.executable, "-X", "importtime", "-m", "mltc_toolkit", *command, "--help")
    modules = {line.rpartition("|")[2].strip() for line in imported.stderr.splitlines()}
    assert "typer" in modules
    assert not modules & {"numpy", "scipy", "numba", "sklearn", "lightgbm", "fastapi", "jpype"}


def test_every_public_name_imports_and_is_documented():
    page = (ROOT / "docs/python.md").read_text()
    for name in mltc_toolkit.__all__:
        assert getattr(mltc_toolkit, name).__name__ == name
        assert f"`{name}" in page


@pytest.mark.parametrize("name", ["commands", "options"])
def test_a_generated_page_is_current(name):
    page = runpy.run_path(str(ROOT / f"docs/write_{name}.py"))["page"]()
    assert (ROOT / f"docs/{name}.md").read_text() == page, "run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize(
    ("name", "ending"), [("tutorial", "P@3"), ("methods", "new-005"), ("architecture", "P@5")]
)
def test_a_pages_commands_run(cli, examples, name, ending):
    shutil.copytree(examples, "examples")
    page = (ROOT / f"docs/{name}.md").read_text().replace("\\\n", " ")
    commands = [line.split() for line in re.findall(r"^mltc-toolkit (.*)", page, re.MULTILINE)]
    results = [cli(*command) for command in commands if command[0] != "serve"]
    assert ending in results[-1].out + results[-1].err


def test_the_architecture_page_has_the_checked_layers_and_real_paths():
    page = (ROOT / "docs/architecture.md").read_text()
    table = page.partition("## Where a line belongs")[2].partition("\n## ")[0]
    shown = [re.findall(r"\w+", row) for row in re.findall(r"^\| (`.*?`) \|", table, re.MULTILINE)]
    (contract,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"][
        "contracts"
    ]
    assert shown == [re.findall(r"\w+", layer) for layer in contract["layers"]]
    for path in re.findall(r"`(\w+/[\w/.]*)`", page):
        assert (
            path.isupper() or (ROOT / "mltc_toolkit" / path).exists() or (ROOT / path).exists()
        ), path


def test_the_python_examples_run(examples, tmp_path, monkeypatch, capsys):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "ferries" in capsys.readouterr().out


ONE_KERNEL = """
from mltc_toolkit.core.algebra.directions import _directions, directions
directions([[1.0]])
print("loaded" if _directions.stats.cache_hits else "compiled")
"""


def copy_new_kernels(source, target):
    for kernel in source.glob("*.kernel"):
        if not (target / kernel.name).exists():
            shutil.copy(kernel, target)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_runs_outside_the_checkout(source, tmp_path, examples, monkeypatch):
    checkouts_kernels = {kernel_cache.BUILT, kernel_cache._writable_folder()}
    for name in ("HATCH_BUILD_NO_HOOKS", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    copy = tmp_path / "copy"
    generated = shutil.ignore_patterns("compiled", "__pycache__")
    shutil.copytree(ROOT / "mltc_toolkit", copy / "mltc_toolkit", ignore=generated)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    shutil.copytree(ROOT / "tools", copy / "tools")
    (copy / "tools/compile_kernels.py").write_text(ONE_KERNEL)  # all would take half a minute
    pip = (sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation")
    if source == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=copy)
        package = next(copy.glob("dist/*.whl"))
    else:
        git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org")
        for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            run(*git, *step, cwd=copy)
        package = f"git+{copy.as_uri()}"
    run(*pip, "--target", tmp_path / "site", package)
    assert (tmp_path / "site/mltc_toolkit/server/static/review.html").is_file()
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    inside = {"cwd": tmp_path, "env": environment}
    where = run(sys.executable, "-c", "import mltc_toolkit; print(mltc_toolkit.__file__)", **inside)
    assert where.stdout.startswith(str(tmp_path / "site"))
    assert run(sys.executable, "-c", ONE_KERNEL, **inside).stdout == "loaded\n"
    # The commands below need not compile what the checkout has, and leave it what they compile.
    installed_kernels = tmp_path / "site/mltc_toolkit/core/compiled"
    for folder in checkouts_kernels:
        copy_new_kernels(folder, installed_kernels)
    for command in (
        f"extract {examples / 'documents.jsonl'} --features lean -o f",
        "train f -o ranker",
        "rank f --model ranker -o ranked",
        "propagate ranked --cooccurrence f.profiles.qrels -o spread",
        "threshold spread --method top --k 3 -o labels",
        "evaluate labels --gold f.qrels -m F1 --json",
    ):
        done = run(sys.executable, tmp_path / "site/bin/mltc-toolkit", *command.split(), **inside)
    assert json.loads(done.stdout)[0]["F1"] > 0.3
    copy_new_kernels(installed_kernels, kernel_cache._writable_folder())
