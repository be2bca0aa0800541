from dataclasses import replace

import numpy as np
import pytest

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.model.methods.label_sets import pipeline
from mltc_toolkit.model.methods.label_sets.methods import (
    BernoulliMixture,
    BinaryRelevance,
    ClassifierChain,
    RandomField,
)
from mltc_toolkit.runs.evaluation import evaluate

TOPICS = {"fish": "salmon trout", "tax": "levy duty", "rail": "train track"}
every_method = pytest.mark.parametrize(
    "kind", [BinaryRelevance, ClassifierChain, RandomField, BernoulliMixture]
)


def texts(count, seed=0):
    """Each topic has its own words. Some documents have no topic."""
    random, documents = np.random.default_rng(seed), []
    for number in range(count):
        labels = tuple(topic for topic in TOPICS if random.random() < 0.4)
        filler = [f"word{n}" for n in random.integers(40, size=5)]
        text = " ".join([*filler, *(TOPICS[label] for label in labels)])
        documents.append(Document(id=str(number), text=text, labels=labels))
    return documents


def fitted(kind, corpus, jobs=1, **options):
    if kind is BernoulliMixture:
        options.setdefault("components", 3)
    method = kind.create(Settings(jobs=jobs), **options)
    return method, method.fit(*match_labels(corpus, None, Settings()))


def instance_f1(method, documents):
    return evaluate(method.predict(documents, 1).decided, Run.from_documents(documents), ["F1"])[
        "F1"
    ]


@every_method
def test_fifty_documents_are_enough(kind):
    method, held_out = fitted(kind, texts(50))
    assert held_out["F1"] > 0.9
    assert instance_f1(method, texts(40, seed=1)) > 0.95

    salmon, nothing = Document(id="a", text="salmon trout word1"), Document(id="b", text="word2")
    found = method.predict([salmon, nothing], depth=3)
    assert [list(labels) for labels in found.decided.to_dict().values()] == [["fish"], []]
    assert found.ranking.sizes.tolist() == [3, 3]
    assert ((found.ranking.scores >= 0) & (found.ranking.scores <= 1)).all()
    assert set(method.explain(salmon, ["fish"])[0].words[:2]) == {"salmon", "trout"}
    assert len(method.predict([], 3).ranking) == 0


@every_method
@pytest.mark.parametrize("stages", ["none", "L", "lg", "SCG", "LS", "C"])
def test_stages_can_be_switched_and_survive_saving(kind, stages):
    method, _ = fitted(kind, texts(60), stages=stages, penalty=1.0)
    new = texts(20, seed=1)
    assert instance_f1(method, new) > 0.85

    loaded = kind.create(Settings())
    loaded.load(method.save(), None)
    for part in "ranking", "decided":
        ours, theirs = (getattr(m.predict(new, 3), part).to_dict() for m in (method, loaded))
        assert ours == theirs


@every_method
def test_results_depend_on_neither_jobs_nor_the_batch(kind):
    corpus = [replace(d, labels=(*d.labels, f"rare{int(d.id) % 40}")) for d in texts(60)]
    one, two = (fitted(kind, corpus, jobs, penalty=2.0)[0] for jobs in (1, 2))
    new = texts(9, seed=1)
    alone = {d.id: two.predict([d], 50).ranking.ranking(0) for d in new}
    assert one.predict(new, 50).ranking.to_dict() == alone


@every_method
@pytest.mark.parametrize("count", [2, 7])
def test_labels_that_are_always_or_hardly_ever_present(kind, count):
    corpus = [Document(id=str(n), text="same words", labels=("all",)) for n in range(count)]
    corpus[0] = replace(corpus[0], labels=("all", "once"))
    method, _ = fitted(kind, corpus)
    assert "all" in method.predict([Document(id="new", text="unknown")], 2).decided.ranking(0)


@every_method
def test_a_single_labelled_document(kind):
    corpus = [Document(id=str(n), text="same words", labels=("a",) * (n == 0)) for n in range(6)]
    method, _ = fitted(kind, corpus)
    assert method.predict(corpus[:1], 2).decided.ranking(0) == {}


@every_method
def test_dense_features_of_any_scale_and_sign(kind):
    values = np.random.default_rng(0).normal(size=(260, 3))
    corpus = [
        Document(
            id=str(number),
            features={"small": a / 1000, "large": 5000 + 100 * b, "noise": c, "constant": 3.0},
            labels=("a",) * (a > 0) + ("b",) * (b < 0),
        )
        for number, (a, b, c) in enumerate(values.tolist())
    ]
    method, _ = fitted(kind, corpus[:200])
    assert instance_f1(method, corpus[200:]) > 0.9
    clear = corpus[values[:, 0].argmax()]
    assert next(iter(method.explain(clear, ["a"])[0].features)) == "small"


def test_held_out_scores_do_not_reward_memorising():
    random = np.random.default_rng(0)
    corpus = [replace(d, labels=(f"label{random.integers(10)}",)) for d in texts(100)]
    method, held_out = fitted(BinaryRelevance, corpus, stages="LSG", penalty=0.01)
    assert held_out["F1"] < 0.25
    assert instance_f1(method, corpus) > 0.9


def test_the_crf_warns_where_label_sets_do_not_repeat(caplog):
    fitted(RandomField, [replace(d, labels=(d.id,)) for d in texts(9)], penalty=1.0)
    assert "about 90% of new documents" in caplog.text


@every_method
def test_too_many_labels_are_refused(kind):
    corpus = [Document(id=str(n), text="a text", labels=(f"l{n}",)) for n in range(1001)]
    with pytest.raises(MltcError, match=r"at most 1,000 labels.*1,001. Use --method stack"):
        fitted(kind, corpus)


def test_too_many_weights_are_refused(monkeypatch):
    monkeypatch.setattr(pipeline, "MOST_WEIGHTS", 100)
    with pytest.raises(MltcError, match=r"at most 100 weights \(features × labels\)"):
        fitted(BinaryRelevance, texts(50))


def test_a_mixture_that_is_too_large_names_its_option():
    corpus = [Document(id=str(n), features={f"f{n}": 1.0}, labels=(f"l{n}",)) for n in range(1000)]
    with pytest.raises(MltcError, match=r"201,000,000. Lower --option cbm.components"):
        fitted(BernoulliMixture, corpus, components=200)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ([Document(id="1", text="a text", labels=("a",))], "at least 2 documents"),
        ([Document(id=n, text="a text") for n in "12"], "and 1 label"),
        ([Document(id=n, features={}, labels=("a",)) for n in "12"], "no words or features"),
    ],
)
def test_corpora_with_nothing_to_learn(corpus, message):
    with pytest.raises(MltcError, match=message):
        fitted(BinaryRelevance, corpus)


@pytest.mark.parametrize(
    ("kind", "option", "value"),
    [
        (BinaryRelevance, "stages", "LX"),
        (BinaryRelevance, "stages", ""),
        (BinaryRelevance, "penalty", 0.0),
        (BinaryRelevance, "l1_ratio", 1.5),
        (ClassifierChain, "beam", 0),
        (RandomField, "margin", -1.0),
        (BernoulliMixture, "components", 0),
    ],
)
def test_bad_options(kind, option, value):
    with pytest.raises(MltcError, match=f"{kind.name}.{option.replace('_', '-')} must be"):
        kind(**{option: value})
