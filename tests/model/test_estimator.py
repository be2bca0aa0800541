"""`Classifier` inside scikit-learn's own tools."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, get_scorer
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from mltc_toolkit import Classifier, MltcError


@pytest.fixture(scope="module")
def texts(corpus):
    return [document.full_text for document in corpus[:80]]


@pytest.fixture(scope="module")
def labels(corpus):
    return [list(document.labels) for document in corpus[:80]]


@pytest.fixture(scope="module")
def binarizer(labels):
    return MultiLabelBinarizer().fit(labels)


@pytest.fixture(scope="module")
def marks(binarizer, labels):
    return binarizer.transform(labels)


@pytest.fixture(scope="module")
def on_lists(binarizer, texts, labels):
    return Classifier(thesaurus=binarizer.classes_, jobs=1).fit(texts[:60], labels[:60])


@pytest.fixture(scope="module")
def on_marks(on_lists, texts, marks):
    return clone(on_lists).fit(texts[:60], marks[:60])


def test_an_unfitted_one_says_so_in_both_ways():
    assert not any(hasattr(Classifier(), name) for name in ("scores_", "classes_", "thesaurus_"))
    for error in (NotFittedError, MltcError):
        with pytest.raises(error, match="no model yet"):
            Classifier().predict(["a"])


def test_in_a_pipeline(on_lists, texts, labels):
    pipeline = Pipeline([("c", clone(on_lists))]).fit(texts[:60], labels[:60])
    assert pipeline.predict(texts[60:]) == on_lists.predict(texts[60:])


def test_a_matrix_gives_the_matrix_of_what_lists_give(on_lists, on_marks, binarizer, texts, marks):
    expected = binarizer.transform(on_lists.predict(texts[60:]))
    assert np.array_equal(on_marks.predict(texts[60:]), expected)
    assert list(on_marks.classes_) == list(binarizer.classes_)
    score = f1_score(marks[60:], expected, average="samples")
    assert on_marks.score(texts[60:], marks[60:]) == pytest.approx(score)
    assert get_scorer("f1_samples")(on_marks, texts[60:], marks[60:]) == pytest.approx(score)


def test_probabilities_are_the_suggestions_scores(on_lists, on_marks, texts):
    for model in (on_lists, on_marks):
        rows = model.predict_proba(texts[60:63])
        assert rows.shape == (3, len(model.classes_))
        for row, found in zip(rows, model.suggest(texts[60:63], top=1), strict=True):
            best = found.labels[0]
            assert (model.classes_[row.argmax()], row.max()) == (best.id, best.score)
    assert hasattr(Classifier(), "predict_proba") and not hasattr(
        Classifier("ltr"), "predict_proba"
    )


def test_a_matrixs_columns_survive_saving_and_updating(on_marks, texts, marks, tmp_path):
    on_marks.save(tmp_path / "m")
    loaded = Classifier.load(tmp_path / "m")
    assert np.array_equal(loaded.predict(texts[60:]), on_marks.predict(texts[60:]))
    loaded.update(texts[60:], marks[60:])
    assert loaded.score(texts[60:], marks[60:]) > on_marks.score(texts[60:], marks[60:])


@pytest.mark.parametrize("form", [np.ndarray.tolist, sparse.csr_matrix, lambda m: m.astype(bool)])
def test_other_forms_of_a_matrix(form, texts, marks):
    plain = Classifier("ltr-lean").fit(texts, marks)
    assert np.array_equal(plain.classes_, np.arange(marks.shape[1]))
    found = Classifier("ltr-lean").fit(texts, form(marks)).predict(texts[:5])
    assert sparse.issparse(found) == sparse.issparse(form(marks))
    assert np.array_equal(sparse.csr_array(found).toarray(), plain.predict(texts[:5]))


def test_data_frames_and_files(texts, labels, marks, binarizer, tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": texts, "labels": labels})
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    expected = Classifier("ltr-lean").fit(texts, labels).predict(texts)
    for documents in (frame, str(tmp_path / "a.jsonl"), [tmp_path / "a.jsonl"]):
        assert Classifier("ltr-lean").fit(documents).predict(documents) == expected
    named = pandas.DataFrame(marks, columns=binarizer.classes_)
    model = Classifier("ltr-lean").fit(frame[["text"]], named)
    assert np.array_equal(model.predict(frame["text"]), binarizer.transform(expected))


def test_cross_validation(texts, labels, marks, binarizer):
    model = Classifier("ltr-lean", thesaurus=binarizer.classes_)
    matrix = cross_val_predict(model, texts, marks, cv=2)
    assert np.array_equal(
        binarizer.transform(cross_val_predict(model, texts, labels, cv=2)), matrix
    )
    scores = cross_val_score(model, texts, marks, cv=2, scoring="f1_micro", error_score="raise")
    assert scores[0] == f1_score(marks[:40], matrix[:40], average="micro") > 0.1


def test_after_a_vectorizer(texts, marks):
    pipeline = make_pipeline(TfidfVectorizer(), Classifier("br"))
    rows = cross_val_predict(pipeline, texts, marks, cv=2, method="predict_proba")
    assert rows.shape == marks.shape and rows[marks == 1].mean() > rows[marks == 0].mean()


def test_a_search_over_nested_parameters(texts, marks):
    pipeline = Pipeline([("c", Classifier("ltr-lean", options={"threshold": "top"}))])
    grid = {"c__top__k": [2, 20], "c__ltr_lean__iterations": [0]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="f1_micro", error_score="raise")
    assert search.fit(texts, marks).best_params_["c__top__k"] == 2
    assert set(search.predict(texts[:4]).sum(axis=1)) == {2}


def test_parameters_go_there_and_back():
    model = Classifier(options={"bm25": {"b": 0.5}}, seed=3).set_params(linear__c=2)
    parameters = model.get_params()
    assert (parameters["linear__c"], parameters["bm25__b"], parameters["stack__held_out"]) == (
        2,
        0.5,
        Classifier().get_params()["stack__held_out"],
    )
    assert repr(model) == "Classifier(options={'bm25.b': 0.5, 'linear.c': 2}, seed=3)"
    assert repr(Classifier(**parameters)) == repr(clone(model)) == repr(model)
    with pytest.raises(ValueError, match="Invalid parameter 'sed'"):
        model.set_params(sed=1)
    with pytest.raises(MltcError, match=r"Unknown option 'linear\.d'"):
        model.set_params(linear__d=1).fit([])


def test_a_matrix_of_another_width_than_the_thesaurus_is_refused(texts, marks):
    with pytest.raises(MltcError, match="columns, and there are 2 labels"):
        Classifier(thesaurus=["a", "b"]).fit(texts, marks)


def test_the_manuals_example(examples, tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").mkdir()
    lines = (examples / "documents.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "examples/documents.jsonl").write_text("".join(lines[:40]))
    monkeypatch.chdir(tmp_path)
    page = (examples.parent / "docs/models.md").read_text()
    exec(page.partition("```python\n")[2].partition("```")[0], {})
    assert capsys.readouterr().out.startswith("{'linear__c': ")
