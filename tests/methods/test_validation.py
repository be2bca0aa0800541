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


@pytest.mark.parametrize("method", ["svm", "br", "pcc", "crf", "cbm"])
def test_copies_do_not_lift_random_labels_above_chance(method):
    options = {"cbm.components": 2} if method == "cbm" else {}
    scores = mt.Classifier(method, options=options).fit(tripled()).scores_
    assert scores["nDCG@5"] < 0.35  # a random order has 0.15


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
