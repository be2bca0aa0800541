"""Each model against the enumeration of all 32 sets of five labels."""

import itertools
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit, logsumexp, softmax

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.learners.solvers.elastic_net import Coefficients, Penalty
from mltc_toolkit.model.methods.label_sets.chain import Chain, Independent, beam_search
from mltc_toolkit.model.methods.label_sets.crf import (
    PAIR_PENALTY,
    Likelihood,
    PairTerms,
    PairwiseCrf,
)
from mltc_toolkit.model.methods.label_sets.decoding import Decoder, calibrate
from mltc_toolkit.model.methods.label_sets.mixture import Mixture
from mltc_toolkit.model.methods.label_sets.model import Examples
from mltc_toolkit.model.methods.label_sets.support import SetSupport, unseen_share

ONE_CORE = Settings(jobs=1)
SETS = np.array(list(itertools.product([0, 1], repeat=5)), np.float32)
#: Six documents, each with a feature of its own.
X = sparse.eye_array(6, format="csr", dtype=np.float32)
seeds = st.integers(0, 10_000)
kinds = st.sampled_from(["br", "pcc", "cbm"])


def chain_probabilities(scores, links):
    p = expit(scores[:, None] + SETS @ links)
    return np.where(SETS, p, 1 - p).prod(axis=2)


def random_model(kind, seed, sets=SETS):
    """A model, and the probability that it should give each document and each of SETS."""
    random, support = np.random.default_rng(seed), SetSupport(sparse.csr_array(sets))

    def normal(*shape):
        return random.normal(0, 1.5, shape).astype(np.float32)

    coefficients, no_links = Coefficients(normal(6, 5), normal(5)), np.zeros((5, 5))
    if kind == "br":
        return Independent(support, coefficients), chain_probabilities(
            coefficients.scores(X), no_links
        )
    if kind == "pcc":
        links = np.triu(normal(5, 5), 1)
        return Chain(support, coefficients, links, 32), chain_probabilities(
            coefficients.scores(X), links
        )
    gate, parts = (
        Coefficients(normal(6, 3), normal(3)),
        [Coefficients(normal(6, 5), normal(5)) for _ in "abc"],
    )
    within = [
        chain_probabilities(coefficients.scores(X) + part.scores(X), no_links) for part in parts
    ]
    truth = np.einsum("dk,kds->ds", softmax(gate.scores(X), axis=1), within)
    return Mixture(support, coefficients, gate, parts), truth


def f1(a, b):
    """Rows of a by rows of b."""
    sizes = a.sum(axis=1)[:, None] + b.sum(axis=1)
    return np.where(sizes, 2 * (a @ b.T) / np.maximum(sizes, 1), 1)


@given(kinds, seeds)
def test_set_probabilities(kind, seed):
    model, truth = random_model(kind, seed)
    assert softmax(model.set_scores(X), axis=1) == pytest.approx(truth, abs=1e-5)


@given(kinds, seeds)
def test_the_most_probable_set(kind, seed):
    model, truth = random_model(kind, seed)
    assert np.array_equal(Decoder(model, "").decode(X).chosen, SETS[truth.argmax(axis=1)])


@given(seeds)
def test_a_mixture_gives_the_empty_set_only_if_training_had_it(seed):
    model, truth = random_model("cbm", seed, SETS[1:])
    assert np.array_equal(model.most_probable(X), SETS[1:][truth[:, 1:].argmax(axis=1)])


@given(seeds)
def test_a_narrow_beam_lists_the_best_sets_of_independent_labels(seed):
    model, truth = random_model("br", seed)
    found = beam_search(model.coefficients.scores(X), np.zeros((5, 5)), 4)
    assert np.array_equal(found, SETS[np.argsort(-truth, axis=1)[:, :4]])


@given(kinds, seeds)
def test_support_inference_and_gfm_maximise_expected_f1(kind, seed):
    kept = np.random.default_rng(seed).permutation(32)[:9]
    model, truth = random_model(kind, seed, SETS[kept])
    within = truth[:, kept] / truth[:, kept].sum(axis=1, keepdims=True)

    marginals, chosen = Decoder(model, "SG").decode(X)
    assert marginals == pytest.approx(within @ SETS[kept], abs=1e-4)
    reached = (within * f1(chosen.astype(float), SETS[kept])).sum(axis=1)
    assert reached == pytest.approx((within @ f1(SETS[kept], SETS)).max(axis=1), abs=1e-4)
    assert np.array_equal(Decoder(model, "S").decode(X).chosen, SETS[kept][within.argmax(axis=1)])


@given(kinds, seeds)
def test_samples_follow_the_model(kind, seed):
    model, truth = random_model(kind, seed)
    marginals, chosen = Decoder(model, "G").decode(X)
    assert marginals == pytest.approx(truth @ SETS, abs=0.07)
    reached = (truth * f1(chosen.astype(float), SETS)).sum(axis=1)
    assert reached == pytest.approx((truth @ f1(SETS, SETS)).max(axis=1), abs=0.04)


def test_smoothing_reaches_sets_outside_the_support():
    singles = np.eye(5, dtype=np.float32)
    coefficients = Coefficients(np.zeros((6, 5), np.float32), np.float32([9, 9, -9, -9, -9]))
    model = Independent(SetSupport(sparse.csr_array(singles)), coefficients)
    assert Decoder(model, "SG").decode(X).marginals[0, :2] == pytest.approx(0.5)
    assert Decoder(model, "SG", 0, 0.8).decode(X).marginals[0, :2] == pytest.approx(0.9, abs=0.01)
    assert unseen_share(singles[[0, 0, 1, 2]]) == 2 / 5


def test_calibration_mends_an_overconfident_model_and_keeps_its_order():
    singles = np.eye(2, dtype=np.float32)
    coefficients = Coefficients(np.zeros((1, 2), np.float32), np.float32([5, 0]))
    model = Independent(SetSupport(sparse.csr_array(singles)), coefficients)
    x = sparse.csr_array((10, 1), dtype=np.float32)

    def marginals(truth):
        calibration = calibrate(Decoder(model, "S").entries(x, singles[truth]))
        return Decoder(model, "SG", calibration=calibration).decode(x).marginals[0]

    assert marginals([0] * 7 + [1] * 3) == pytest.approx([0.7, 0.3], abs=0.01)
    first, second = marginals([0, 1] * 5)
    assert 0 < first - second < 0.01


@given(seeds, st.sampled_from([0.0, 3.0]))
def test_the_crfs_loss_and_gradients(seed, margin):
    random = np.random.default_rng(seed)
    y = SETS[random.integers(32, size=12)]
    support, set_of = SetSupport.of(y)
    sets, terms = support.sets.toarray(), PairTerms(support, np.bincount(set_of))
    both = [sets[:, a] * sets[:, b] for a, b in itertools.combinations(range(5), 2)]
    pairs = np.array([column for column in both if column.any()]).T
    scores, terms.weights = random.normal(size=y.shape), random.normal(size=pairs.shape[1])

    def loss(scores, weights):
        totals = scores @ sets.T + pairs @ weights + margin * (1 - f1(y, sets))
        return (logsumexp(totals, axis=1) - totals[np.arange(12), set_of]).sum()

    def numerical(function, at):
        steps = 1e-5 * np.eye(at.size).reshape(-1, *at.shape)
        return np.reshape([function(at + h) - function(at - h) for h in steps], at.shape) / 2e-5

    def penalised(weights):
        return loss(scores, weights) + PAIR_PENALTY / 2 * (weights**2).sum()

    model = PairwiseCrf(support, Coefficients.zeros(1, 5), terms.pairs @ terms.weights)
    likelihood = Likelihood(model, y, set_of, margin, ONE_CORE)
    value, gradient, _ = likelihood(scores)
    assert value == pytest.approx(loss(scores, terms.weights))
    assert gradient == pytest.approx(
        numerical(partial(loss, weights=terms.weights), scores), abs=1e-5
    )
    pair_gradient = terms.bound(terms.weights, likelihood.expected_counts)[1]
    assert pair_gradient == pytest.approx(numerical(penalised, terms.weights), abs=1e-5)

    before = penalised(terms.weights)
    terms.improve(likelihood.expected_counts)
    assert penalised(terms.weights) < before


@pytest.mark.parametrize(
    "learner",
    [
        partial(Chain.learn, beam=5),
        partial(PairwiseCrf.learn, pairs=True, margin=0),
        partial(Mixture.learn, components=4, shared=True),
        partial(Mixture.learn, components=4, shared=False),
    ],
)
def test_models_learn_which_labels_go_together(learner):
    """Every label has a probability of one half, and the features say nothing."""
    sets = np.float32([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1]])
    y, x = np.repeat(sets, [180, 180, 20, 20], axis=0), sparse.csr_array((400, 1), dtype="f")
    *_, model = learner(Examples(x, y, ONE_CORE), [Penalty(0, 0.1)] * 20)
    found = softmax(model.set_scores(x[:1]), axis=1)[0][SetSupport.of(y)[1][[0, 180, 360, 380]]]
    assert found == pytest.approx([0.45, 0.45, 0.05, 0.05], abs=0.04)


def test_the_crf_converges_when_many_labels_always_occur_together():
    group = np.arange(60) % 3
    y = np.repeat(np.eye(3, dtype=np.float32), 12, axis=1)[group]
    x = sparse.csr_array(np.eye(3, dtype=np.float32)[group])
    *_, model = PairwiseCrf.learn(
        Examples(x, y, ONE_CORE), [Penalty(0, 1)] * 8, pairs=True, margin=0
    )
    assert Decoder(model, "S").decode(x).marginals == pytest.approx(y, abs=0.05)
