"""Other systems' runs as features of a model, and the first paper's literal method."""

import json
from pathlib import Path

import numpy as np
import pytest

import mltc_toolkit as mt

LABELS = list("abcdefgh")


def corpus(prefix, size):
    """The texts say nothing of the labels, but an outside system mostly knows them."""
    random = np.random.default_rng(size)
    truth = random.integers(len(LABELS), size=size)
    documents = [
        mt.Document(
            id=f"{prefix} {number}",
            text=" ".join(f"w{word}x" for word in random.integers(300, size=12)),
            labels=(LABELS[label],),
        )
        for number, label in enumerate(truth)
    ]
    scores = np.eye(len(LABELS))[truth] + random.normal(-3, 0.42, (size, len(LABELS)))
    return documents, mt.Run.from_array(scores, [d.id for d in documents], LABELS).top(3)


@pytest.mark.parametrize("method", ["stack", "ltr-lean"])
def test_a_model_learns_from_a_run_and_keeps_needing_it(method, tmp_path):
    (old, old_run), (new, new_run) = corpus("old", 200), corpus("new", 60)
    model = mt.Classifier(method).fit(old, run_feature={"peer": old_run})
    model.update(remove=["old 1"]).save(tmp_path / "model")
    model = mt.Classifier.load(tmp_path / "model")
    found = list(model.suggest(new, top=1, explain=True, run_feature={"peer": new_run}))
    assert mt.evaluate(mt.Run.from_suggestions(found), new, measures="P@1")["P@1"] > 0.6
    assert next(iter(found[0].labels[0].explanation.features)) == "peer"
    with pytest.raises(mt.MltcError, match="--run-feature peer=RUN"):
        model.predict(new)
    with pytest.raises(mt.MltcError, match="without a --run-feature 'pear'"):
        model.predict(new, run_feature={"pear": new_run})


def test_the_commands_take_runs(cli):
    for name, size in (("old", 120), ("new", 40)):
        documents, run = corpus(name, size)
        records = ({"id": d.id, "text": d.text, "labels": d.labels} for d in documents)
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
        mt.write_run(run, f"{name}.trec")
    fit = ("fit", "old.jsonl", "-o", "model", "--run-feature")
    assert "Warning" not in cli(*fit, "peer=old.trec", "--method", "ltr-lean").err
    predict = ("predict", "model", "new.jsonl", "--run-feature")
    alone = cli(*predict, "peer=new.trec")
    assert cli(*predict, "peer=new.trec", "--scheduler", "processes", "--jobs", 1).out == alone.out
    assert "lacks: 40" in cli(*predict, "peer=old.trec").err
    cli("calibrate", *predict[1:], "peer=new.trec")
    assert "none of the training documents" in cli(*fit, "peer=new.trec", status=2).err
    assert "takes no --run-feature" in cli(*fit, "peer=old.trec", "--method", "svm", status=2).err


def test_a_run_that_knows_the_training_labels_gets_a_warning(caplog):
    documents, _ = corpus("old", 40)
    mt.Classifier("ltr-lean").fit(documents, run_feature={"x": mt.Run.from_documents(documents)})
    assert "cross-validate" in caplog.text


def test_ltr_paper_is_ltr_with_the_papers_settings(examples, tmp_path):
    documents = list(mt.read_documents(examples / "documents.jsonl"))
    literal = {
        "analyzer": "porter",
        "ltr.candidates": "all",
        "ltr.depth": "all",
        "form": "row",
        "dynamic.intercept": "least-squares",
    }
    mt.Classifier("ltr-paper").fit(documents[20:]).save(tmp_path / "model")
    models = [mt.Classifier("ltr", options=own).fit(documents[20:]) for own in (literal, {})]
    paper, spelled_out, usual = (
        list(model.suggest(documents[:20]))
        for model in (mt.Classifier.load(tmp_path / "model"), *models)
    )
    assert paper == spelled_out != usual
    own = mt.Classifier("ltr-paper", options={"analyzer": "plain"}).fit(documents[20:])
    assert list(own.suggest(documents[:20])) != paper


def test_ltr_learns_from_copies_if_it_has_nothing_else_and_reports_no_score(caplog):
    texts = ["Buses stop here.", "Ferries sail daily.", "Sewage mains burst."]
    model = mt.Classifier("ltr").fit(texts * 8, [["bus"], ["ferry"], ["sewage"]] * 8)
    assert [own[0] for own in model.predict(texts)] == ["bus", "ferry", "sewage"]
    assert not model.scores_ and "nothing to score on" in caplog.text
