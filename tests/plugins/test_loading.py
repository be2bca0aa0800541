"""Single-file plugins, and what happens when a plugin is broken, doubled or missing."""

import json
from pathlib import Path

import pytest

from mltc_toolkit.core.registry import registry
from mltc_toolkit.testing import check

CONSTANT = '''from dataclasses import dataclass
from mltc_toolkit.plugin import Feature, hookimpl

@dataclass
class Constant(Feature):
    """The same for all."""
    name = "constant"
    the_value: float = 1.0

    def __post_init__(self):
        self.check("the_value", self.the_value > 0, "above 0")

    def score(self, batch):
        return [self.the_value] * len(batch.labels)

@hookimpl
def register_features(register):
    register(Constant)
'''


def plugin_file(name, code=CONSTANT):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(code)
    return "--plugin", name


@pytest.fixture
def corpus(examples, tmp_path):
    lines = (examples / "documents.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "some.jsonl").write_text("".join(lines[:60]))
    return tmp_path / "some.jsonl", "--thesaurus", examples / "thesaurus.ttl"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("from dataclasses", "from nowhere", "No module named 'nowhere' (bad.py, line 1)"),
        ("class Constant", "klass Constant", "SyntaxError"),
        ("from dataclasses import dataclass", "raise SystemExit(3)", "SystemExit"),
        ("import Feature", "import MltcError; raise MltcError('no') #", "MltcError: no"),
        ("register_features", "register_feature", "unknown hook 'register_feature'"),
        ("(register):", "(registry):", "registry"),
        ("@hookimpl", "", "no function marked with @hookimpl"),
        ("register(Constant)", "1 / 0", "division by zero (bad.py, line 18)"),
        ("register(Constant)", "register(Constant())", "not a subclass of Feature"),
        ("register_features", "register_rankers", "not a subclass of Ranker"),
        ('name = "constant"', "", "Constant has no name"),
        ('name = "constant"', 'name: str = "constant"', "must have no annotation"),
        ("float = 1.0", "float", "Constant.the_value has no plain default"),
    ],
)
def test_a_broken_plugin_warns_and_the_rest_works(old, new, cause, cli, examples):
    good = "--plugin", examples / "name_in_title.py"
    result = cli("plugins", *plugin_file("bad.py", CONSTANT.replace(old, new)), *good)
    assert result.err.count("The plugin 'bad.py' is broken") == 1 and cause in result.err
    assert "(from name_in_title.py)" in result.out and "bm25" in result.out
    assert "(from bad.py)" not in result.out


def test_a_broken_installed_plugin_warns_too(cli, corpus, tmp_path, monkeypatch):
    (record := tmp_path / "site/gone-1.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Name: gone\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[mltc_toolkit]\nmltc-gone = mltc_gone\n")
    monkeypatch.syspath_prepend(record.parent)
    result = cli("extract", *corpus, "--features", "popularity")
    assert result.err.count("'mltc-gone' is broken") == 1 and "qid:1 " in result.out


@pytest.mark.parametrize(
    ("answer", "shown"), [("'pip install x'", "to get it: pip install x"), ("1 / 0", "by zero")]
)
def test_a_component_that_is_not_available_is_listed(answer, shown, cli):
    method = f"@classmethod\n    def missing(cls): return {answer}\n    def score"
    assert shown in cli("plugins", *plugin_file("a.py", CONSTANT.replace("def score", method))).out


def test_one_name_twice_is_an_error(cli):
    first = plugin_file("a.py")
    error = cli("plugins", *first, *plugin_file("b.py"), status=2).err
    assert "'a.py' and 'b.py' both have a feature named 'constant'" in error
    error = cli("plugins", *first, *plugin_file("other/a.py"), status=2).err
    assert "Two plugins are named 'a.py'" in error
    clash = plugin_file("c.py", CONSTANT.replace('"constant"', '"depth"'))
    assert "'built-in' and 'c.py' both have" in cli("plugins", *clash, status=2).err
    assert cli("plugins", *first, *first).out.count("(from a.py)") == 1


def test_a_file_that_is_not_there_is_an_error(cli):
    assert "absent.py: no such Python file" in cli("plugins", "--plugin", "absent.py", status=2).err


def test_a_plugins_options(cli, corpus):
    loaded = plugin_file("a.py")
    extract = "extract", *corpus, *loaded, "--features", "constant", "--normalize", "none"
    assert "options: the-value=1.0" in cli("plugins", *loaded).out
    assert " 1:2.5 " in cli(*extract, "--option", "constant.the-value=2.5").out
    Path("config.toml").write_text("[constant]\nthe-value = 7\n")
    assert " 1:7 " in cli(*extract, "--config", "config.toml").out
    for option, message in (
        ("the-value=many", "takes a number"),
        ("the-value=0", "constant.the-value must be above 0"),
        ("constant.other=1", "constant.the-value"),
    ):
        assert message in cli(*extract, "--option", option, status=2).err


def test_a_model_records_its_plugin_and_never_loads_it(cli, corpus, examples):
    loaded = plugin_file("a.py")
    options = "--option", "features=lean,constant", "--option", "the-value=3"
    cli("fit", *corpus, *loaded, "--method", "ltr", *options, "-o", "model")
    state = json.loads(Path("model/manifest.json").read_text())["state"]
    assert state["components"]["feature/constant"]["options"] == {"the_value": 3}
    for command in ("predict", "update"):
        error = cli(command, "model", examples / "new-documents.jsonl", status=2).err
        assert "needs the feature 'constant', from the plugin 'a.py'. Pass --plugin a.py" in error
    cli("update", "model", "--remove", "doc-001", *loaded)
    assert len(cli("predict", "model", corpus[0], *loaded).out.splitlines()) == 60


def test_the_single_file_example_steers_a_model(cli, corpus, examples):
    registry.add_file(examples / "name_in_title.py")
    check(registry.get("feature", "name-in-title"))
    loaded = "--plugin", examples / "name_in_title.py"
    options = "--option", "features=name-in-title", "--option", "iterations=0"
    cli("fit", *corpus, *loaded, "--method", "ltr", *options, "-o", "model")
    Path("new.jsonl").write_text('{"title": "More BUSES"}\n{"title": "On wetlands"}\n')
    lines = cli("predict", "model", "new.jsonl", *loaded, "--top", 1).out.splitlines()
    assert [json.loads(line)["labels"][0]["id"] for line in lines] == ["buses", "wetlands"]
