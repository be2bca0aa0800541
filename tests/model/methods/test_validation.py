from dataclasses import replace

import numpy as np
import pytest

import mltc_toolkit as mt


def tripled(seed=0):
    """Random labels on random texts. Each has a copy and a near-copy."""
    random, documents = np.random.default_rng(seed), []
    for number in range(100):
        text = " ".join(f"word{n}" for n in random.integers(2000, size=40))
        labels, date = (f"label{random.integers(20)}",), str(1900 + number)
        documents += [mt.Document(text=text, labels=labels, date=date)] * 2
        documents.append(mt.Document(text=f"{text} Updated.", labels=labels, date="2020"))
    return documents


@pytest.mark.parametrize("method", ["stack", "ltr", "svm", "br", "pcc", "crf", "cbm"])
def test_copies_do_not_lift_random_labels_above_chance(method):
    options = {"cbm.components": 2} if method == "cbm" else {}
    scores = mt.Classifier(method, options=options).fit(tripled()).scores_
    assert scores["nDCG@5"] < 0.35  # a random order has 0.15
    assert method == "svm" or scores["F1"] <= 0.2


def test_near_copies_are_counted_and_leave_the_score_honest(examples, caplog):
    documents = list(mt.read_documents(examples / "documents.jsonl"))
    copies = [replace(d, id=f"{d.id}-copy", text=f"{d.text} Updated.") for d in documents[:100]]
    with caplog.at_level("INFO", "mltc_toolkit"):
        model = mt.Classifier(thesaurus=examples / "thesaurus.ttl").fit(documents[:100] + copies)
    assert "100 documents are copies or near-copies" in caplog.text
    assert model.scores_["F1"] == pytest.approx(model.score(documents[100:]), abs=0.1)


@pytest.mark.parametrize("method", ["svm", "br"])
def test_a_few_repeated_texts_are_learned_but_not_scored(method, caplog):
    texts = ["cats purr", "dogs bark"]
    model = mt.Classifier(method).fit(texts * 6, [["cat"], ["dog"]] * 6)
    assert model.predict(texts) == [["cat"], ["dog"]]
    assert model.scores_ == {} and "too few to score on" in caplog.text


@pytest.mark.parametrize("by", ["date", "random"])
def test_split_keeps_copies_in_one_part(by):
    parts = mt.split(tripled(), by=by)
    texts = [{document.text.removesuffix(" Updated.") for document in part} for part in parts]
    assert [len(own) for own in texts] == [70, 15, 15]
    assert [len(part) for part in parts] == [210, 45, 45]
