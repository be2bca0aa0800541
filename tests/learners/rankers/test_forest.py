import lightgbm
import numpy as np
import pytest

from mltc_toolkit.learners.rankers.forest import Forest


@pytest.mark.parametrize("leaves", [2, 7, 32])
def test_scores_equal_lightgbms_and_contributions_add_up(leaves):
    random = np.random.default_rng(leaves)
    values = random.normal(size=(1000, 5)).round(1).astype(np.float32)
    relevant = values[:, 0] * values[:, 1] + values[:, 2] > random.normal(size=1000)
    parameters = {"objective": "binary", "num_leaves": leaves, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(values, relevant), 20)
    forest = Forest(booster.model_to_string())
    # Values on, just above and just below the thresholds are where rounding would show.
    edges = forest.thresholds[np.isfinite(forest.thresholds)]
    edges = np.concatenate(
        [edges, np.nextafter(edges, np.float32(9)), np.nextafter(edges, np.float32(-9))]
    )
    rows = np.vstack([values, random.choice(edges[abs(edges) > 1e-30], (700, 5))])
    expected = booster.predict(rows, raw_score=True, num_threads=1)
    np.testing.assert_allclose(forest.scores(rows), expected, atol=1e-12)
    assert np.ptp(expected - forest.contributions(rows).sum(axis=1)) < 1e-4


def test_a_tree_without_splits():
    parameters = {"objective": "binary", "verbosity": -1, "num_threads": 1}
    rows = np.zeros((4, 2), np.float32)
    booster = lightgbm.train(parameters, lightgbm.Dataset(rows, [0, 0, 0, 1]), 3)
    np.testing.assert_allclose(Forest(booster.model_to_string()).scores(rows), np.log(1 / 3))
