"""A model remembers how it was made: its files, its options and its stems."""

import hashlib
import json
from pathlib import Path

import pytest

from mltc_toolkit import Classifier, MltcError
from mltc_toolkit.model.folder import read_model
from mltc_toolkit.model.migrations import format_2
from mltc_toolkit.text import analyzers

QUICK = "--method", "ltr-lean"


@pytest.fixture
def write(corpus):
    """Writes some of the examples with their text under an unusual key."""

    def write(name, rows, key="Inhalt"):
        records = ({"id": d.id, key: d.text, "labels": d.labels} for d in corpus[rows])
        Path(name).write_text("\n".join(map(json.dumps, records)))
        return name

    return write


def test_later_files_are_read_as_the_first_were(cli, write):
    first = write("first.jsonl", slice(30))
    cli("fit", first, *QUICK, "--option", "columns.text=Inhalt", "-o", "m")
    unusual = cli("predict", "m", write("unusual.jsonl", slice(30, 35))).out
    assert unusual == cli("predict", "m", write("usual.jsonl", slice(30, 35), "text")).out
    assert "5 added" in cli("update", "m", "unusual.jsonl").err
    assert all(Classifier.load("m").predict("unusual.jsonl"))
    (file,) = json.loads(cli("info", "m", "--json").out)["fit"]["files"]
    content = Path(first).read_bytes()
    assert file == {
        "name": first,
        "size": len(content),
        "sha256": hashlib.sha256(content).hexdigest(),
    }


def test_like_repeats_a_fit_and_flags_win(cli, write, examples):
    def made(name):
        found = json.loads(cli("info", name, "--json").out)
        return {key: found[key] for key in ("method", "seed", "labels", "options", "reading")}

    options = "--option", "columns.text=Inhalt", "--option", "bm25.b=0.5", "--seed", 3
    thesaurus = "--thesaurus", examples / "thesaurus.ttl"
    cli("fit", write("a.jsonl", slice(30)), *QUICK, *options, *thesaurus, "-o", "m")
    cli("fit", write("b.jsonl", slice(30, 60)), "--like", "m", "-o", "again")
    assert made("again") == made("m")
    cli("fit", "b.jsonl", "--like", "m", "--option", "bm25.b=0.1", "-o", "changed")
    assert made("changed")["options"]["bm25"]["b"] == 0.1
    cli("fit", "b.jsonl", "--like", "m", "--method", "jex", "-o", "changed")
    assert made("changed")["method"] == "jex"


def test_one_config_serves_every_command(cli, write, examples):
    Path("c.toml").write_text(
        f"thesaurus = '{examples / 'thesaurus.ttl'}'\n"
        "[fit]\nmethod = 'ltr-lean'\n[predict]\ntop = 2\n"
        "[bm25]\nb = 0.5\n[columns]\ntext = 'Inhalt'\n"
    )
    config = "--config", "c.toml"
    cli("fit", write("a.jsonl", slice(30)), *config, "-o", "m")
    assert "b=0.5" in cli("info", "m", *config).out
    cli("update", "m", write("b.jsonl", slice(30, 35)), *config)
    cli("predict", "m", "b.jsonl", *config, "-o", "run.trec")
    assert len(Path("run.trec").read_text().splitlines()) == 10
    cli("evaluate", "run.trec", "--gold", "b.jsonl", *config)
    for mistake, message in (
        ("tops = 2", "unknown key 'tops'"),
        ("[predict]\nthesaurus = 'x'", "unknown key 'thesaurus' in [predict]"),
        ("[bm25]\nc = 1", "Unknown option 'bm25.c'"),
    ):
        Path("c.toml").write_text(mistake)
        assert message in cli("predict", "m", "b.jsonl", *config, status=2).err


@pytest.fixture
def without_stemmers(monkeypatch):
    """As if PyStemmer did not have the language yet."""
    monkeypatch.setattr(analyzers, "_stemmer", lambda language: None)
    return monkeypatch


def test_a_stemmer_that_came_after_the_fit_is_not_used(
    corpus, examples, tmp_path, without_stemmers
):
    model = Classifier("jex", thesaurus=examples / "thesaurus.ttl", language="en").fit(corpus[:40])
    model.save(tmp_path)
    expected = list(model.suggest(corpus[40:50]))
    without_stemmers.undo()
    assert list(Classifier.load(tmp_path).suggest(corpus[40:50])) == expected
    assert format_2._stems(read_model(tmp_path))["stems"] == {"en": None}


def test_a_model_whose_stemmer_is_gone_says_so(saved, without_stemmers):
    with pytest.raises(MltcError, match=r"fitted with PyStemmer \d.*'en' other stems"):
        Classifier.load(saved)
