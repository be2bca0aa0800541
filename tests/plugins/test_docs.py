"""The two pages on plugins are complete, and their code runs."""

import dataclasses
import importlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from mltc_toolkit import plugin
from mltc_toolkit.core.registry import KINDS, Hooks, base_class, registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.resource import Learner
from mltc_toolkit.testing import check, samples
from mltc_toolkit.training.set import TrainingSet

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "plugins.md").read_text() + (DOCS / "plugin-kinds.md").read_text()
FILES = dict(re.findall(r"```python\n# (\w+\.py)\n(.*?)```", PAGE, re.S))
SECTIONS = dict(re.findall(r"^## ([^\n]+)\n(.*?)(?=^## |\Z)", PAGE, re.S | re.M))


@pytest.fixture
def folder(tmp_path, examples, monkeypatch):
    assert len(FILES) == PAGE.count("```python")
    for name, code in FILES.items():
        (tmp_path / name).write_text(code)
    (tmp_path / "examples").symlink_to(examples)
    (tmp_path / "a.posts").write_text("Fish was landed #cod #ports\nNo label\n")
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


def test_every_hook_belongs_to_a_kind():
    assert {name for name in vars(Hooks) if name[0] != "_"} == {f"register_{k}s" for k in KINDS}


@pytest.mark.parametrize("kind", KINDS)
def test_each_hook_has_an_example_that_keeps_the_contract(kind, folder):
    files = [name for name, code in FILES.items() if f"def register_{kind}s(" in code]
    for file in files:
        registry.add_file(folder / file)
    added = [name for name in registry.components(kind) if registry.provider(kind, name) in files]
    assert added
    for name in added:
        check(registry.get(kind, name), samples=[folder / "a.posts"])


def test_the_tutorials_own_test_passes(folder):
    importlib.import_module("test_early").test_contract()


def test_the_commands_run(folder, cli):
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.S)).replace("\\\n", "")
    for line in script.splitlines():
        program, *arguments = shlex.split(line)
        assert program == "mltc-toolkit"
        result = cli(*arguments)
        written = arguments[arguments.index("-o") + 1] if "-o" in arguments else None
        assert (folder / written).stat().st_size if written else "new-005" in result.out
    cli("convert", "a.posts", "--plugin", "hashtags.py", "-o", "sample.qrels")
    assert sorted((folder / "sample.qrels").read_text().splitlines()) == [
        "1 0 cod 1",
        "1 0 ports 1",
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_every_member_of_a_base_class_is_documented(kind):
    bases = [base_class(kind)]
    section = SECTIONS[kind.capitalize()]
    if kind == "representation":
        bases = [plugin.DocumentRepresentation, plugin.LabelRepresentation]
    for base in bases:
        assert getattr(plugin, base.__name__) is base
        for member in {*vars(base), *vars(base).get("__annotations__", ())}:
            assert member[0] == "_" or re.search(rf"`{member}\b", section)


def test_every_member_that_learners_share_is_documented():
    for member in vars(Learner):
        if member[0] != "_" and member != "resource_classes":
            assert f"`{member}" in SECTIONS["Learning from documents"]


def test_every_public_name_exists_and_is_documented():
    for name in plugin.__all__:
        assert getattr(plugin, name) is not None
        assert re.search(rf"`(with )?{name}\b", PAGE), name
    assert not hasattr(plugin, "Registry")


def test_every_promised_member_of_a_type_exists():
    profiles = TrainingSet.of(samples.TRAINING, samples.THESAURUS, Settings())
    instances = {
        "TrainingSet": profiles,
        "Batch": plugin.Batch([], profiles, {}),
        "InputFile": plugin.InputFile("-"),
    }
    rows = re.findall(r"^\| `(\w+)` \| (.*) \|$", SECTIONS["Types"], re.M)
    assert len(rows) > 10
    for name, text in rows:
        kind = instances.get(name, getattr(plugin, name))
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        assert set(re.findall(r"`([a-z_]+)", text)) <= {*dir(kind), *(f.name for f in fields)}


def test_the_hook_marker_imports_nothing_heavy():
    code = "import sys; from mltc_toolkit.plugin import Register, hookimpl; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "mltc_toolkit.core.registry" in modules and not {"numpy", "scipy", "numba"} & set(
        modules
    )
