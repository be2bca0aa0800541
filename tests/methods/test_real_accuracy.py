"""`stack` on the EU acts of 2002 to 2006, beside a peer and beside the stages that rebuild it."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer

import mltc_toolkit as mt


@pytest.fixture(scope="module")
def acts(data):
    """Every other act, which keeps the tests quick."""
    folder = data / "eurlex57k/2002-2006"
    taught = list(mt.read_documents([folder / "profiles.jsonl.gz", folder / "train.jsonl.gz"]))
    test = list(mt.read_documents(folder / "test.jsonl.gz"))
    return taught[::2], test, mt.read_thesaurus(data / "eurlex57k/eurovoc.ttl")


def precision_at_5(rankings, documents):
    pairs = zip(rankings, documents, strict=True)
    return np.mean([len({*list(found)[:5]} & {*document.labels}) / 5 for found, document in pairs])


@pytest.fixture(scope="module")
def stack(acts):
    taught, test, thesaurus = acts
    found = mt.Classifier(thesaurus=thesaurus).fit(taught).suggest(test, top=5)
    return precision_at_5([[label.id for label in own.labels] for own in found], test)


def test_it_beats_scikit_learns_ridge_regression(acts, stack):
    from sklearn.kernel_ridge import KernelRidge  # the dual form, since terms outnumber acts

    taught, test, _ = acts
    vectorizer, binarizer = TfidfVectorizer(sublinear_tf=True, min_df=2), MultiLabelBinarizer()
    known = vectorizer.fit_transform(d.full_text for d in taught).astype(np.float32)
    new = vectorizer.transform(d.full_text for d in test).astype(np.float32)
    marks = binarizer.fit_transform(d.labels for d in taught).astype(np.float32)
    scores = KernelRidge(alpha=0.5).fit(known, marks).predict(new)
    peer = precision_at_5(binarizer.classes_[np.argsort(-scores)[:, :5]], test)
    print(stack, peer)
    assert stack > peer + 0.03 and peer > 0.6


def test_the_stages_rebuild_it(acts, stack):
    taught, test, thesaurus = acts
    flags = {"thesaurus": thesaurus, "features": "strong", "normalize": "none"}
    ranker = mt.train(mt.extract(taught, folds=5, **flags), ranker="gbdt")
    run = mt.rank(mt.extract(test, profiles=taught, **flags), model=ranker).to_dict()
    print(precision_at_5([run[d.id] for d in test], test))
    assert precision_at_5([run[d.id] for d in test], test) == pytest.approx(stack, abs=0.01)
