"""`stack` from no labelled documents up to a few."""

import json
import logging
from dataclasses import replace

import numpy as np
import pytest

from mltc_toolkit import Classifier, Concept, Document, MltcError, read_documents
from mltc_toolkit.learners.rankers.classifier_trees import ClassifierTrees
from mltc_toolkit.model.methods.blend import Blend

FERRY = "Ferry fares to the islands will rise in May."


@pytest.fixture(scope="module")
def documents(examples):
    return list(read_documents(examples / "documents.jsonl"))


@pytest.fixture
def notes(caplog):
    caplog.set_level(logging.INFO, "mltc_toolkit")
    return caplog


def ranked(model, text):
    return [label.id for label in next(model.suggest([text], top=100)).labels]


def test_a_thesaurus_alone_gives_a_model_that_explains_itself(cli, examples, tmp_path):
    fitted = cli("fit", "--thesaurus", examples / "thesaurus.ttl", "-o", "model")
    assert "not probabilities" in " ".join(fitted.err.split())
    (tmp_path / "new.jsonl").write_text(json.dumps({"text": FERRY}))
    best = json.loads(cli("predict", "model", "new.jsonl", "--explain").out)["labels"]
    assert best[0]["name"] == "Ferries"
    assert all(label["explanation"]["words"] for label in best)
    assert not hasattr(Classifier.load(tmp_path / "model"), "predict_proba")


def test_without_labels_or_thesaurus_there_is_nothing_to_fit(examples):
    with pytest.raises(MltcError, match="labelled documents or a thesaurus"):
        Classifier().fit([Document(text=FERRY)])
    with pytest.raises(MltcError, match="'svm' takes at least 5"):
        Classifier("svm", thesaurus=examples / "thesaurus.ttl").fit()


@pytest.mark.parametrize("how", ["fit", "update", "beside labelled ones"])
def test_unlabelled_documents_show_which_names_are_common(how, tmp_path, notes):
    concepts = [Concept(id=name, label=name) for name in ("council", "harbour", "tax", "road")]
    minutes = [Document(title=f"Item {n}", text=f"The council met on day {n}.") for n in range(99)]
    text = "The council says that the council will close the harbour."
    model = Classifier(thesaurus=concepts).fit()
    assert ranked(model, text)[:2] == ["council", "harbour"]
    if how == "update":
        model.update(minutes)
    else:
        labelled = [
            Document(text=f"A {label} for {place}", labels=(label,))
            for label in ("tax", "road")
            for place in ("Ash", "Elm", "Oak")
        ]
        model.fit(minutes + (labelled if how != "fit" else []))
    model.save(tmp_path / "model")
    found = ranked(Classifier.load(tmp_path / "model"), text)
    assert found.index("harbour") < found.index("council")
    assert "none applies" not in notes.text


def test_unlabelled_documents_can_still_teach_that_no_label_applies(documents, examples):
    notices = [Document(text=f"Office closed on day {n} of week {n % 7}.") for n in range(40)]
    model = Classifier(thesaurus=examples / "thesaurus.ttl", options={"unlabelled": "negative"})
    model.fit(documents[:30] + notices)
    assert model.predict(["Office closed on day 3 of week 5."]) == [[]]


@pytest.mark.parametrize("count", [1, 4])
def test_fewer_than_five_documents_add_their_labels_to_the_names(documents, examples, count):
    model = Classifier(thesaurus=examples / "thesaurus.ttl").fit(documents[:count])
    assert set(documents[0].labels) <= set(ranked(model, documents[0])[:5])
    assert "ferries" in model.predict([FERRY])[0]


def test_copies_do_not_count_as_enough_documents(documents):
    copies = [replace(documents[n % 2], id=str(n)) for n in range(8)]
    model = Classifier().fit(copies)
    assert not model.scores_
    assert set(model.predict([documents[1]])[0]) == set(documents[1].labels)


def test_an_update_teaches_a_model_that_had_no_labels(documents, examples, notes):
    model = Classifier(thesaurus=examples / "thesaurus.ttl").fit()

    def hits():
        found = model.suggest(documents[200:], top=3)
        pairs = zip(found, documents[200:], strict=True)
        index = model.thesaurus_
        return sum(
            index.find(label.id) in set(map(index.find, document.labels))
            for each, document in pairs
            for label in each.labels
        )

    before = hits()
    model.update(documents[:200])
    assert hits() > 1.1 * before
    assert "Run fit on its 200 labelled documents" in notes.text


def test_documents_that_each_have_their_own_label_get_it_back(documents, notes):
    own = [replace(document, labels=(f"L{n}",)) for n, document in enumerate(documents[:30])]
    assert Classifier().fit(own).predict(own) == [list(document.labels) for document in own]
    assert "too little to score on" in notes.text


def test_documents_with_hundreds_of_labels_train_the_trees_once(monkeypatch):
    random, trained, train = np.random.default_rng(0), [], ClassifierTrees.grow
    monkeypatch.setattr(ClassifierTrees, "grow", lambda *given: trained.append(train(*given)))
    texts = [" ".join(f"w{n}" for n in random.choice(500, 12)) for _ in range(100)]
    labels = [[f"L{n}" for n in random.permutation(320)[:300]] for _ in texts]
    model = Classifier(options={"gbdt.trees": 5}).fit(texts, labels)
    assert len(trained) == 1
    assert len(model.predict(texts[:1])[0]) >= 300


def test_the_blend_follows_the_evidence():
    random = np.random.default_rng(0)
    truth, noise = random.normal(-2, 2, (2, 20_000))
    outcomes = random.random(len(truth)) < 1 / (1 + np.exp(-truth))
    good_ranker = Blend.fit(100 * truth, noise, outcomes)
    assert (100 * good_ranker.ranker, good_ranker.heuristic) == pytest.approx((1, 0), abs=0.05)
    bad_ranker = Blend.fit(noise, truth, outcomes)
    assert (bad_ranker.ranker, bad_ranker.heuristic) == pytest.approx((0, 1), abs=0.05)
    few_rows = Blend.fit(truth[:40], noise[:40], outcomes[:40])
    assert few_rows.heuristic > few_rows.ranker


def test_a_model_of_names_learns_from_a_review_that_only_rejects(examples):
    model = Classifier(thesaurus=examples / "thesaurus.ttl").fit()
    best = ranked(model, FERRY)[0]
    model.update([Document(id="reviewed", text=FERRY, rejected=(best,))])
    assert best not in ranked(model, FERRY)


def test_unlabelled_documents_mean_in_an_update_what_they_meant_in_fit(documents, examples, notes):
    pending = [replace(document, labels=()) for document in documents[20:80]]
    model = Classifier(thesaurus=examples / "thesaurus.ttl").fit(documents[:20] + pending)
    notes.clear()
    model.update([Document(id="later", text=FERRY)])
    assert "0 added" in notes.text and "not taken to say" in notes.text
