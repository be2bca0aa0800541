"""`gbdt-mlp` and its network."""

import json

import numpy as np
import pytest
from scipy.special import expit

from mltc_toolkit import FeatureTable, rank, train
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.rankers.trees_and_network import TreesAndNetwork
from mltc_toolkit.learners.solvers.network import Network


def rows(count, seed):
    """Values, outcomes, and the true probabilities, which no linear model can give."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(count, 6)).astype(np.float32)
    values[:, 5] = 0
    truth = expit(2 * np.tanh(2 * values[:, 0] * values[:, 1]) + np.tanh(values[:, 2]))
    return values, random.random(count) < truth, truth


def table(count, seed):
    values, outcomes, _ = rows(count, seed)
    documents, labels = np.divmod(np.arange(count), 20)
    return FeatureTable.from_arrays(values, documents.astype(str), labels.astype(str), outcomes)


@pytest.fixture(scope="module")
def network():
    values, outcomes, _ = rows(30_000, 0)
    return Network.fit(values, outcomes, np.ones(len(values)), 15, 0)


def test_it_learns_the_true_probabilities(network):
    values, _, truth = rows(2000, 1)
    assert np.abs(expit(network.log_odds(values)) - truth).mean() < 0.05


def test_a_rows_share_counts_as_its_repeats():
    values, outcomes = np.ones((20_000, 1), np.float32), np.arange(20_000) % 2 == 0
    network = Network.fit(values, outcomes, np.where(outcomes, 1.0, 4.0), 15, 0)
    assert expit(network.log_odds(values[:1])) == pytest.approx([0.2], abs=0.02)


def test_a_column_that_never_varied_has_no_say(network):
    values = rows(100, 1)[0]
    moved = values + np.float32([0, 0, 0, 0, 0, 3])
    assert np.array_equal(network.log_odds(moved), network.log_odds(values))


def test_a_stored_ranker_scores_as_it_did_on_any_number_of_cores(tmp_path):
    taught, scored = table(10_000, 0), table(200, 1)
    flags = {"ranker": "gbdt-mlp", "options": {"gbdt.trees": 20}}
    ranker = train(taught, jobs=1, **flags)
    train(taught, jobs=2, output=tmp_path / "ranker", **flags)
    scores = rank(scored, model=ranker).to_dict()
    assert rank(scored, model=tmp_path / "ranker").to_dict() == scores
    trees = train(taught, ranker="gbdt", options={"trees": 20})
    assert rank(scored, model=trees).to_dict() != scores


@pytest.mark.parametrize("network", [{}, [], {"means": [0], "deviations": [1], "weights": [[1]]}])
def test_a_damaged_network_is_refused(network):
    ranker = TreesAndNetwork.create(Settings())
    ranker.train(table(200, 0))
    trees = ranker.dumps().partition("\n")[2]
    with pytest.raises(ValueError, match="its network is damaged"):
        ranker.loads(f"{json.dumps(network)}\n{trees}")
