import random
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

from mltc_toolkit import Classifier, Concept, Document, MltcError, Thesaurus, read_documents
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evaluation import evaluate
from mltc_toolkit.methods.stack import Stack
from mltc_toolkit.text.profiles import Profiles


@pytest.fixture(scope="module")
def corpus(examples):
    return list(read_documents(examples / "documents.jsonl"))


@pytest.fixture(scope="module")
def folder(corpus, examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "stack"
    Classifier(thesaurus=examples / "thesaurus.ttl").fit(corpus[:250]).save(path)
    return path


@pytest.fixture
def model(folder):
    return Classifier.load(folder)


def ranking(model, text, top=5):
    return [label.id for label in next(model.suggest([text], top=top)).labels]


def test_it_labels_new_documents_far_better_than_chance(model, corpus):
    assert model.score(corpus[250:]) > 0.55
    assert model.scores_["F1"] == pytest.approx(model.score(corpus[250:]), abs=0.12)


def test_probabilities_add_up_to_about_the_number_of_true_labels(model, corpus):
    expected = sum(
        label.score for found in model.suggest(corpus[250:], top=60) for label in found.labels
    )
    assert expected == pytest.approx(sum(len(d.labels) for d in corpus[250:]), rel=0.2)


def test_no_training_row_sees_its_own_labels(corpus):
    """Each document gets a label of its own, which only a leak could give any documents."""
    own = [replace(d, labels=(*d.labels, d.title)) for d in corpus[:60]]
    own, thesaurus = match_labels(own, None, Settings())
    stack = Stack.create(Settings())
    stack._prepare()
    fitted = stack.cross_fit(Profiles(own, thesaurus, Settings()))
    table, held = fitted.table, fitted.documents
    columns = ["popularity", "neighbours-text:closest", "neighbours-title:closest", "linear:text"]
    evidence = table.to_run(abs(table.select(columns).values).sum(axis=1)).to_dict()
    assert [evidence[d.id].get(d.title, 0) for d in held] == [0] * 60
    assert sum(d.title in evidence[d.id] for d in held) > 50


def test_random_labels_cannot_be_learned(corpus):
    draw = random.Random(0)
    labels = [[str(draw.randrange(20))] for _ in corpus]
    assert Classifier().fit([d.text for d in corpus], labels).scores_["F1"] < 0.2


@pytest.mark.parametrize("method", ["stack", "ltr", "ltr-lean"])
@pytest.mark.parametrize("size", [5, 50])
def test_plain_lists_without_titles_dates_or_thesaurus(corpus, method, size, tmp_path):
    texts, labels = [d.text for d in corpus[:size]], [d.labels for d in corpus[:size]]
    model = clone(Classifier(method)).fit(texts, labels)
    predicted = model.predict([*texts, ""])
    assert all(predicted)
    assert set(labels[0]) & set(ranking(model, texts[0], 10))
    model.save(tmp_path / "model")
    assert Classifier.load(tmp_path / "model").predict([*texts, ""]) == predicted


def test_a_script_without_spaces():
    topics = {"fish": "漁業漁船水産資源", "rail": "鉄道列車駅舎線路", "tax": "税金課税申告所得"}
    draw = random.Random(0)
    labels = [[draw.choice(list(topics))] for _ in range(50)]
    texts = [
        "".join(f"{topics[own][at : at + 2]}について" for at in draw.sample([0, 2, 4, 6], 2))
        for (own,) in labels
    ]
    model = Classifier(language="ja").fit(texts, labels)
    assert model.predict(["新しい列車と線路", "所得の申告"]) == [["rail"], ["tax"]]


def test_a_label_without_documents_is_suggested_by_its_name(model, examples):
    bees = list(read_documents(examples / "new-documents.jsonl"))[-1]
    assert "beekeeping" in ranking(model, bees, 3)


def test_an_explanation_names_features_words_and_documents(model, corpus):
    text = "The ferry timetable changes: fewer crossings to the island in winter."
    best = next(model.suggest([text], top=1, explain=True)).labels[0]
    assert best.id == "ferries"
    assert next(iter(best.explanation.features)) in ("linear", "names", "neighbours-text")
    assert "ferry" in best.explanation.words
    ferries = {d.id: d.title for d in corpus if "ferries" in d.labels}
    assert (
        [ferries[d.id] for d in best.explanation.documents]
        == [d.title for d in best.explanation.documents]
        != []
    )


def test_an_anonymous_model_keeps_no_id_or_title(corpus, tmp_path):
    model = Classifier("ltr-lean", options={"anonymous": True}).fit(corpus[:40])
    model.update(corpus[40:42], remove=[corpus[0].id]).save(tmp_path / "m")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "m").iterdir())
    assert not any(d.id.encode() in stored or d.title.encode() in stored for d in corpus[:42])


def test_added_documents_teach_and_removed_ones_are_forgotten(model):
    text = "Gribbles and teredo bore into the groynes."
    assert "libraries" not in ranking(model, text)
    added = [
        Document(id=f"new{at}", text=f"{text} Case {at}.", labels=("libraries",)) for at in range(4)
    ]
    assert ranking(model.update(added), text)[0] == "libraries"
    moved = [replace(document, labels=("tidal-power",)) for document in added]
    assert ranking(model.update(moved), text)[0] == "tidal-power"
    assert "libraries" not in ranking(model, text)
    assert "tidal-power" not in ranking(model.update(remove=[d.id for d in added]), text)


def test_a_changed_thesaurus_adds_renames_and_removes(model, corpus, tmp_path):
    before = [model.predict([d]) for d in corpus[250:] if "ferries" not in ranking(model, d, 15)]
    others = [d for d in corpus[250:] if "ferries" not in ranking(model, d, 15)]
    kept = [c for c in model.thesaurus_ if not c.id.endswith("/ferries")][::-1]
    kept = [replace(c, label="Visitors") if c.id.endswith("/tourism") else c for c in kept]
    new = Concept(id="http://example.org/topics/airships", label="Airships")
    model.update(thesaurus=Thesaurus.from_concepts([new, *kept])).save(tmp_path / "m")
    model = Classifier.load(tmp_path / "m")
    assert "airships" in ranking(
        model, Document(id="a", title="Airships", text="Airships moor here."), 3
    )
    assert "ferries" not in ranking(model, "The ferry timetable and ferry fares", 60)
    assert model.thesaurus_.names[model.thesaurus_.index["tourism"]] == "Visitors"
    same = [model.predict([d]) == old for d, old in zip(others, before, strict=True)]
    assert np.mean(same) > 0.7


def test_without_a_thesaurus_an_update_may_bring_new_labels(corpus):
    model = Classifier("ltr-lean").fit(
        [d.text for d in corpus[:50]], [d.labels for d in corpus[:50]]
    )
    model.update(["gribbles in groynes"] * 3, [["woodworm"]] * 3)
    assert model.next_number_ == 54
    assert "woodworm" in ranking(model, "gribbles in groynes")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.predict("one text"), "Pass a list"),
        (lambda m: m.update(["a", "b"], [["x"]]), "one list of labels for each"),
        (lambda m: m.update(["a"], ["ferries"]), "takes a list of labels"),
        (lambda m: m.update(["a"], [[0, 1, 0]]), "zeros and ones"),
        (lambda m: m.update(remove=["nobody"]), "no document 'nobody'"),
        (lambda m: m.predict([Document(id="1", features={"a": 1})]), "needs text"),
        (lambda m: m.predict([Document(id="1", text="a", date="spring")]), "date 'spring'"),
        (lambda m: Classifier().predict(["a"]), "no model yet"),
        (lambda m: Classifier().fit(["a"], [["x"]]), "at least 5 labelled"),
        (lambda m: Classifier(options={"speed": 1}).fit([]), "Unknown option 'speed'"),
    ],
)
def test_mistakes(model, call, message):
    with pytest.raises(MltcError, match=message):
        call(model)


def test_it_beats_a_linear_svm_on_medical_abstracts(data):
    train, test = (
        list(read_documents(data / f"ohsumed/{part}.jsonl.gz")) for part in ("train", "test")
    )
    found = list(Classifier().fit(train).suggest(test, top=5))
    run = Run.from_dict({d.id: {label.id: label.score for label in d.labels} for d in found})
    assert evaluate(run, Run.from_documents(test), ["nDCG@5"])["nDCG@5"] > 0.847
