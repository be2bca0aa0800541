import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mltc_toolkit as mt
from mltc_toolkit.core.registry import registry
from mltc_toolkit.formats.features.letor_kernels import rounded
from mltc_toolkit.plugin import Feature, Ranker, Retriever, Threshold


@pytest.fixture(scope="module")
def parts(examples):
    return mt.split(examples / "documents.jsonl")


def same_bytes(cli, profiles, train, test, thesaurus):
    """The whole pipeline by commands on files, and by functions that pass objects on."""
    labels = ("--profiles", profiles, "--thesaurus", thesaurus)
    dev = ("--dev-run", "train.trec", "--dev-gold", train)
    for name, documents in (("train", train), ("test", test)):
        cli("extract", documents, *labels, "-o", f"{name}.letor")
    cli("train", "train.letor", "--ranker", "svmrank", "--features", "paper,-7", "-o", "ranker")
    for name in ("train", "test"):
        cli("rank", f"{name}.letor", "--model", "ranker", "-o", f"{name}.trec")
    cli("rank", "test.letor", "--feature", 3, "-o", "titles.trec")
    cli("fuse", "test.trec", "titles.trec", "--method", "sum", "-o", "fused.trec")
    cli("propagate", "fused.trec", "--cooccurrence", profiles, "-o", "spread.trec")
    cli("threshold", "test.trec", *dev, "-o", "sets.trec")
    scores = json.loads(cli("evaluate", "sets.trec", "--gold", test, "-m", "F1", "--json").out)

    profiles, train, test = (list(mt.read_documents(path)) for path in (profiles, train, test))
    tables = [mt.extract(own, profiles=profiles, thesaurus=thesaurus) for own in (train, test)]
    ranker = mt.train(tables[0], ranker="svmrank", features=["paper", -7])
    runs = {"train": mt.rank(tables[0], model=ranker), "test": mt.rank(tables[1], model=ranker)}
    runs["titles"] = mt.rank(tables[1], feature=3)
    runs["fused"] = mt.fuse([runs["test"], runs["titles"]], method="sum")
    runs["spread"] = mt.propagate(runs["fused"], cooccurrence=profiles)
    runs["sets"] = mt.threshold(runs["test"], dev_run=runs["train"], dev_gold=train)
    ranker.save("python/ranker")
    mt.write_letor(tables[1], "python/test.letor")
    for name, run in runs.items():
        mt.write_run(run, f"python/{name}.trec")

    written = list(Path("python").iterdir())
    assert len(written) == 9
    assert [path for path in written if path.read_bytes() != Path(path.name).read_bytes()] == []
    assert mt.evaluate(runs["sets"], gold=test, measures=["F1"])["F1"] == scores[0]["F1"] > 0.4


def test_functions_and_commands_give_the_same_bytes(cli, examples):
    cli("split", examples / "documents.jsonl", "-o", ".")
    for path in mt.split(examples / "documents.jsonl", output="again")._fields:
        assert Path(f"again/{path}.jsonl").read_bytes() == Path(f"{path}.jsonl").read_bytes()
    same_bytes(cli, "profiles.jsonl", "train.jsonl", "test.jsonl", examples / "thesaurus.ttl")


def test_the_same_bytes_on_real_acts(cli, data):
    acts = data / "eurlex57k" / "2002-2006"
    for part, size in (("profiles", 1000), ("train", 150), ("test", 150)):
        with gzip.open(acts / f"{part}.jsonl.gz") as lines:
            Path(f"{part}.jsonl").write_bytes(b"".join(list(lines)[-size:]))
    same_bytes(cli, "profiles.jsonl", "train.jsonl", "test.jsonl", acts.parent / "eurovoc.ttl")


@given(st.lists(st.floats(-(2.0**127), 2.0**127, width=32), min_size=1))
def test_values_in_memory_have_a_files_digits(values):
    expected = np.float32([[float(f"{value:.7g}") for value in values]])
    assert (rounded(np.float32([values])) == expected).all()


def test_candidates_from_a_run_are_its_labels_and_no_others(parts, caplog):
    first, second = (document.id for document in parts.test[:2])
    run = {
        first: {"ferries": -1, "buses": -2, "sewage": -3},
        second: {"unheard of": 2, "buses": 1},
    }
    extract = {"profiles": parts.profiles, "features": "lean", "candidates_from": run}

    def pairs(**more):
        frame = mt.extract(parts.test[:3], **extract, **more).to_pandas()
        return {document: set(rows.label) for document, rows in frame.groupby("document")}

    assert pairs(candidates=2) == {first: {"ferries", "buses"}, second: {"buses"}}
    assert "lacks: 1" in caplog.text
    assert pairs(candidates="all")[first] == set(run[first])
    joined = pairs(candidates=8, retrievers="lexical-mix")
    assert [len(own) for own in joined.values()] == [8, 8, 8] and joined[first] > set(run[first])


def test_classes_from_a_notebook_go_straight_in(parts, tmp_path, monkeypatch):
    class Everything(Retriever):
        name = "everything"

        def retrieve(self, batch, depth):
            return np.ones((len(batch.documents), len(batch.training.thesaurus)))

    class Odd(Feature):
        name = "odd"

        def score(self, batch):
            return batch.labels % 2

    class LastColumn(Ranker):
        name = "last-column"

        def train(self, table, validation=None): ...

        def score(self, table):
            return table.values[:, -1]

        def dumps(self):
            return "\n"

        def loads(self, text): ...

    class Positive(Threshold):
        name = "positive"

        def apply(self, run):
            return run.where(run.scores > 0)

    try:
        table = mt.extract(
            parts.test, profiles=parts.profiles, features=["lean", Odd], retrievers=Everything
        )
        mt.train(table, ranker=LastColumn, output=tmp_path / "ranker")
        chosen = mt.threshold(mt.rank(table, model=tmp_path / "ranker"), method=Positive)
    finally:
        registry.__init__()
    assert table.provenance["retrievers"] == ["everything"]
    assert len(chosen.scores) == (table.labels % 2).sum()


def test_ready_made_features_are_refused_for_want_of_text(parts):
    rows = [mt.Document(features={"x": number}, labels=("a",)) for number in range(5)]
    for documents, profiles in ((rows, rows), (rows, None), (rows, parts.profiles)):
        with pytest.raises(mt.MltcError, match="needs text"):
            mt.extract(documents, profiles=profiles, features="lean")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mt.extract("rows", candidates=0), "from 1"),
        (lambda: mt.extract("rows", normalize="z"), "minmax"),
        (lambda: mt.extract("rows", folds=1), "from 2"),
        (lambda: mt.extract("rows", features=dict), "cannot be used"),
        (lambda: mt.extract(7), "not int"),
        (lambda: mt.split("rows", by="size"), "date or random"),
        (lambda: mt.train({}), "not dict"),
        (lambda: mt.train("rows", output="rows"), "would replace"),
        (lambda: mt.rank("rows", model=object()), "scores="),
        (lambda: mt.propagate([["a"]]), "Run.from_dict"),
    ],
)
def test_mistakes(cli, call, message):
    Path("rows").write_text("1 qid:1 1:1\n0 qid:1 1:0\n")
    with pytest.raises(mt.MltcError, match=message):
        call()


def test_a_misspelled_keyword_is_no_silent_default():
    with pytest.raises(TypeError, match="alpah"):
        mt.propagate({"d": {"a": 1}}, alpah=0.5)
