"""Metadata that the user names, as evidence."""

import json
from dataclasses import replace
from random import Random

import pytest

from mltc_toolkit import Classifier, Document, MltcError, extract
from mltc_toolkit.formats.documents.writing import write_documents

SUBJECTS = {"Aalto": "buildings", "Bohr": "atoms", "Cook": "voyages"}
WORDS = [a + b for a in ("ka", "lo", "mi", "nu", "pe") for b in ("ra", "so", "ti", "vu", "we")]


def babble(seed):
    return " ".join(Random(seed).sample(WORDS, 8))


#: Only the author tells the subject.
BOOKS = [
    Document(id=f"b{n}", text=babble(n), labels=(subject,), metadata={"by": author})
    for n, (author, subject) in enumerate([*SUBJECTS.items()] * 100)
]


def by(author):
    return Document(text=babble(-1000), metadata={"by": author})


@pytest.fixture(scope="module")
def model():
    return Classifier(options={"metadata.keys": "by"}).fit(BOOKS)


def test_shares_are_those_of_a_worked_example():
    authors = [("Bohr", "Cook"), "bohr ", "BOHR", "Aalto"]
    profiles = [
        Document(text="x", labels=(label,), metadata={"by": author})
        for author, label in zip(authors, ("atoms", "atoms", "voyages", "buildings"), strict=True)
    ]
    flags = {"features": "metadata", "candidates": "all", "normalize": "none"}
    table = extract([by("Bohr")], profiles=profiles, options={"metadata.keys": "by"}, **flags)
    shares = table.to_run(table.select(["metadata:by-share"]).values[:, 0]).ranking(0)
    assert shares == pytest.approx({"atoms": 2 / 4, "voyages": 1 / 4, "buildings": 0})


def test_the_author_decides_where_the_text_cannot(model, tmp_path):
    model.save(tmp_path / "model")
    asked = [by("Bohr"), by(["Nobody", "cook"])]
    assert Classifier.load(tmp_path / "model").predict(asked) == [["atoms"], ["voyages"]]


def test_a_text_without_the_metadata_gets_no_confident_label(model):
    found = next(model.suggest([Document(text=babble(-1000))], top=1))
    assert found.labels[0].score < 0.7


def test_an_update_learns_a_new_value_and_numbers_are_values_too(model, tmp_path):
    model.save(tmp_path / "model")
    added = [
        replace(by(7), id=f"new{n}", text=babble(500 + n), labels=("atoms",)) for n in range(30)
    ]
    updated = Classifier.load(tmp_path / "model").update(added)
    assert updated.predict([by("7")]) == [["atoms"]]


def test_the_flag_names_the_keys(cli, tmp_path):
    write_documents(BOOKS, tmp_path / "books.jsonl")
    write_documents([replace(by("Aalto"), id="new")], tmp_path / "new.jsonl")
    cli("fit", "books.jsonl", "--metadata", "by", "-o", "model")
    assert json.loads(cli("predict", "model", "new.jsonl").out)["labels"][0]["id"] == "buildings"
    refused = cli("fit", "books.jsonl", "--metadata", "author", "-o", "model", status=2)
    assert "No document has the metadata 'author', only: by." in refused.err
    refused = cli("fit", "books.jsonl", "--method=svm", "--metadata=by", "-o", "model", status=2)
    assert "'svm' cannot learn from --metadata" in refused.err


def test_it_is_no_feature_without_keys():
    with pytest.raises(MltcError, match="needs its option `keys`"):
        Classifier(options={"features": "metadata"}).fit(BOOKS)
