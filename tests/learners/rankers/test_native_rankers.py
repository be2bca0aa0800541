import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score
from sklearn.svm import LinearSVC

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.learners.rankers.ndcg import Ndcg

NATIVE = ["adarank", "svmrank", "lambdamart"]


def trained(name, table, validation=None, jobs=1, **options):
    options = {"trees": 30, "learning_rate": 0.2} | options if name == "lambdamart" else options
    ranker = registry.create("ranker", name, Settings(jobs=jobs), **options)
    ranker.train(table, validation)
    return ranker


def one_list(grades, values):
    values = np.float32(values).reshape(len(grades), -1)
    rows = np.arange(len(grades))
    offsets, names = np.array([0, len(grades)]), list("abc")[: values.shape[1]]
    return FeatureTable(
        ["d"], list(map(str, rows)), offsets, rows, np.float32(grades), values, names
    )


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(-2, 2)), min_size=2),
    st.sampled_from([None, 1, 3]),
)
def test_ndcg_is_scikit_learns_with_ties_averaged(rows, depth):
    grades, scores = np.array(rows).T
    expected = ndcg_score([2**grades - 1], [scores], k=depth)
    assert Ndcg(one_list(grades, scores), depth)(scores) == pytest.approx([expected])


@pytest.mark.parametrize("name", NATIVE)
def test_learns_and_reloads(name, make_table):
    ranker, test = trained(name, make_table()), make_table(seed=1)
    scores, ndcg = ranker.score(test), Ndcg(test)
    assert ndcg(scores).mean() > max(ndcg(column).mean() for column in test.values.T) + 0.05
    assert set(np.argsort(ranker.weights())[-2:]) == {0, 1}
    loaded = registry.create("ranker", name, Settings(jobs=1))
    loaded.loads(ranker.dumps())
    assert (loaded.score(test) == scores).all()
    assert np.ptp(scores - loaded.contributions(test.values).sum(axis=1)) < 1e-6
    assert loaded.score(test.take(np.arange(0))).shape == (0,)


@pytest.mark.parametrize("name", NATIVE)
def test_jobs_change_no_byte(name, make_table):
    table = make_table(400)
    assert trained(name, table, jobs=1).dumps() == trained(name, table, jobs=2).dumps()


def test_adaranks_first_round_by_hand():
    # Feature b puts the relevant row second, and feature a third.
    ranker = trained("adarank", one_list([1, 0, 0], [[0, 0.5], [1, 1], [0.5, 0]]), rounds=1)
    ndcg = 1 / np.log2(3)
    assert ranker.weights() == pytest.approx([0, np.log((1 + ndcg) / (1 - ndcg)) / 2])


def test_adarank_is_not_fooled_by_row_order_and_stays_finite():
    weights = trained("adarank", one_list([1, 0, 0], [[1, 0.9], [1, 0.2], [1, 0.1]])).weights()
    assert weights[0] == 0 and 0 < weights[1] < np.inf


def test_validation_picks_the_model(make_table):
    table, other = make_table(), make_table(seed=1)
    first_round = trained("adarank", table, rounds=1)
    other = replace(other, grades=np.float32(other.values[:, first_round.weights().argmax()] > 0.5))
    assert trained("adarank", table, other).dumps() == first_round.dumps()
    assert trained("adarank", table).dumps() != first_round.dumps()
    noise = replace(other, grades=np.float32(other.values[:, 2] > 0.5))
    assert trained("lambdamart", table, noise, patience=2).dumps().count("Tree=") < 30


@pytest.mark.parametrize("scales", [[1, 1, 1, 1], [30, 0.5, 5, 1]])
def test_svmrank_finds_liblinears_optimum(make_table, scales):
    table = make_table(10)
    table = replace(table, values=table.values * np.float32(scales))
    pairs = np.array(
        [
            table.values[better] - table.values[worse]
            for start, end in itertools.pairwise(table.offsets)
            for better, worse in itertools.permutations(range(start, end), 2)
            if table.grades[better] > table.grades[worse]
        ]
    )
    signs = np.resize([1, -1], len(pairs))
    svm = LinearSVC(C=20 / 10, loss="hinge", fit_intercept=False, max_iter=10**6, random_state=0)
    expected = svm.fit(pairs * signs[:, None], signs).coef_[0]
    assert trained("svmrank", table).weights() == pytest.approx(expected, rel=0.02, abs=0.02)


@pytest.mark.parametrize(
    ("grades", "message"), [([0.5, 0], "not 0.5"), ([31, 0], "not 31"), ([1] * 10_001, "10,000")]
)
def test_lambdamart_explains_lightgbms_limits(grades, message):
    with pytest.raises(MltcError, match=message):
        trained("lambdamart", one_list(grades, grades))
