"""Runs and feature tables to and from arrays and DataFrames, and in a notebook."""

from html.parser import HTMLParser

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import mltc_toolkit as mt

IDS = st.text("ab<&", min_size=1, max_size=2)
SCORES = st.dictionaries(
    IDS, st.dictionaries(IDS, st.floats(-9, 9, width=32), min_size=1), min_size=1
)
HOSTILE = '<img src=x onerror="alert(1)">&amp;'


@given(SCORES)
def test_a_run_survives_each_round_trip(scores):
    run = mt.Run.from_dict(scores)
    ids = run.document_ids, run.label_ids
    assert mt.Run.from_pandas(run.to_pandas()[::-1]).to_dict() == scores
    assert mt.Run.from_array(run.to_array(absent=np.nan), *ids).to_dict() == scores
    assert mt.Run.from_array(run.to_sparse(), *ids).to_dict() == scores


def test_a_runs_columns_can_be_chosen():
    frame = pandas.DataFrame({"qid": [7, 7], "docno": [1, 2], "score": [0.25, 0.5]})
    run = mt.Run.from_pandas(frame, document="qid", label="docno")
    assert run.to_pandas().to_numpy().tolist() == [["7", "2", 1, 0.5], ["7", "1", 2, 0.25]]
    assert run.to_array(["9", "2"]).tolist() == [[0, 0.5]]
    assert mt.Run.from_array(sparse.csr_matrix([[0, 3]])).to_dict() == {"1": {"1": 3}}


def test_a_table_gains_a_column_in_pandas():
    table = mt.FeatureTable.from_arrays([[1], [2], [3]], ["d", "e", "d"], "aab", [1, 0, 0], ["x"])
    assert table.sizes.tolist() == [2, 1]
    frame = table.to_pandas().assign(twice=lambda rows: 2 * rows.x)
    expected = [["d", "a", 1, 1, 2], ["d", "b", 0, 3, 6], ["e", "a", 0, 2, 4]]
    assert mt.FeatureTable.from_pandas(frame).to_pandas().to_numpy().tolist() == expected
    assert mt.rank(frame, feature="twice").to_dict() == {"d": {"b": 6, "a": 2}, "e": {"a": 4}}


def frame(**columns):
    return pandas.DataFrame({"document": ["d", "d"], "label": ["a", "b"]} | columns)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mt.Run.from_pandas(frame()), "no column 'score', only: document, label"),
        (lambda: mt.Run.from_pandas(frame(score=[1, None])), "no value in row 1"),
        (lambda: mt.Run.from_pandas(frame(label=["a", "a"], score=1)), "label 'a' twice"),
        (lambda: mt.Run.from_array([[1, np.inf]]), "label '1' of '1' has inf"),
        (lambda: mt.Run.from_array([[1, 2]], label_ids="aa"), "an id of its own"),
        (lambda: mt.Run.from_array([1, 2]), "documents by labels"),
        (lambda: mt.FeatureTable.from_pandas(frame(grade=1, x=["u", "v"])), "must be numbers"),
        (lambda: mt.FeatureTable.from_pandas(frame(grade=1, x=[0, 1e60])), "'b' of 'd' has inf"),
        (lambda: mt.FeatureTable.from_arrays([[1]], "dd", "ab"), "shape"),
        (lambda: mt.threshold({"d": {"a": np.nan}}), "must be finite"),
        (lambda: mt.rank(frame(x=1), scores=[1]), "shape"),
    ],
)
def test_mistakes(make, message):
    with pytest.raises(mt.MltcError, match=message):
        make()


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_displays_are_short_and_keep_ids_as_text():
    documents = [HOSTILE, HOSTILE, *range(500)]
    labels, grades = [HOSTILE, *["b"] * 501], np.arange(502) == 0
    table = mt.FeatureTable.from_arrays(grades[:, None], documents, labels, grades, [HOSTILE])
    for shown in (table, mt.rank(table, feature=1), mt.train(table)):
        page = Page(shown._repr_html_())
        assert HOSTILE in page.texts and "img" not in page.tags
        assert page.tags.count("tr") <= 11 and len(repr(shown)) < 80
