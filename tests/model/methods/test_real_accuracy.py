"""`stack` on real corpora, beside peers that run here and beside the stages that rebuild it."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import mltc_toolkit as mt


@pytest.fixture(scope="module")
def acts(data):
    """The EU acts of 2002 to 2006. Every other one teaches, which keeps the tests quick."""
    folder = data / "eurlex57k/2002-2006"
    taught = list(mt.read_documents([folder / "profiles.jsonl.gz", folder / "train.jsonl.gz"]))
    test = list(mt.read_documents(folder / "test.jsonl.gz"))
    return taught[::2], test, mt.read_thesaurus(data / "eurlex57k/eurovoc.ttl")


def precision_at_5(rankings, documents):
    pairs = zip(rankings, documents, strict=True)
    return np.mean([len({*list(found)[:5]} & {*document.labels}) / 5 for found, document in pairs])


def rankings(model, documents):
    return [[label.id for label in found.labels] for found in model.suggest(documents, top=5)]


def peer_rankings(peer, taught, test):
    vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2, dtype=np.float32)
    binarizer = MultiLabelBinarizer()
    marks = binarizer.fit_transform(d.labels for d in taught).astype(np.float32)
    peer.fit(vectorizer.fit_transform(d.full_text for d in taught), marks)
    score = getattr(peer, "decision_function", peer.predict)
    scores = score(vectorizer.transform(d.full_text for d in test))
    return binarizer.classes_[np.argsort(-scores)[:, :5]]


@pytest.fixture(scope="module")
def stack(acts):
    taught, test, thesaurus = acts
    return precision_at_5(rankings(mt.Classifier(thesaurus=thesaurus).fit(taught), test), test)


@pytest.fixture(scope="module")
def ridge(acts):
    taught, test, _ = acts
    dual = KernelRidge(alpha=0.5)  # since terms outnumber acts
    return precision_at_5(peer_rankings(dual, taught, test), test)


def test_it_beats_scikit_learns_ridge_regression(stack, ridge):
    assert stack > ridge + 0.02 and ridge > 0.65


def test_the_svm_baseline_matches_ridge_regression(acts, ridge):
    taught, test, _ = acts
    found = rankings(mt.Classifier("svm").fit(taught), test)
    assert precision_at_5(found, test) == pytest.approx(ridge, abs=0.02)


def test_it_beats_scikit_learns_svm_on_medical_abstracts(data):
    taught = list(mt.read_documents(data / "ohsumed/train.jsonl.gz"))[::3]
    test = list(mt.read_documents(data / "ohsumed/test.jsonl.gz"))[::3]
    peer = OneVsRestClassifier(LinearSVC(random_state=0))
    stack = precision_at_5(rankings(mt.Classifier().fit(taught), test), test)
    print(stack, precision_at_5(peer_rankings(peer, taught, test), test))
    assert stack > precision_at_5(peer_rankings(peer, taught, test), test) > 0.2


def test_the_stages_rebuild_it(acts, stack):
    taught, test, thesaurus = acts
    flags = {"thesaurus": thesaurus, "features": "strong", "normalize": "none"}
    ranker = mt.train(mt.extract(taught, folds=5, **flags), ranker="gbdt")
    run = mt.rank(mt.extract(test, profiles=taught, **flags), model=ranker).to_dict()
    assert precision_at_5([run[d.id] for d in test], test) == pytest.approx(stack, abs=0.01)
