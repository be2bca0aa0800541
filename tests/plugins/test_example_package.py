"""plugins/mltc-example, installed by pip."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

from mltc_toolkit import Concept, Document, MltcError, extract, read_documents
from mltc_toolkit.core.registry import registry
from mltc_toolkit.testing import check


@pytest.fixture(scope="module")
def site(install):
    return install("mltc-example")


@pytest.fixture
def sample(site, root, monkeypatch):
    monkeypatch.syspath_prepend(site)
    return root / "plugins/mltc-example/sample.ris"


def test_its_feature_and_crossings_are_in_the_letor_file(site, sample, tmp_path):
    command = [sys.executable, "-m", "mltc_toolkit", "extract", sample, "--normalize", "none"]
    command += ["--features", "length-fit,tf-idf", "-o", tmp_path / "out"]
    paths = os.pathsep.join(filter(None, (str(site), os.environ.get("PYTHONPATH"))))
    subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=True)
    names = json.loads((tmp_path / "out.json").read_text())["features"]
    labels = ("label-title", "label-text", "name", "ancestors")
    assert names == ["length-fit", *(f"tf-idf:{d}:{c}" for d in ("title", "text") for c in labels)]
    (row,) = [row for row in (tmp_path / "out").read_text().splitlines() if "storm sewage" in row]
    values = dict(zip(names, (float(p.split(":")[1]) for p in row.split()[2:-3]), strict=True))
    # The title has "sewage" once, which is the whole name of one label in three.
    assert values["tf-idf:title:name"] == pytest.approx(1 + math.log(4 / 2))
    reed, fares, _, storm = (math.log1p(len(d.full_text)) for d in read_documents(sample))
    assert values["length-fit"] == pytest.approx(-abs(storm - (reed + (reed + fares) / 2) / 2))


@pytest.mark.parametrize(
    "entry", ["source/ris", "scorer/tf-idf", "retriever/broader", "feature/length-fit"]
)
def test_its_components_keep_their_contracts(entry, sample):
    assert registry.provider(*entry.split("/")) == "mltc-example"
    check(registry.get(*entry.split("/")), samples=[sample])


def test_its_retriever_finds_the_parent_of_a_named_concept(sample):
    thesaurus = [Concept(id="fish"), Concept(id="cod", parents=("fish",)), Concept(id="tax")]
    profiles = [Document(id="old", text="Rates rise.", labels=("tax",))]
    documents = [Document(id="a", text="Cod is scarce."), Document(id="b", text="No name.")]
    flags = {"features": "popularity", "retrievers": "broader", "candidates": 1}
    table = extract(documents, profiles=profiles, thesaurus=thesaurus, **flags)
    assert [table.label_ids[label] for label in table.labels] == ["fish", "tax"]


def test_ris_is_read(sample):
    reed, fares, marsh, storm = read_documents(sample)
    assert (reed.id, reed.labels) == ("reed", ("sewage", "wetlands"))
    assert reed.text == "Planted lagoons removed most of the phosphate from a village's effluent."
    assert [d.date for d in (reed, fares, marsh, storm)] == ["2018", "2019", "2020", "2021"]
    assert marsh.title.startswith("Restoring") and storm.text.startswith("Sensors")


def test_ris_that_a_word_processor_touched_is_read(sample, tmp_path):
    (tmp_path / "a.ris").write_text(sample.read_text().replace("  - ", "\xa0\xa0– "), "utf-8")
    assert list(read_documents(tmp_path / "a.ris")) == list(read_documents(sample))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("TY  - JOUR\nTI  - Cut\n", "line 1: this record has no end"),
        ("TY  - JOUR\nTI  - A\nTY  - JOUR\nTI  - B\nER  -\n", "line 1: this record has no end"),
        ("TY  - JOUR\nTI  - A\nER  -\nTI  - B\nER  -\n", "line 4: expected a record"),
    ],
)
def test_damaged_ris_is_refused(text, message, sample, tmp_path):
    (tmp_path / "a.ris").write_text(text)
    with pytest.raises(MltcError, match=message):
        list(read_documents(tmp_path / "a.ris"))


def test_a_model_says_which_package_it_lacks(cli, site, examples, monkeypatch):
    if "tf-idf" in registry.components("scorer"):
        pytest.skip("mltc-example is installed in this environment")
    with monkeypatch.context() as installed:
        installed.syspath_prepend(site)
        registry.__init__()
        options = "--method", "ltr", "--option", "features=tf-idf:text:label-text"
        cli("fit", examples / "documents.jsonl", *options, "-o", "model")
    registry.__init__()
    error = cli("predict", Path("model"), examples / "new-documents.jsonl", status=2).err
    assert "needs the scorer 'tf-idf', from the plugin 'mltc-example'. Install it" in error
